// The heap.
//
// A small block has no header: the code that frees it knows its size. One that is freed alone goes on the
// list for that size, to be used again while it is in the cache. The nodes of a whole structure go back to
// their pages instead, and lists are refilled a page at a time. With the lists alone, each generation of a
// structure would be more scattered than the last.
//
// Larger and over-aligned blocks are malloc's. Each thread has lists and slabs of its own. When it ends, the
// slabs that still hold something wait for another thread to adopt them.
//
// A block that another thread frees is a stray. That thread may use it again, but now and then hands it back
// to its page, where the owner finds it before it grows.
#include "runtime.h"

#include <malloc.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#ifndef __wasi__
#include <sys/mman.h>
#include <unistd.h>
#endif

// A slab starts with a Page for each of its pages.
enum { SLAB_PAGES = SLAB_SIZE / HEAP_PAGE, HEADER_PAGES = SLAB_PAGES * sizeof(Page) / HEAP_PAGE };

// A heap or a block that has outgrown these asks for huge pages.
enum { PLAIN_SLABS = 2 };

thread_local void *cinch_free_lists[SIZE_CLASSES];
thread_local Page *cinch_ready_pages[SIZE_CLASSES];
thread_local size_t cinch_bytes_taken;

// Less idle memory than this is kept.
enum { KEPT_SLABS = 4, KEPT_BYTES = KEPT_SLABS * SLAB_SIZE };

// Looking for idle memory takes at most one part in this many of the time, and waits at least a millisecond.
enum { TIDY_SHARE = 50, LEAST_TIDY_INTERVAL = 1000000 };

// The `free_count` of a page that has been found wholly free, and of one that the system has back.
enum : uint32_t { PAGE_IDLE = UINT32_MAX - 1, PAGE_RETURNED = UINT32_MAX };

// The `next` of each slab's first Page links the slabs.
typedef struct {
    Page *slabs, *newest_slab, *spare_pages;
    void **free_lists;
    Page **ready_pages;
    size_t slab_count, untouched_pages, taken_since_sweep;
    size_t taken_at_tidy;
    int64_t tidy_due;
    bool is_enrolled;
    ptrdiff_t large_bytes, most_large_bytes;
} Heap;

static thread_local Heap heap;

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
    if (before < SLAB_SIZE) munmap(start + before + SLAB_SIZE, SLAB_SIZE - before);
    // Where huge pages are the default, each of a thousand threads would otherwise get one.
    if (is_huge || has_threads())
        madvise(start + before, SLAB_SIZE, is_huge ? MADV_HUGEPAGE : MADV_NOHUGEPAGE);
    return (Page *)(start + before);
#endif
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

static SlabHeader *slab_of(void *block) {
    return (SlabHeader *)((char *)block - (uintptr_t)block % SLAB_SIZE);
}

static void set_owner(Page *slab, void *owner) {
    __atomic_store_n(&slab_of(slab)->owner, owner, __ATOMIC_RELAXED);
}

static bool is_stray(void *block) {
    return __atomic_load_n(&slab_of(block)->owner, __ATOMIC_RELAXED) != cinch_free_lists;
}

// The slab may go as soon as the block is back, so it is marked first.
static void hand_back(void *block) {
    Page *page = page_of(block);
    __atomic_store_n(&slab_of(block)->has_strays, true, __ATOMIC_RELAXED);
    void *first = __atomic_load_n(&page->strays, __ATOMIC_RELAXED);
    do
        *(void **)block = first;
    while (
        !__atomic_compare_exchange_n(&page->strays, &first, block, true, __ATOMIC_RELEASE, __ATOMIC_RELAXED));
}

// Compiled code does the same in line.
static void give_to_page(void *block, size_t size) {
    Page *page = page_of(block);
    *(void **)block = page->free;
    page->free = block;
    if (++page->free_count == ready_count(size)) push_page(&cinch_ready_pages[size / GRANULE], page);
}

[[gnu::noinline]] static void empty_list(void **list, size_t size) {
    while (*list) {
        void *block = *list;
        *list = *(void **)block;
        if (is_stray(block))
            hand_back(block);
        else
            give_to_page(block, size);
    }
}

