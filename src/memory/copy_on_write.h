// Copy on write: puts an OP_UNSHARE before each write, for every buffer and node that it goes through.
//
// An array that is lent for writing is unshared by the caller, unless the callee only reads it. A buffer that
// a loop writes to, and does nothing to share, is also unshared before the loop, so that exclusive.h can
// remove the check inside.
//
// Requires: each arm has a block of its own.
#pragma once

#include "memory/borrow.h"

void insert_unshares(CoreProgram *program, const Borrows *borrows, Function *function);
