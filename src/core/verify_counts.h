// Checks that counts balance: on every path that returns, each count that a function gets is given away or
// released exactly once, and nothing is used after its last release.
//
// It works backward, and finds how many counts the rest of the function will spend on each allocation. The
// arms of a switch must agree on that, and so must the instruction that makes the allocation. Going backward,
// it need not be told which parameters of a block own their values. A path that never returns may spend
// anything.
//
// Requires: STAGE_COUNTED.
#pragma once

#include "core/cfg.h"
#include "types/layout.h"

// The first fault, in `arena`, or null if there is none.
const char *counts_find_fault(Arena *arena, const CoreProgram *program, Layouts *layouts,
                              const Function *function, const Cfg *cfg);
