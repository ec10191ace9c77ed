// Finds functions and top-level values that need their own result on every path.
//
// A recursion that may do input or output is a loop that someone meant, and is left alone.
//
// Requires: STAGE_GENERIC.
// Reports:  endless-recursion.
#pragma once

#include "core/core.h"

void check_recursion(const CoreProgram *program);
