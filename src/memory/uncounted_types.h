// Unshared types: finds the boxed types whose nodes never have a second owner, and so need no count.
//
// Requires: every retain is explicit.
// Ensures:  CoreProgram.unshared is set.
#pragma once

#include "memory/owners.h"

void find_unshared_types(const Counting *counting);
