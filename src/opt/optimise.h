// The optimiser: inlines and simplifies each function, callees first, then infers the weights that are
// missing.
//
// It keeps every trap, every loop that may not end, and every tail call within a recursive group.
//
// Requires: STAGE_FIRST_ORDER.
// Ensures:  the same; every block is reachable, and they are numbered in reverse postorder.
// Reports:  inline-impossible.
#pragma once

#include "core/core.h"

// At level 0 it inlines only what is marked `#[inline(always)]`, and leaves every decision as written.
void optimise(CoreProgram *program, int level);
