// Environments: parameters that a recursion lends to itself again and again, as an evaluator does its scope.
//
// Owning one would cost a retain at every call and a release at every leaf, to save a retain on the few paths
// that keep it, so it is borrowed. A self tail call has become a loop by now, and one that passes a new
// environment would make the loop's parameter an owner in every round. Such a loop is doubled: the first copy
// borrows, and goes over to the second when it has something to own.
//
// Requires: functions as unpack_fields leaves them.
#pragma once

#include "core/core.h"
#include "types/layout.h"

// Adds each environment to `environments`, by the pair of the function's id and the parameter's position.
void separate_environments(Arena *arena, CoreProgram *program, Layouts *layouts, Function *function,
                           Map *environments);
