// The loops that take a buffer out of a collection, change it and put it back. The collection is a second
// owner meanwhile, so the change copies it.
//
// Only types tell that a result comes from the collection: a function of the library that is generic in its
// result, and is given values of that type by one argument alone, can have it from nowhere else.
//
// Requires: STAGE_GENERIC.
#pragma once

#include "core/core.h"

typedef struct {
    const Instr *read;   // Of the collection.
    const Instr *lookup; // The call that gives the entry.
    const Instr *change, *store;
} CopiedEntry;

typedef Vec(CopiedEntry) CopiedEntryList;

CopiedEntryList copied_entries_find(Arena *arena, const CoreProgram *program, const Function *function);
