// The heap and the arenas.
//
// A small block has no header: the code that frees it knows its size, and pushes it on the list for that
// size. Larger and over-aligned blocks are malloc's. Each thread has lists and arenas of its own.
#include "runtime.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum { SLAB_SIZE = 1 << 16, RUN_SIZE = 1 << 12, FIRST_CHUNK_SIZE = 1 << 16, LAST_CHUNK_SIZE = 1 << 22 };

thread_local void *cinch_free_lists[SIZE_CLASSES];
thread_local ArenaSpace cinch_arena;

static void *checked(void *block) {
    if (!block) cinch_fail(TRAP_MEMORY);
    return block;
}

static bool is_small(size_t size, size_t align) {
    return size <= SMALL_LIMIT && align <= GRANULE;
}

// A new list of blocks, in the order of their addresses. It is one page long, so it is still in the cache
// when it is used.
[[gnu::noinline]] void *cinch_refill(size_t size) {
    static thread_local char *slab;
    static thread_local size_t left;
    if (left < RUN_SIZE) {
        slab = checked(malloc(SLAB_SIZE));
        left = SLAB_SIZE;
    }
    char *first = slab, *last = first + (RUN_SIZE / size - 1) * size;
    slab = last + size;
    left -= (size_t)(slab - first);
#pragma clang loop unroll(disable) vectorize(disable)
    for (char *block = first; block < last; block += size)
        *(void **)block = block + size;
    *(void **)last = nullptr;
    return first;
}

void *cinch_allocate(size_t size, size_t align) {
    if (align > alignof(max_align_t)) return checked(aligned_alloc(align, roundup(size, align)));
    if (!is_small(size, align)) return checked(malloc(size));
    size_t class = howmany(size, GRANULE);
    void *block = cinch_free_lists[class] ? cinch_free_lists[class] : cinch_refill(class * GRANULE);
    cinch_free_lists[class] = *(void **)block;
    return block;
}

void cinch_free(void *block, size_t size, size_t align) {
    if (!is_small(size, align)) {
        free(block);
        return;
    }
    void **list = &cinch_free_lists[howmany(size, GRANULE)];
    *(void **)block = *list;
    *list = block;
}

void *cinch_reallocate(void *block, size_t size, size_t new_size, size_t align) {
    if (!is_small(size, align) && align <= alignof(max_align_t)) return checked(realloc(block, new_size));
    void *moved = memcpy(cinch_allocate(new_size, align), block, size);
    cinch_free(block, size, align);
    return moved;
}

// All the open arenas of a thread share one stack of chunks. Those above the newest wait to be used again.
typedef struct Chunk Chunk;
struct Chunk {
    Chunk *below, *above;
    size_t size;
    char space[];
};

static thread_local Chunk *newest, *lowest;

static ArenaSpace space_below(char *top) {
    return (ArenaSpace){.top = top, .floor = newest->space, .chunk_size = newest->size};
}

static void push_chunk(size_t needed) {
    Chunk **link = newest ? &newest->above : &lowest;
    while (*link && (*link)->size < needed) {
        Chunk *too_small = *link;
        *link = too_small->above;
        free(too_small);
    }
    if (!*link) {
        size_t size = MAX(needed, newest ? MIN(2 * newest->size, LAST_CHUNK_SIZE) : FIRST_CHUNK_SIZE);
        *link = checked(malloc(sizeof(Chunk) + size));
        **link = (Chunk){.size = size};
    }
    (*link)->below = newest;
    newest = *link;
    cinch_arena = space_below(newest->space + newest->size);
}

[[gnu::noinline]] void *cinch_arena_allocate(size_t size, size_t align,
                                             [[maybe_unused]] size_t count_offset) {
    size_t needed = roundup(size, GRANULE) + align - GRANULE;
    if ((uintptr_t)cinch_arena.top - (uintptr_t)cinch_arena.floor < needed) push_chunk(needed);
    cinch_arena.top -= size + (((uintptr_t)cinch_arena.top - size) & (align - 1));
    return cinch_arena.top;
}

void *cinch_arena_refill(size_t size) {
    return cinch_arena_allocate(size, GRANULE, 0);
}

// Compiled code moves `top` back itself while the mark is in the newest chunk. A mark of 0 precedes them all.
void cinch_arena_leave(uintptr_t mark) {
    while (newest->below && mark - (uintptr_t)newest->space > newest->size)
        newest = newest->below;
    cinch_arena = space_below(mark ? (char *)mark : newest->space + newest->size);
}
