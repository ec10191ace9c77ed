// Peeling base cases: the caller in a recursion makes the callee's first decision, and calls only to go
// deeper.
//
// Half the calls of a walk over a tree find a leaf, and now cost a test and no frame. It comes after
// counting, so it changes nothing about what is borrowed, reused or made a loop.
//
// Requires: STAGE_COUNTED.
// Ensures:  the same.
#pragma once

#include "core/core.h"

void peel_base_cases(CoreProgram *program);
