// The heap.
//
// A small block has no header: the code that frees it knows its size. One that is freed alone goes on the
// list for that size, to be used again while it is in the cache. The nodes of a whole structure go back to
// their pages instead, and lists are refilled a page at a time. With the lists alone, each generation of a
// structure would be more scattered than the last.
//
// Larger and over-aligned blocks are malloc's. Each thread has lists and slabs of its own.
#include "runtime.h"

#include <malloc.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#ifndef __wasi__
#include <sys/mman.h>
#endif

// A slab starts with a Page for each of its pages.
enum { SLAB_PAGES = SLAB_SIZE / HEAP_PAGE, HEADER_PAGES = SLAB_PAGES * sizeof(Page) / HEAP_PAGE };

// A heap or a block that has outgrown these asks for huge pages.
enum { PLAIN_SLABS = 2 };

thread_local void *cinch_free_lists[SIZE_CLASSES];
thread_local Page *cinch_ready_pages[SIZE_CLASSES];
thread_local size_t cinch_bytes_taken;

static thread_local struct {
    Page *newest_slab, *spare_pages;
    size_t slab_count, untouched_pages, taken_since_sweep;
} heap;

static void *checked(void *block) {
    if (!block) cinch_fail(TRAP_MEMORY);
    return block;
}

static bool is_small(size_t size, size_t align) {
    return size <= SMALL_LIMIT && align <= GRANULE;
}

// It lies at a multiple of its size, so that a block leads to it.
static Page *new_slab([[maybe_unused]] bool is_huge) {
#ifdef __wasi__
    return memset(checked(aligned_alloc(SLAB_SIZE, SLAB_SIZE)), 0, (size_t)HEADER_PAGES * HEAP_PAGE);
#else
    char *start =
        mmap(nullptr, (size_t)2 * SLAB_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED) cinch_fail(TRAP_MEMORY);
    size_t before = SLAB_SIZE - (uintptr_t)start % SLAB_SIZE;
    munmap(start, before);
    munmap(start + before + SLAB_SIZE, SLAB_SIZE - before);
    if (is_huge) madvise(start + before, SLAB_SIZE, MADV_HUGEPAGE);
    return (Page *)(start + before);
#endif
}

static void add_slab(void) {
    cinch_arena_trim();
    heap.newest_slab = new_slab(++heap.slab_count > PLAIN_SLABS);
    heap.untouched_pages = SLAB_PAGES - HEADER_PAGES;
}

static Page *page_of(void *block) {
    size_t offset = (uintptr_t)block % SLAB_SIZE;
    return (Page *)((char *)block - offset) + offset / HEAP_PAGE;
}

static char *blocks_of(Page *page) {
    size_t offset = (uintptr_t)page % SLAB_SIZE;
    return (char *)page - offset + offset / sizeof(Page) * HEAP_PAGE;
}

static bool is_wholly_free(const Page *page, size_t size) {
    return (page->free_count + 1) * size > HEAP_PAGE;
}

static void push_page(Page **list, Page *page) {
    page->next = *list;
    *list = page;
}

static Page *pop_page(Page **list) {
    Page *page = *list;
    *list = page->next;
    return page;
}

// Compiled code does the same in line.
static void give_to_page(void *block, size_t size) {
    Page *page = page_of(block);
    *(void **)block = page->free;
    page->free = block;
    if (++page->free_count == ready_count(size)) push_page(&cinch_ready_pages[size / GRANULE], page);
}

static void sweep_class(size_t size) {
    for (void **list = &cinch_free_lists[size / GRANULE]; *list;) {
        void *block = *list;
        *list = *(void **)block;
        give_to_page(block, size);
    }
    for (Page **link = &cinch_ready_pages[size / GRANULE]; *link;) {
        if (is_wholly_free(*link, size))
            push_page(&heap.spare_pages, pop_page(link));
        else
            link = &(*link)->next;
    }
}

// Finds the pages that are wholly free, so that blocks of another size can have them.
static void sweep(void) {
    for (size_t size = GRANULE; size <= SMALL_LIMIT; size += GRANULE)
        sweep_class(size);
    heap.taken_since_sweep = 0;
}

// A sweep waits until an eighth of the heap has been taken, which pays for it.
static Page *take_page(void) {
    bool exhausted = !heap.spare_pages && heap.untouched_pages == 0;
    if (exhausted && heap.taken_since_sweep > heap.slab_count * SLAB_PAGES / 8) sweep();
    heap.taken_since_sweep++;
    cinch_bytes_taken += HEAP_PAGE;
    if (heap.spare_pages) return pop_page(&heap.spare_pages);
    if (heap.untouched_pages == 0) add_slab();
    return &heap.newest_slab[SLAB_PAGES - heap.untouched_pages--];
}

static void *link_in_order(char *first, size_t size) {
    char *block = first;
    for (; block + 2 * size <= first + HEAP_PAGE; block += size)
        *(void **)block = block + size;
    *(void **)block = nullptr;
    return first;
}

// A list of the free blocks of one page.
[[gnu::noinline]] void *cinch_refill(size_t size) {
    Page **ready = &cinch_ready_pages[size / GRANULE];
    bool is_partial = *ready && !is_wholly_free(*ready, size);
    Page *page = *ready ? pop_page(ready) : take_page();
    void *blocks = is_partial ? page->free : link_in_order(blocks_of(page), size);
    *page = (Page){};
    return blocks;
}

// The advice covers the whole of malloc's mapping, since one that is split cannot be grown in place.
static void *advised(void *block, [[maybe_unused]] size_t size) {
#ifndef __wasi__
    if (size < (size_t)PLAIN_SLABS * SLAB_SIZE) return block;
    size_t before = (uintptr_t)block % HEAP_PAGE;
    madvise((char *)block - before, before + malloc_usable_size(block), MADV_HUGEPAGE);
#endif
    return block;
}

static void *allocate_large(size_t size, size_t align) {
    if (size >= SLAB_SIZE) cinch_arena_trim();
    cinch_bytes_taken += size;
    void *block = align > alignof(max_align_t) ? aligned_alloc(align, roundup(size, align)) : malloc(size);
    return advised(checked(block), size);
}

void *cinch_allocate(size_t size, size_t align) {
    return is_small(size, align) ? take_small(size) : allocate_large(size, align);
}

void cinch_free(void *block, size_t size, size_t align) {
    if (is_small(size, align))
        give_small(block, size);
    else
        free(block);
}

void *cinch_reallocate(void *block, size_t size, size_t new_size, size_t align) {
    if (!is_small(size, align) && align <= alignof(max_align_t)) {
        cinch_bytes_taken += new_size - size;
        return advised(checked(realloc(block, new_size)), new_size);
    }
    void *moved = memcpy(cinch_allocate(new_size, align), block, size);
    cinch_free(block, size, align);
    return moved;
}
