// The slots that a cut or a thread still borrows, where each block ends.
//
// The end of a loan names its slot, and so keeps it alive. But a path that exits, or loops for ever, comes to
// no end.
//
// Requires: every block is reachable.
#pragma once

#include "memory/lives.h"

// By BlockId. Only slots that hold allocations are listed, and none for a block that returns.
VarList *lenders_find(Arena *arena, const Lives *lives);
