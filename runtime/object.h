// The shapes of nodes, buffers and arenas, on which the compiler and the runtime agree. A member that
// compiled code reaches has one offset whatever the size of a pointer.
#pragma once

#include <stddef.h>
#include <stdint.h>

// A count is twice the number of owners, plus one where the object is on the stack or in an arena. A negative
// count never changes: static data has one, and so has an object whose owners grew too many to count.
enum {
    COUNT_OWNER = 2,
    COUNT_UNIQUE = 2,          // One owner, on the heap.
    COUNT_UNIQUE_OFF_HEAP = 3, // The greatest count with one owner.
    COUNT_IMMORTAL = -1,
    POISON_BYTE = 0xDE,
    COUNT_DEAD = (int32_t)0xDEDEDEDE, // Of an object that has ended but whose memory is still there.
};

// Blocks of up to SMALL_LIMIT bytes come from one free list for each multiple of the granule.
enum { GRANULE = 8, SMALL_LIMIT = 256, SIZE_CLASSES = SMALL_LIMIT / GRANULE + 1 };

// Those lists are refilled from pages, which are cut from aligned slabs.
enum { HEAP_PAGE = 1 << 12, SLAB_SIZE = 1 << 21 };

typedef struct Page {
    alignas(32) void *free; // Its blocks that have come back.
    alignas(GRANULE) struct Page *next;
    alignas(GRANULE) uint32_t free_count;
    uint32_t block_size;
    alignas(GRANULE) void *strays; // Its blocks that other threads have handed back.
} Page;

// No block lies in a slab's first page, so its Page is this instead.
typedef struct {
    alignas(32) void *owner; // The `cinch_free_lists` of the one thread that may touch its pages.
    alignas(GRANULE) Page *next;
    alignas(GRANULE) bool has_strays;
} SlabHeader;

// The state of a lazy value.
enum { LAZY_UNTOUCHED, LAZY_BEING_COMPUTED, LAZY_READY };

// A page is ready to refill a list once this many of its blocks have come back.
static inline uint32_t ready_count(uint64_t size) {
    return (uint32_t)(HEAP_PAGE / 8 / size);
}

// No array is longer, even one of empty elements, so a sum of two lengths cannot overflow.
#define MAX_LENGTH ((int64_t)1 << 56)

// A buffer is known by the address of its first element, and this comes just before it.
typedef struct {
    int64_t length; // Kept up to date only where the elements must be released.
    int64_t capacity;
    int32_t count;
    uint32_t offset; // From the start of the block to the first element.
} BufferHeader;

// The free part of the newest arena chunk. It is handed out from `top` downward.
typedef struct {
    alignas(GRANULE) char *top, *floor;
    alignas(GRANULE) size_t chunk_size;
} ArenaSpace;

// In a program that can make cycles, the node of each cell that may be on one is preceded by this.
typedef struct CellLink CellLink;
typedef void Tracer(void *object);
typedef struct {
    Tracer *trace;
    void (*empty)(void *cell); // Releases the contents.
    uint64_t size, align;      // Of the node.
} CellClass;

struct CellLink {
    CellLink *previous, *next;
    const CellClass *class;
};
