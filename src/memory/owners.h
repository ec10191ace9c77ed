// Owners: inserts the retains and releases of one function.
//
// Liveness and the forest of views say which variables own a count at each point. This pass writes what it
// takes to get from the owners before an instruction to those after it.
//
// Requires: functions as unpack_fields leaves them, and Var.owned is set.
#pragma once

#include "memory/borrow.h"
#include "memory/count.h"
#include "types/layout.h"

typedef struct {
    CoreProgram *program;
    Layouts *layouts;
    const Borrows *borrows;
    Map off_heap; // The types, by id, that have nodes on the stack or in an arena.
    SilentCopies copies;
    TypeList interchanged; // Their nodes take each other's memory, which fits only while they have counts.
} Counting;

void insert_counts(Counting *counting, Function *function);
