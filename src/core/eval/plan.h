// When the evaluator may let go of each variable. A value that lingered would count as a second owner, and
// make every write to its array a copy.
#pragma once

#include "core/core.h"

// For each variable, the result of the instruction after which it is surely dead, or NO_VAR.
const VarId *plan_last_uses(Arena *arena, const Function *function);

// By variable: the static that it stands for, or null.
const Function **plan_statics(Arena *arena, const Function *function);
