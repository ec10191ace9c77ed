// Exclusivity: removes each OP_UNSHARE of what is known to have one owner.
//
// A path is exclusive when it is newly made, has just been unshared, or is an inout array at entry. It stays
// so, and follows its value from variable to variable, until something may add an owner. Callees come first,
// and tell their callers what is exclusive in their results and in the places that they were lent.
//
// Requires: every retain is explicit.
#pragma once

#include "memory/borrow.h"

void remove_idle_unshares(CoreProgram *program, const Borrows *borrows, const CallGraph *graph);
