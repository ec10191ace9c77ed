// What must be done for a slice that points into storage which it does not own.
#pragma once

#include "check/escape.h"

// Sets `is_kept` on each lent cut that its callee may keep, and `keeps_frame` on each call that may be passed
// a cut of a Fixed that is not static.
void mark_cuts(Escapes *escapes, const Function *function);

// Follows each use of such a cut of a Fixed with a PRIM_HOLD of the slot that it lies in, so that neither
// counting nor an arena ends what the slot holds before then, whatever is inlined.
//
// Requires: STAGE_SPECIALISED, with closures specialised.
void hold_cut_slots(CoreProgram *program);
