// Specialisation by type: a clone of each function for each list of types at which the roots reach it.
//
// A clone is named `name__xxxxxx`, by a stable hash of its types; a function that has no type parameters
// keeps its name. Methods become the functions of their instances. A `#[track-caller]` function is spliced
// into its callers, so that a trap in it names their place.
//
// Requires: STAGE_GENERIC, with no error reported.
// Ensures:  STAGE_SPECIALISED, and the program holds only what its roots reach; unless it returns false.
// Reports:  polymorphic-recursion, type-too-large.
#pragma once

#include "core/core.h"

bool specialise_types(CoreProgram *program);

// The same for a program that is only analysed. A generic root is cloned at its own type parameters, and a
// method that those leave undecided stays as it is.
bool specialise_open(CoreProgram *program);
