// The writes that are sure to copy a whole buffer. One in a loop gets a note, and one to a `unique` variable
// is refused.
#pragma once

#include "core/core.h"

void check_shared_writes(CoreProgram *program, const Function *function);
