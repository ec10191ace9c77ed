// What a slice that points into storage which it does not own needs of the code around it.
#pragma once

#include "core/core.h"

// Ends the loan of each cut of a Fixed with an OP_END_LOAN, on every path, once nothing that holds the slice
// is used any more. Whatever is inlined later, the place's value then lives that long, and so does the frame.
// A static needs neither, so there no tail call is given up for it.
//
// Requires: ground types, and a program that has passed the ownership check.
void end_loans(CoreProgram *program);

// Sets `is_kept` on each lent cut that its callee may keep.
//
// Requires: ground types, with closures specialised.
void mark_kept_cuts(CoreProgram *program);