static void take_strays_of(Page *page) {
    if (!__atomic_load_n(&page->strays, __ATOMIC_RELAXED)) return;
    void *strays = __atomic_exchange_n(&page->strays, nullptr, __ATOMIC_ACQUIRE);
    empty_list(&strays, page->block_size);
}

[[gnu::noinline]] static void take_strays(bool is_thorough) {
    for (Page *slab = heap.slabs; slab && has_threads(); slab = slab->next) {
        bool is_marked = __atomic_exchange_n(&slab_of(slab)->has_strays, false, __ATOMIC_RELAXED);
        for (size_t i = HEADER_PAGES; i < SLAB_PAGES && (is_marked || is_thorough); i++)
            take_strays_of(&slab[i]);
    }
}

// Finds the pages that are wholly free, so that blocks of another size can have them.
[[gnu::noinline]] static void spare_free_pages(void) {
    for (size_t size = GRANULE; size <= SMALL_LIMIT; size += GRANULE)
        for (Page **link = &cinch_ready_pages[size / GRANULE]; *link;) {
            if (is_wholly_free(*link, size))
                push_page(&heap.spare_pages, pop_page(link));
            else
                link = &(*link)->next;
        }
}

static void sweep(void) {
    take_strays(true);
    for (size_t size = GRANULE; size <= SMALL_LIMIT; size += GRANULE)
        empty_list(&cinch_free_lists[size / GRANULE], size);
    spare_free_pages();
    heap.taken_since_sweep = 0;
}

// Giving memory back

#ifdef __wasi__

// Wasm's memory cannot shrink, and it has one thread.
void cinch_note_large_heap(void) {
}

static bool adopt_orphans(void) {
    return false;
}

#else

// The slabs that ended threads have left, oldest first, under the lock.
static Page *orphans, **orphans_end = &orphans;

// A thread adopts so many at a time, so that its cost does not grow with those of all the others.
enum { MOST_ADOPTED = 4 };

// The system's pages may be larger than the heap's.
static void return_pages(Page *first, Page *end) {
    uintptr_t size = (uintptr_t)getpagesize(), start = (uintptr_t)blocks_of(first);
    uintptr_t low = roundup(start, size), high = (start + (uintptr_t)(end - first) * HEAP_PAGE) / size * size;
    if (low < high) madvise((void *)low, high - low, MADV_DONTNEED);
    for (Page *page = first; page < end; page++)
        page->free_count = PAGE_RETURNED;
}

static void return_idle_pages(Page *slab) {
    for (Page *page = slab + HEADER_PAGES, *end = slab + SLAB_PAGES; page < end; page++) {
        Page *first = page;
        while (page < end && page->free_count == PAGE_IDLE)
            page++;
        if (page > first) return_pages(first, page);
    }
    for (Page *page = slab + SLAB_PAGES - 1; page >= slab + HEADER_PAGES; page--)
        if (page->free_count == PAGE_RETURNED) push_page(&heap.spare_pages, page);
}

static bool is_idle(const Page *slab) {
    for (size_t i = HEADER_PAGES; i < SLAB_PAGES; i++)
        if (slab[i].free_count < PAGE_IDLE) return false;
    return true;
}

static void spare_untouched_pages(Heap *of) {
    while (of->untouched_pages > 0) {
        Page *page = &of->newest_slab[SLAB_PAGES - of->untouched_pages--];
        page->free_count = PAGE_RETURNED;
        push_page(&of->spare_pages, page);
    }
}

static void return_spare_pages(void) {
    spare_untouched_pages(&heap);
    while (heap.spare_pages) {
        Page *page = pop_page(&heap.spare_pages);
        page->free_count = MAX(page->free_count, PAGE_IDLE);
    }
    for (Page **link = &heap.slabs; *link;) {
        if (is_idle(*link)) {
            munmap(pop_page(link), SLAB_SIZE);
            heap.slab_count--;
        } else {
            return_idle_pages(*link);
            link = &(*link)->next;
        }
    }
}

static size_t idle_bytes(void) {
    size_t bytes = 0;
    for (const Page *page = heap.spare_pages; page; page = page->next)
        bytes += page->free_count == PAGE_RETURNED ? 0 : HEAP_PAGE;
    return bytes;
}

static bool is_much(size_t idle, size_t whole) {
    return idle > KEPT_BYTES && idle > whole / 4;
}

