// The language server.
//
// The server itself holds only the open documents and their last diagnostics. All that needs the compiler is
// done by a worker, a process that is forked for one job. So memory does not grow with edits, an edit can end
// a check at any point, and nothing that the compiler does with half-written code can end the session.
#pragma once

#include "driver/options.h"

// Speaks the protocol on standard input and output until the client ends it. Returns the exit status.
int lsp_serve(const Options *options);
