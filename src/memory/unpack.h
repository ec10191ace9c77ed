// Unpacking: reads the fields of a value once, as soon as its constructor is known.
//
// A field that is read late keeps the whole value alive, and so makes its other fields shared. In
// `Node (insert key left) k right`, reading `right` after the call would make `insert` copy `left`.
// Likewise a length is read as soon as its sequence is there.
//
// Ensures: no OP_COPY or OP_SHARE, no jump to a block that only returns, and each arm has a block of its own.
#pragma once

#include "memory/uses.h"

void unpack_fields(CoreProgram *program, Layouts *layouts, Function *function);
