// The verifier of ownership: a second opinion on the passes that place and count, with which it shares no
// code.
//
// At every stage, arenas close in reverse order, and all are closed at a return. A cut is
// used only within its loan, and nothing within that writes to its place. In STAGE_COUNTED, counts
// also balance: see verify_counts.h.
//
// Requires: a function with blocks, in which core_verify has found no other fault.
#pragma once

#include "core/cfg.h"
#include "types/layout.h"

// The first fault, in `arena`, or null if there is none.
const char *ownership_find_fault(Arena *arena, const CoreProgram *program, Layouts *layouts,
                                 const Function *function, const Cfg *cfg);