// Compiled code frees small blocks without a call, so they must be looked for. Allocation pays for a search
// that finds much, and time for one that does not.
static void tidy_slabs(void) {
    size_t size = heap.slab_count * SLAB_SIZE;
    int64_t start = cinch_os_clock(0, 1, "", 0);
    if (start < heap.tidy_due && !is_much(cinch_bytes_taken - heap.taken_at_tidy, size)) return;
    cinch_arena_trim();
    sweep();
    heap.taken_at_tidy = cinch_bytes_taken;
    if (is_much(idle_bytes(), size)) {
        return_spare_pages();
        heap.tidy_due = 0;
        return;
    }
    int64_t end = cinch_os_clock(0, 1, "", 0);
    heap.tidy_due = end + MAX(TIDY_SHARE * (end - start), LEAST_TIDY_INTERVAL);
}

static void tidy(void) {
    KEEP_ERRNO;
    if (heap.slab_count <= KEPT_SLABS)
        cinch_arena_trim();
    else
        tidy_slabs();
    if (is_much((size_t)(heap.most_large_bytes - heap.large_bytes), (size_t)heap.most_large_bytes)) {
        malloc_trim(0);
        heap.most_large_bytes = heap.large_bytes = MAX(heap.large_bytes, 0);
    }
    if (heap.slab_count <= KEPT_SLABS && heap.most_large_bytes <= KEPT_BYTES) cinch_tidy = nullptr;
}

void cinch_note_large_heap(void) {
    cinch_tidy = tidy;
}

static void adopt_slab(Page *slab) {
    set_owner(slab, cinch_free_lists);
    push_page(&heap.slabs, slab);
    heap.slab_count++;
    for (Page *page = slab + SLAB_PAGES - 1; page >= slab + HEADER_PAGES; page--) {
        if (page->free_count >= PAGE_IDLE)
            push_page(&heap.spare_pages, page);
        else if (page->free_count >= ready_count(page->block_size))
            push_page(&cinch_ready_pages[page->block_size / GRANULE], page);
        if (page->free_count < PAGE_IDLE) take_strays_of(page);
    }
}

static bool adopt_orphan(void) {
    HOLD_LOCK;
    if (!orphans) return false;
    Page *slab = pop_page(&orphans);
    if (!orphans) orphans_end = &orphans;
    adopt_slab(slab);
    return true;
}

// All that an orphan keeps is in its own Pages.
static void disown_slabs(Heap *of) {
    spare_untouched_pages(of);
    for (Page *page = of->spare_pages; page; page = page->next)
        page->free_count = MAX(page->free_count, PAGE_IDLE);
    memset((void *)of->ready_pages, 0, sizeof cinch_ready_pages);
    HOLD_LOCK;
    while (of->slabs) {
        Page *slab = *orphans_end = pop_page(&of->slabs);
        set_owner(slab, nullptr);
        *(orphans_end = &slab->next) = nullptr;
    }
    of->spare_pages = nullptr;
    of->slab_count = 0;
    of->is_enrolled = false;
}

static void end_heap(void *ended) {
    Heap *other = ended;
    heap.ready_pages = cinch_ready_pages;
    if (other != &heap) {
        disown_slabs(other);
        for (size_t class = 1; class < SIZE_CLASSES; class++)
            empty_list(&other->free_lists[class], class * GRANULE);
    }
    while (cinch_is_unloading && adopt_orphan()) {
    }
    sweep();
    return_spare_pages();
    disown_slabs(&heap);
}

static bool adopt_orphans(void) {
    heap.free_lists = cinch_free_lists;
    heap.ready_pages = cinch_ready_pages;
    if (!heap.is_enrolled) cinch_at_thread_end(ENDS_MEMORY, end_heap, &heap);
    heap.is_enrolled = true;
    for (int i = 0; i < MOST_ADOPTED && !heap.spare_pages && adopt_orphan(); i++)
        spare_free_pages();
    return heap.spare_pages;
}

// Sharing among threads

// How deep a glance looks into each list, and how many glances pass between two thorough searches.
enum { GLANCE_DEPTH = 4, GLANCES = 256 };

static bool starts_with_stray(void *block) {
    for (int depth = 0; block && depth < GLANCE_DEPTH; depth++, block = *(void **)block)
        if (is_stray(block)) return true;
    return false;
}

