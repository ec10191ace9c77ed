// The arenas of a thread. Compiled code takes from the newest chunk itself, and comes here when that is full.
#include "runtime.h"

#include <stdlib.h>
#include <sys/param.h>

enum { FIRST_CHUNK_SIZE = 1 << 16, LAST_CHUNK_SIZE = 1 << 22 };

thread_local ArenaSpace cinch_arena;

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
        *link = malloc(sizeof(Chunk) + size);
        if (!*link) cinch_fail(TRAP_MEMORY);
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

uintptr_t cinch_arena_enter(void) {
    return (uintptr_t)cinch_arena.top;
}

// A mark of 0 precedes all the chunks.
void cinch_arena_leave(uintptr_t mark) {
    if (!newest) return;
    while (newest->below && mark - (uintptr_t)newest->space > newest->size)
        newest = newest->below;
    cinch_arena = space_below(mark ? (char *)mark : newest->space + newest->size);
}

void cinch_arena_trim(void) {
    while (newest && newest->above) {
        Chunk *waiting = newest->above;
        newest->above = waiting->above;
        free(waiting);
    }
}
