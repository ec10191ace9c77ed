// The heap of a board: one stretch of RAM.
//
// A block has no header, since the code that frees it knows its size. Free stretches are listed by address,
// and joined where they touch. A small block waits on a list for its size, until memory runs short.
#include "bare/machine.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum { QUICK_LIMIT = 64 };

typedef struct Gap {
    struct Gap *next;
    size_t size;
} Gap;

size_t cinch_bytes_taken;

static Gap gaps = {};   // Its `next` is the lowest.
static Gap *last_freed; // Where a search for a later address may start, unless it is null.
static Gap *quick[QUICK_LIMIT / GRANULE + 1];
static bool is_ready;

static size_t whole_granules(size_t size) {
    return roundup(MAX(size, 1), GRANULE);
}

static bool join_next(Gap *gap) {
    if (gap == &gaps || (char *)gap + gap->size != (char *)gap->next) return false;
    *gap = (Gap){gap->next->next, gap->size + gap->next->size};
    return true;
}

static void add_gap(void *block, size_t size) {
    if (size == 0) return;
    Gap *gap = block, *before = last_freed && last_freed < gap ? last_freed : &gaps;
    while (before->next && before->next < gap)
        before = before->next;
    *gap = (Gap){before->next, size};
    before->next = gap;
    join_next(gap);
    join_next(before);
    last_freed = before == &gaps ? nullptr : before;
}

static void *first_fit(size_t size, size_t align) {
    for (Gap *before = &gaps; before->next; before = before->next) {
        Gap gap = *before->next;
        char *start = (char *)before->next;
        size_t skipped = -(uintptr_t)start & (align - 1);
        if (gap.size < size || gap.size - size < skipped) continue;
        before->next = gap.next;
        last_freed = before == &gaps ? nullptr : before;
        add_gap(start, skipped);
        add_gap(start + skipped + size, gap.size - size - skipped);
        return start + skipped;
    }
    return nullptr;
}

static void gather(void) {
    if (!is_ready) add_gap(heap_start, ((uintptr_t)heap_end - (uintptr_t)heap_start) / GRANULE * GRANULE);
    is_ready = true;
    cinch_arena_trim();
    for (size_t size = GRANULE; size <= QUICK_LIMIT; size += GRANULE)
        while (quick[size / GRANULE]) {
            Gap *block = quick[size / GRANULE];
            quick[size / GRANULE] = block->next;
            add_gap(block, size);
        }
}

[[gnu::noinline]] void *cinch_allocate(size_t size, size_t align) {
    if (size > PTRDIFF_MAX) cinch_fail(TRAP_MEMORY);
    size = whole_granules(size);
    cinch_bytes_taken += size;
    Gap *block = size <= QUICK_LIMIT && align <= GRANULE ? quick[size / GRANULE] : nullptr;
    if (block) {
        quick[size / GRANULE] = block->next;
        return block;
    }
    if ((block = first_fit(size, align))) return block;
    gather();
    if (!(block = first_fit(size, align))) cinch_fail(TRAP_MEMORY);
    return block;
}

[[gnu::noinline]] void cinch_free(void *block, size_t size, size_t) {
    size = whole_granules(size);
    if (size > QUICK_LIMIT) {
        add_gap(block, size);
        return;
    }
    ((Gap *)block)->next = quick[size / GRANULE];
    quick[size / GRANULE] = block;
}

void *cinch_reallocate(void *block, size_t size, size_t new_size, size_t align) {
    void *moved = memcpy(cinch_allocate(new_size, align), block, MIN(size, new_size));
    cinch_free(block, size, align);
    return moved;
}

// C's blocks, which are freed without their size. This comes just before each.
typedef struct {
    size_t size, offset;
} Header;

static Header *header_before(void *block) {
    return (Header *)block - 1;
}

void *aligned_alloc(size_t align, size_t size) {
    size_t offset = MAX(align, sizeof(Header));
    if (size > PTRDIFF_MAX || offset > PTRDIFF_MAX) cinch_fail(TRAP_MEMORY);
    void *block = (char *)cinch_allocate(offset + size, offset) + offset;
    *header_before(block) = (Header){size, offset};
    return block;
}

void *malloc(size_t size) {
    return aligned_alloc(GRANULE, size);
}

void free(void *block) {
    if (!block) return;
    Header header = *header_before(block);
    cinch_free((char *)block - header.offset, header.offset + header.size, header.offset);
}

void *realloc(void *block, size_t size) {
    void *moved = malloc(size);
    if (block) memcpy(moved, block, MIN(size, header_before(block)->size));
    free(block);
    return moved;
}

void *reallocarray(void *block, size_t count, size_t size) {
    return __builtin_mul_overflow(count, size, &size) ? nullptr : realloc(block, size);
}

void *calloc(size_t count, size_t size) {
    void *block = reallocarray(nullptr, count, size);
    return block ? memset(block, 0, count * size) : nullptr;
}

// The one thread never ends, and the heap never gives memory back.

void cinch_at_thread_end(EndStage, Ender *, void *) {
}

void cinch_note_large_heap(void) {
}

// There is no source of entropy.
uint64_t cinch_hash_seed(void) {
    return 1;
}
