// Rereading: gives a new node's fields back to it.
//
// The optimiser replaces a field of a node that it has seen built by the value that went in. If the node is
// lent to a call and then rebuilt, as a tree's is by a test of its balance, those values outlive their move
// into it. That makes them shared, and the node is not reused. Here their later uses read the node again.
#pragma once

#include "core/core.h"
#include "types/layout.h"

void reread_fields(CoreProgram *program, Layouts *layouts, Function *function);
