#include "base/arena.h"

#include <sanitizer/asan_interface.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum {
    ALIGNMENT = alignof(max_align_t),
    FIRST_CHUNK_SIZE = 4 << 10,
    LAST_CHUNK_SIZE = 16 << 20,
    PAGE = 4 << 10,
    HUGE_PAGE = 2 << 20,
    EXPECTED_GROWTH = 30 << 20,
    // A poisoned gap after each allocation lets AddressSanitizer see overruns within a chunk.
    GAP = __has_feature(address_sanitizer) ? ALIGNMENT : 0,
};

typedef struct Chunk {
    struct Chunk *previous;
    alignas(max_align_t) char bytes[];
} Chunk;

struct Arena {
    Chunk *chunks;
    char *next;
    size_t room;
    size_t chunk_size;
};

[[noreturn]] static void out_of_memory(void) {
    fputs("cinch: out of memory\n", stderr);
    _Exit(EXIT_FAILURE);
}

Arena *arena_create(void) {
    Arena *arena = malloc(sizeof(Arena));
    if (!arena) out_of_memory();
    *arena = (Arena){.chunk_size = FIRST_CHUNK_SIZE};
    return arena;
}

void arena_destroy(Arena *arena) {
    for (Chunk *chunk = arena->chunks; chunk;) {
        Chunk *previous = chunk->previous;
        free(chunk);
        chunk = previous;
    }
    free(arena);
}

// Otherwise a quarter of the time to check a large program goes to faults on small pages.
static void advise_huge_pages(void *block, size_t size) {
    if (size >= (size_t)2 * HUGE_PAGE) madvise(__builtin_align_down(block, PAGE), size, MADV_HUGEPAGE);
}

// The advice outlives the block, which malloc then hands out in pieces.
void heap_expect_growth(void) {
    void *block = malloc(EXPECTED_GROWTH);
    if (block) advise_huge_pages(block, EXPECTED_GROWTH);
    free(block);
}

static char *add_chunk(Arena *arena, size_t size) {
    Chunk *chunk = malloc(sizeof(Chunk) + size);
    if (!chunk) out_of_memory();
    advise_huge_pages(chunk, size);
    chunk->previous = arena->chunks;
    arena->chunks = chunk;
    ASAN_POISON_MEMORY_REGION(chunk->bytes, size);
    return chunk->bytes;
}

static char *reserve(Arena *arena, size_t size) {
    if (size >= arena->room) {
        // A large block gets a chunk of its own, so that the rest of the current one is not wasted.
        if (size > arena->chunk_size / 4) return add_chunk(arena, size);
        arena->next = add_chunk(arena, arena->chunk_size);
        arena->room = arena->chunk_size;
        if (arena->chunk_size < LAST_CHUNK_SIZE) arena->chunk_size *= 2;
    }
    char *block = arena->next;
    arena->next += size;
    arena->room -= size;
    return block;
}

static void *take_uncleared(Arena *arena, size_t size) {
    if (size > PTRDIFF_MAX) out_of_memory();
    char *block = reserve(arena, __builtin_align_up(size, ALIGNMENT) + GAP);
    ASAN_UNPOISON_MEMORY_REGION(block, size);
    return block;
}

// The system's fresh pages are zero, and take no memory until they are written.
static void *take_fresh(Arena *arena, size_t size) {
    Chunk *chunk = size > PTRDIFF_MAX ? nullptr : calloc(1, sizeof(Chunk) + size);
    if (!chunk) out_of_memory();
    chunk->previous = arena->chunks;
    arena->chunks = chunk;
    return chunk->bytes;
}

void *arena_alloc(Arena *arena, size_t size) {
    if (size >= LAST_CHUNK_SIZE) return take_fresh(arena, size);
    return memset(take_uncleared(arena, size), 0, size);
}

void *arena_copy(Arena *arena, const void *bytes, size_t size) {
    void *copy = take_uncleared(arena, size);
    return size ? memcpy(copy, bytes, size) : copy;
}

char *arena_format(Arena *arena, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *string = arena_vformat(arena, format, arguments);
    va_end(arguments);
    return string;
}

char *arena_vformat(Arena *arena, const char *format, va_list arguments) {
    char short_text[256];
    va_list first_try;
    va_copy(first_try, arguments);
    int length = vsnprintf(short_text, sizeof short_text, format, first_try);
    va_end(first_try);
    if (length < 0) out_of_memory();

    size_t size = (size_t)length + 1;
    if (size <= sizeof short_text) return arena_copy(arena, short_text, size);
    char *string = arena_alloc(arena, size);
    vsnprintf(string, size, format, arguments);
    return string;
}
