// The root module after its macros, as source that means the same when it is compiled without them.
//
// Text has no hygiene. So a name from a template is qualified, or its local renamed, wherever the plain name
// would mean something else.
#pragma once

#include "types/program.h"

// Requires: the root's bodies are checked, and it has used a macro.
Text expansion_text(Program *program);
