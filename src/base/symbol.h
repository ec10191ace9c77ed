// Interned names: two symbols are equal when their pointers are.
#pragma once

#include "base/text.h"

#include <stdint.h>

typedef struct {
    const char *text; // NUL-terminated.
    uint32_t len;
    uint32_t id; // Dense, from 1.
} SymbolData;

typedef const SymbolData *Symbol;
typedef struct Symbols Symbols;

Symbols *symbols_create(Arena *arena);
Symbol symbol_intern(Symbols *symbols, Text text);
Symbol symbol_of(Symbols *symbols, const char *string);
bool symbol_is(Symbol symbol, const char *string);
bool symbol_is_operator(Symbol symbol);