static void hand_back_strays(bool is_thorough) {
    static thread_local unsigned glances;
    is_thorough |= ++glances % GLANCES == 0;
    for (size_t class = 1; class < SIZE_CLASSES; class++)
        if (is_thorough || starts_with_stray(cinch_free_lists[class]))
            empty_list(&cinch_free_lists[class], class * GRANULE);
}

void cinch_share_heap(void) {
    cinch_hand_back = hand_back_strays;
}

#endif

// Taking memory

[[gnu::noinline]] static void grow(void) {
    KEEP_ERRNO;
    if (adopt_orphans()) return;
    cinch_arena_trim();
    heap.newest_slab = new_slab(++heap.slab_count > PLAIN_SLABS);
    heap.untouched_pages = SLAB_PAGES - HEADER_PAGES;
    set_owner(heap.newest_slab, cinch_free_lists);
    push_page(&heap.slabs, heap.newest_slab);
    if (heap.slab_count > KEPT_SLABS) cinch_note_large_heap();
}

// A sweep waits until an eighth of the heap has been taken, which pays for it.
static Page *take_page(void) {
    bool exhausted = !heap.spare_pages && heap.untouched_pages == 0;
    if (exhausted && heap.taken_since_sweep > heap.slab_count * SLAB_PAGES / 8) sweep();
    heap.taken_since_sweep++;
    cinch_bytes_taken += HEAP_PAGE;
    if (!heap.spare_pages && heap.untouched_pages == 0) grow();
    return heap.spare_pages ? pop_page(&heap.spare_pages)
                            : &heap.newest_slab[SLAB_PAGES - heap.untouched_pages--];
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
    if (!*ready && !heap.spare_pages && heap.untouched_pages == 0) take_strays(false);
    bool is_partial = *ready && !is_wholly_free(*ready, size);
    Page *page = *ready ? pop_page(ready) : take_page();
    void *blocks = is_partial ? page->free : link_in_order(blocks_of(page), size);
    page->free = page->next = nullptr;
    page->free_count = 0;
    page->block_size = (uint32_t)size;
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

static void count_large(size_t more) {
    cinch_bytes_taken += more;
    heap.large_bytes += (ptrdiff_t)more;
    if (heap.large_bytes <= heap.most_large_bytes) return;
    heap.most_large_bytes = heap.large_bytes;
    if (heap.large_bytes > KEPT_BYTES) cinch_note_large_heap();
}

// glibc gives the top of its heap back once that passes twice the largest mapped block that has been freed.
// The rows of a table would then be faulted in anew for each table, so it is shown one block of their total
// size.
static void keep_room_for_rows([[maybe_unused]] size_t size) {
#ifdef __GLIBC__
    enum { LEAST_MAPPED = 128 << 10 };
    static thread_local ptrdiff_t shown;
    if (size >= LEAST_MAPPED || heap.large_bytes < MAX(2 * shown, LEAST_MAPPED)
        || heap.large_bytes > KEPT_BYTES / 2)
        return;
    shown = heap.large_bytes;
    void *volatile block = malloc(2 * (size_t)shown);
    free(block);
#endif
}

[[gnu::noinline]] static void *allocate_large(size_t size, size_t align) {
    KEEP_ERRNO;
    if (size >= SLAB_SIZE) cinch_arena_trim();
    if (size >= KEPT_BYTES) cinch_pause();
    count_large(size);
    keep_room_for_rows(size);
    void *block = align > alignof(max_align_t) ? aligned_alloc(align, roundup(size, align)) : malloc(size);
    return advised(checked(block), size);
}

void *cinch_allocate(size_t size, size_t align) {
    return is_small(size, align) ? take_small(size) : allocate_large(size, align);
}

void cinch_free(void *block, size_t size, size_t align) {
    if (is_small(size, align)) {
        give_small(block, size);
    } else {
        heap.large_bytes -= (ptrdiff_t)size;
        free(block);
    }
}

void *cinch_reallocate(void *block, size_t size, size_t new_size, size_t align) {
    if (!is_small(size, align) && align <= alignof(max_align_t)) {
        KEEP_ERRNO;
        count_large(new_size - size);
        return advised(checked(realloc(block, new_size)), new_size);
    }
    void *moved = memcpy(cinch_allocate(new_size, align), block, size);
    cinch_free(block, size, align);
    return moved;
}
