// Local tables on a microcontroller, whose stack is small: a read of a whole table is not copied if nothing
// changes the table while that is in use, and LLVM is told where a table is dead, so that others can have its
// room.
//
// A table is a `var` of a Fixed of numbers. This applies only if each use of it, and of its value, is one of
// a few that keep no pointer to it.
#pragma once

#include "core/core.h"

typedef struct {
    VarId slot;
    bool *is_live; // By block, at its start.
    bool *is_used; // By block.
} Table;

typedef struct Tables {
    Vec(Table) all;
    bool *is_view; // By variable: the results of reads that need no copy.
} Tables;

Tables *tables_find(Arena *arena, const Function *function);

// Whether it is dead in the block, but not in one that leads there.
bool table_dies_at(const Table *table, const Function *function, BlockId block);
