#include "base/vec.h"

#include <assert.h>
#include <string.h>

enum { FIRST_CAPACITY = 4 };

void *vec_grow(Arena *arena, const void *items, uint32_t len, uint32_t *cap, size_t item_size) {
    assert(len <= UINT32_MAX / 2);
    *cap = len < FIRST_CAPACITY ? FIRST_CAPACITY : len * 2;
    void *larger = arena_alloc(arena, *cap * item_size);
    return len ? memcpy(larger, items, len * item_size) : larger;
}
