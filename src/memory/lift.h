// Lifting: takes a value out of its place when it is sure to be replaced before the place is looked at again.
//
// In `state.tree := insert key state.tree` the record would otherwise own the tree throughout the call, and
// `insert` would copy it. The read becomes an exchange for a value that holds nothing, such as an empty
// array. The same goes for a static and for a cell, while nothing that runs in between can look at it.
//
// The exchange is a write, and an earlier one than the checks have judged. So it is not made where a loan or
// another thread could tell.
#pragma once

#include "core/core.h"
#include "types/layout.h"

void lift_replaced_values(CoreProgram *program, Layouts *layouts);
