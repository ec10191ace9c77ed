// What must be done for a slice that points into storage which it does not own.
#pragma once

#include "analysis/escape.h"

// Sets `is_kept` on each lent cut that its callee may keep, and `keeps_frame` on each call that may be passed
// a cut of a Fixed that is not static.
void mark_cuts(Escapes *escapes, const Function *function);

// Clears `is_kept` in a freestanding program, and in all that a function with `no-alloc` or `alloc` reaches.
// Such a cut is lent where it lies, and traps if it is kept after all.
//
// Reports: escaping-borrow, as a warning.
void forbid_cut_copies(CoreProgram *program, bool is_freestanding);

// Follows each use of a cut of a Fixed that is not static with a PRIM_HOLD of the slot that it lies in, so
// that neither counting nor an arena ends what the slot holds before then, whatever is inlined. Sets
// `keeps_frame` too, for the copies that protect_views has made.
//
// Requires: STAGE_SPECIALISED, with closures specialised.
void hold_cut_slots(CoreProgram *program);
