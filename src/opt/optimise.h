// The optimiser: inlines and simplifies each function, callees first, infers the weights that are missing and
// removes idle checks. Then it marks the instances that are past the budget as shared.
//
// It keeps every trap, every loop that may not end, and every tail call within a recursive group.
//
// Requires: STAGE_FIRST_ORDER.
// Ensures:  the same; every block is reachable, and they are numbered in reverse postorder.
// Reports:  inline-impossible, monomorph-budget.
#pragma once

#include "core/core.h"

enum { DEFAULT_MONOMORPH_BUDGET = 16 };

typedef struct {
    int level;       // At 0 it inlines only what is marked `#[inline(always)]`, and leaves every decision as
                     // written.
    uint32_t budget; // How many instances of one definition keep code of their own.
    bool shares_all; // None does, and that is not reported.
} OptimiseOptions;

void optimise(CoreProgram *program, OptimiseOptions options);
