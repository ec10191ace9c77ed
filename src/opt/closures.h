// The removal of higher-order functions, in two steps. Neither reads a hint.
#pragma once

#include "core/core.h"

// Clones each function for the closures that it is known to be given, and passes their captures in their
// place, so that a fold is a loop and its lambda allocates nothing.
//
// Requires: STAGE_SPECIALISED.
// Ensures:  no closure captures a slot, unless it returns false.
// Reports:  escaping-borrow.
bool specialise_closures(CoreProgram *program);

// Turns each function type into a data type with a constructor for each closure of that type, boxed if any of
// them captures, and each application into a call of a function that switches on it.
//
// Requires: STAGE_SPECIALISED, in which no closure captures a slot.
// Ensures:  STAGE_FIRST_ORDER.
void defunctionalise(CoreProgram *program);
