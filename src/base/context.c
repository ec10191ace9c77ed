#include "base/context.h"

Context *context_create(void) {
    Arena *arena = arena_create();
    return ARENA_NEW(arena, Context, .arena = arena, .symbols = symbols_create(arena),
                     .sources = sources_create(arena), .diags = ARENA_NEW(arena, Diags, .arena = arena));
}

void context_destroy(Context *context) {
    arena_destroy(context->arena);
}
