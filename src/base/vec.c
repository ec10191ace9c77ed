#include "base/vec.h"

#include <assert.h>
#include <string.h>

// Most vectors stay short, so one of large items starts smaller.
enum { FIRST_CAPACITY = 4, LARGE_ITEM = 32 };

void *vec_grow(Arena *arena, const void *items, uint32_t len, uint32_t *cap, size_t item_size) {
    assert(len <= UINT32_MAX / 2);
    uint32_t least = item_size < LARGE_ITEM ? FIRST_CAPACITY : FIRST_CAPACITY / 2;
    *cap = len < least ? least : len * 2;
    void *larger = arena_alloc(arena, *cap * item_size);
    return len ? memcpy(larger, items, len * item_size) : larger;
}
