// The two small core modules that a component holds beside the linked one.
//
// Lowering an import needs the core module's memory, and instantiating that module needs its imports. So it
// first gets stubs, which call through a table; a last module fills the table, and initialises libc. The
// stubs also stand in for the calls of WASI with which libc would report a trap.
#pragma once

#include "wit/wit.h"

enum { CORE_FUNCTION, CORE_TABLE, CORE_MEMORY };

typedef struct {
    uint32_t params, results;
} CoreType;

typedef struct {
    const char *module, *name;
    uint32_t type;
} CoreImport;

typedef struct {
    Text type_section; // Whole, to be copied.
    Vec(CoreType) types;
    Vec(CoreImport) imports;
} Linked;

// The linker has just written it, and it imports nothing but functions.
Linked read_linked(Arena *arena, Text module);
bool is_from_world(const CoreImport *import);

Text stubs_module(Arena *arena, const Linked *linked);
Text filler_module(Arena *arena, const Linked *linked);
