// Divides without a sign, and in 32 bits, where the ranges of the operands allow. LLVM seldom finds the range
// of a number that a loop carries, and the plainer division takes half the time.
#pragma once

#include "core/core.h"
#include "types/layout.h"

// Requires and ensures that the function is compact.
void narrow_divisions(CoreProgram *program, Layouts *layouts, Function *function);
