// The plans by which `cinch check` skims a file that has not changed, since parsing is most of its work.
//
// A plan's file starts with a digest of the compiler, the source and the plan, so a stale or damaged one is
// never used.
#pragma once

#include "syntax/parse.h"
#include "syntax/skim.h"

// Skims by the plan in `folder` if it holds. Otherwise it parses the whole, and leaves a plan there.
AstModule *parse_or_skim(Context *context, const char *folder, const Source *source, MacroHost host);
