// What a call must do for a slice that points into storage which it does not own.
#pragma once

#include "check/escape.h"

// Sets `is_kept` on each lent cut that its callee may keep, and `keeps_frame` on each call that may be passed
// a cut of a Fixed in one of the function's own slots.
void mark_cuts(Escapes *escapes, const Function *function);
