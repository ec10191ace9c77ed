// Rewrites that let a buffer or an element change hands where it would be copied. None changes what a program
// means, or what tier inference has found.
#pragma once

#include "memory/borrow.h"

// A cut that is in use at a write to its array is copied, instead of the array.
void detach_cuts(CoreProgram *program, Function *function);

// Appending plain elements to a new, empty array takes over their buffer, if they are its one owner.
void adopt_buffers(CoreProgram *program, Layouts *layouts, Function *function);

// A loop that reads each element of an array once and changes it moves it out, if the array has no other
// owner. Returns whether there was one, which outdates `borrows`.
//
// Requires: functions as unpack_fields leaves them.
bool drain_arrays(CoreProgram *program, Layouts *layouts, const Borrows *borrows, Function *function);
