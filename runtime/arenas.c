// The arenas of a thread. Compiled code takes from the newest chunk itself, and comes here when that is full.
#include "runtime.h"

#include <stdlib.h>
#include <sys/param.h>

#ifdef CINCH_BARE
enum { FIRST_CHUNK_SIZE = 1 << 8, LAST_CHUNK_SIZE = 1 << 12 };
#else
enum { FIRST_CHUNK_SIZE = 1 << 16, LAST_CHUNK_SIZE = 1 << 22 };
#endif

thread_local ArenaSpace cinch_arena;

// All the open arenas of a thread share one stack of chunks. Those above the newest wait to be used again.
typedef struct Chunk Chunk;
struct Chunk {
    Chunk *below, *above;
    size_t size;
    char space[];
};

typedef struct {
    Chunk *newest, *lowest;
    ArenaSpace *space;
} Chunks;

static thread_local Chunks chunks;

static void free_chunks(void *ended) {
    Chunks *own = ended;
    while (own->lowest) {
        Chunk *chunk = own->lowest;
        own->lowest = chunk->above;
        free(chunk);
    }
    *own->space = (ArenaSpace){};
    *own = (Chunks){};
}

static ArenaSpace space_below(char *top) {
    return (ArenaSpace){.top = top, .floor = chunks.newest->space, .chunk_size = chunks.newest->size};
}

[[gnu::noinline]] static void push_chunk(size_t needed) {
    KEEP_ERRNO;
    if (!chunks.space) cinch_at_thread_end(ENDS_MEMORY, free_chunks, &chunks);
    chunks.space = &cinch_arena;
    Chunk **link = chunks.newest ? &chunks.newest->above : &chunks.lowest;
    while (*link && (*link)->size < needed) {
        Chunk *too_small = *link;
        *link = too_small->above;
        free(too_small);
    }
    if (!*link) {
        size_t size =
            MAX(needed, chunks.newest ? MIN(2 * chunks.newest->size, LAST_CHUNK_SIZE) : FIRST_CHUNK_SIZE);
        *link = malloc(sizeof(Chunk) + size);
        if (!*link) cinch_fail(TRAP_MEMORY);
        **link = (Chunk){.size = size};
        if (size >= LAST_CHUNK_SIZE) cinch_note_large_heap();
    }
    (*link)->below = chunks.newest;
    chunks.newest = *link;
    cinch_arena = space_below(chunks.newest->space + chunks.newest->size);
}

[[gnu::noinline]] void *cinch_arena_allocate(size_t size, size_t align,
                                             [[maybe_unused]] size_t count_offset) {
    align = MAX(align, GRANULE); // A node of a 32-bit target may ask for less.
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
    if (!chunks.newest) return;
    while (chunks.newest->below && mark - (uintptr_t)chunks.newest->space > chunks.newest->size)
        chunks.newest = chunks.newest->below;
    cinch_arena = space_below(mark ? (char *)mark : chunks.newest->space + chunks.newest->size);
}

void cinch_arena_trim(void) {
    while (chunks.newest && chunks.newest->above) {
        Chunk *waiting = chunks.newest->above;
        chunks.newest->above = waiting->above;
        free(waiting);
    }
}
