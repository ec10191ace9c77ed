// The heap.
//
// A small block has no header: the code that frees it knows its size, and pushes it on the list for that
// size. Lists are refilled a page at a time, from slabs. Larger and over-aligned blocks are malloc's. Each
// thread has lists and slabs of its own.
#include "runtime.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>

enum { PAGE = 1 << 12, SLAB_SIZE = 1 << 20, SLAB_PAGES = SLAB_SIZE / PAGE };

typedef struct Block {
    struct Block *next;
} Block;

// The first page of a slab.
typedef struct Slab {
    struct Slab *previous;
    uint16_t free_blocks[SLAB_PAGES]; // Counted while sweeping.
} Slab;

thread_local void *cinch_free_lists[SIZE_CLASSES];
thread_local size_t cinch_bytes_taken;

static thread_local struct {
    Slab *newest;
    size_t slab_count, untouched_pages;
    Block *spare_pages;
    size_t taken_since_sweep;
} heap;

static void *checked(void *block) {
    if (!block) cinch_fail(TRAP_MEMORY);
    return block;
}

static bool is_small(size_t size, size_t align) {
    return size <= SMALL_LIMIT && align <= GRANULE;
}

// It lies at a multiple of its size, so that a block leads to it.
static void add_slab(void) {
    cinch_arena_trim();
    char *start =
        mmap(nullptr, (size_t)2 * SLAB_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED) cinch_fail(TRAP_MEMORY);
    size_t before = SLAB_SIZE - (uintptr_t)start % SLAB_SIZE;
    Slab *slab = (Slab *)(start + before);
    munmap(start, before);
    munmap(start + before + SLAB_SIZE, SLAB_SIZE - before);
    heap.slab_count++;
    slab->previous = heap.newest;
    heap.newest = slab;
    heap.untouched_pages = SLAB_PAGES - 1;
}

static uint16_t *free_blocks_beside(Block *block) {
    size_t offset = (uintptr_t)block % SLAB_SIZE;
    return &((Slab *)((char *)block - offset))->free_blocks[offset / PAGE];
}

static void sweep_list(size_t class) {
    Block *first = cinch_free_lists[class], **link = &first;
    for (Block *block = first; block; block = block->next)
        ++*free_blocks_beside(block);
    while (*link) {
        Block *block = *link;
        if (*free_blocks_beside(block) < PAGE / (class * GRANULE)) {
            link = &block->next;
            continue;
        }
        *link = block->next;
        if ((uintptr_t)block % PAGE != 0) continue;
        block->next = heap.spare_pages;
        heap.spare_pages = block;
    }
    cinch_free_lists[class] = first;
}

// Takes the pages that are wholly free off their lists, so that blocks of another size can have them.
static void sweep(void) {
    for (Slab *slab = heap.newest; slab; slab = slab->previous)
        memset(slab->free_blocks, 0, sizeof slab->free_blocks);
    for (size_t class = 1; class < SIZE_CLASSES; class++)
        sweep_list(class);
    heap.taken_since_sweep = 0;
}

// A sweep waits until an eighth of the heap has been taken, which pays for it.
static char *take_page(void) {
    bool exhausted = !heap.spare_pages && heap.untouched_pages == 0;
    if (exhausted && heap.taken_since_sweep > heap.slab_count * SLAB_PAGES / 8) sweep();
    heap.taken_since_sweep++;
    cinch_bytes_taken += PAGE;
    Block *spare = heap.spare_pages;
    if (spare) {
        heap.spare_pages = spare->next;
        return (char *)spare;
    }
    if (heap.untouched_pages == 0) add_slab();
    return (char *)heap.newest + (SLAB_PAGES - heap.untouched_pages--) * PAGE;
}

// A new list of blocks, in the order of their addresses.
[[gnu::noinline]] void *cinch_refill(size_t size) {
    char *first = take_page(), *last = first + (PAGE / size - 1) * size;
    for (char *block = first; block < last; block += size)
        *(void **)block = block + size;
    *(void **)last = nullptr;
    return first;
}

static void *allocate_large(size_t size, size_t align) {
    if (size >= SLAB_SIZE) cinch_arena_trim();
    cinch_bytes_taken += size;
    return checked(align > alignof(max_align_t) ? aligned_alloc(align, roundup(size, align)) : malloc(size));
}

void *cinch_allocate(size_t size, size_t align) {
    if (!is_small(size, align)) return allocate_large(size, align);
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
    if (!is_small(size, align) && align <= alignof(max_align_t)) {
        cinch_bytes_taken += new_size - size;
        return checked(realloc(block, new_size));
    }
    void *moved = memcpy(cinch_allocate(new_size, align), block, size);
    cinch_free(block, size, align);
    return moved;
}
