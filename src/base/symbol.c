#include "base/symbol.h"

#include "base/map.h"

#include <ctype.h>
#include <string.h>

struct Symbols {
    Arena *arena;
    Map by_hash;
};

Symbols *symbols_create(Arena *arena) {
    return ARENA_NEW(arena, Symbols, .arena = arena);
}

static Symbol add_symbol(Symbols *symbols, uint64_t key, Text text) {
    SymbolData *symbol = arena_alloc(symbols->arena, sizeof(SymbolData) + text.len + 1);
    char *copy = (char *)(symbol + 1);
    if (text.len) memcpy(copy, text.bytes, text.len);
    *symbol = (SymbolData){copy, (uint32_t)text.len, symbols->by_hash.len + 1};
    map_put(symbols->arena, &symbols->by_hash, key, symbol);
    return symbol;
}

Symbol symbol_intern(Symbols *symbols, Text text) {
    // Of two texts with one hash, the later takes the next free key.
    for (uint64_t key = hash_bytes(text.bytes, text.len);; key++) {
        Symbol symbol = map_get(&symbols->by_hash, key);
        if (!symbol) return add_symbol(symbols, key, text);
        if (text_equal((Text){symbol->text, symbol->len}, text)) return symbol;
    }
}

Symbol symbol_of(Symbols *symbols, const char *string) {
    return symbol_intern(symbols, text_of(string));
}

bool symbol_is(Symbol symbol, const char *string) {
    return symbol && text_equal((Text){symbol->text, symbol->len}, text_of(string));
}

bool symbol_is_operator(Symbol symbol) {
    return ispunct((unsigned char)symbol->text[0]) && symbol->text[0] != '_';
}
