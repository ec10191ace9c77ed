// Compile-time constants: runs top-level values and the first values of statics in the evaluator.
//
// A value that traps, passes the step limit or holds a Cell or a closure is left to be computed on first use.
//
// Requires: STAGE_SPECIALISED.
// Ensures:  every FUNCTION_STATIC has its `value`, unless it returns false. A function with a `value` no
// longer
//           mentions other functions.
// Reports:  static-not-constant.
#pragma once

#include "core/core.h"

bool constants_evaluate(CoreProgram *program);
