// Calls of a closure that the caller keeps, as one in a table of handlers is. Likewise for a hidden type.
//
// One dispatcher serves all the closures of a type, and owns its argument if any of them can change a capture
// in place. A caller that keeps the closure would then retain it at every call, for nothing. Such calls go to
// a clone that borrows.
//
// Requires: functions as unpack_fields leaves them.
#pragma once

#include "core/core.h"
#include "types/layout.h"

void lend_kept_closures(CoreProgram *program, Layouts *layouts);
