// The symbols of an object file that code generation has made.
#pragma once

#include "base/text.h"
#include "base/vec.h"

typedef struct {
    const char *name;
    uint64_t size;
} ObjectSymbol;

typedef Vec(ObjectSymbol) ObjectSymbols;

// Those that have a size.
ObjectSymbols object_symbols(Arena *arena, Text object);
