// The buffers of arrays, slices and strings, and freeing at any depth.
#include "runtime.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum {
    VECTOR_ALIGN = 16,
    CACHE_LINE = 64,
    LEAST_ON_A_LINE = 1024,
    LEAST_GROWTH = 4,
    LEAST_GROWTH_OF_BYTES = 16
};

typedef struct {
    size_t offset, size, align;
    size_t slack; // On the heap, the block is this much larger, so that the elements can start a cache line.
} Extent;

// The elements of a large buffer are aligned for vector instructions.
static Extent extent_of(int64_t capacity, size_t size, size_t align) {
    size_t bytes;
    if (capacity >= MAX_LENGTH || __builtin_mul_overflow(capacity, size, &bytes)
        || bytes >= MIN(MAX_LENGTH, PTRDIFF_MAX))
        cinch_fail(TRAP_MEMORY);
    align = MAX(align, bytes > SMALL_LIMIT ? VECTOR_ALIGN : GRANULE);
    size_t offset = (sizeof(BufferHeader) + align - 1) & -align;
    size_t slack = bytes >= LEAST_ON_A_LINE && align < CACHE_LINE ? CACHE_LINE - align : 0;
    return (Extent){.offset = offset, .size = offset + bytes, .align = align, .slack = slack};
}

static size_t heap_offset(const char *block, Extent extent) {
    return extent.offset + (-((uintptr_t)block + extent.offset) & extent.slack);
}

static void *place_header(char *block, size_t offset, int64_t capacity, int32_t count) {
    void *buffer = block + offset;
    *header_of(buffer) = (BufferHeader){.capacity = capacity, .count = count, .offset = (uint32_t)offset};
    return buffer;
}

// Most buffers are, and for them nothing need be worked out. No element is so large that this overflows.
static bool is_small_buffer(int64_t capacity, size_t size, size_t align, int32_t count) {
    return count == COUNT_UNIQUE && align <= GRANULE && (uint64_t)capacity <= SMALL_LIMIT
           && sizeof(BufferHeader) + (size_t)capacity * size <= SMALL_LIMIT;
}

static void *new_small(int64_t capacity, size_t size) {
    char *block = take_small(sizeof(BufferHeader) + (size_t)capacity * size);
    return place_header(block, sizeof(BufferHeader), capacity, COUNT_UNIQUE);
}

[[gnu::noinline]] static void *new_any(int64_t capacity, size_t size, size_t align, int32_t count) {
    Extent extent = extent_of(capacity, size, align);
    if (count == COUNT_UNIQUE) {
        char *block = cinch_allocate(extent.size + extent.slack, extent.align);
        return place_header(block, heap_offset(block, extent), capacity, count);
    }
    size_t count_offset = extent.offset - sizeof(BufferHeader) + offsetof(BufferHeader, count);
    return place_header(cinch_arena_allocate(extent.size, extent.align, count_offset), extent.offset,
                        capacity, count);
}

[[gnu::noinline]] void *cinch_buffer_new(int64_t capacity, size_t size, size_t align, int32_t count) {
    return is_small_buffer(capacity, size, align, count) ? new_small(capacity, size)
                                                         : new_any(capacity, size, align, count);
}

[[gnu::noinline]] static void free_any(void *buffer, size_t size, size_t align) {
    BufferHeader *header = header_of(buffer);
    if (header->count == COUNT_UNIQUE) {
        Extent extent = extent_of(header->capacity, size, align);
        cinch_free((char *)buffer - header->offset, extent.size + extent.slack, extent.align);
    } else if (header->count == COUNT_UNIQUE_OFF_HEAP) {
#ifdef CINCH_VERIFY
        cinch_end_off_heap(buffer, (size_t)header->capacity * size);
#endif
        header->count = COUNT_DEAD;
    }
}

[[gnu::noinline]] void cinch_buffer_free(void *buffer, size_t size, size_t align) {
    BufferHeader *header = header_of(buffer);
    if (is_small_buffer(header->capacity, size, align, header->count))
        give_small(header, sizeof *header + (size_t)header->capacity * size);
    else
        free_any(buffer, size, align);
}

[[gnu::noinline]] static void *grow_any(void *buffer, int64_t length, int64_t capacity, size_t size,
                                        size_t align, int32_t count) {
    BufferHeader old = *header_of(buffer);
    Extent before = extent_of(old.capacity, size, align), after = extent_of(capacity, size, align);
    void *grown;
    if (old.count == COUNT_UNIQUE && before.align == after.align) {
        char *block = cinch_reallocate((char *)buffer - old.offset, before.size + before.slack,
                                       after.size + after.slack, after.align);
        size_t offset = heap_offset(block, after);
        if (offset != old.offset) memmove(block + offset, block + old.offset, (size_t)length * size);
        grown = place_header(block, offset, capacity, COUNT_UNIQUE);
    } else {
        grown = memcpy(cinch_buffer_new(capacity, size, align, count), buffer, (size_t)length * size);
        cinch_buffer_free(buffer, size, align);
    }
    header_of(grown)->length = length;
    return grown;
}

[[gnu::noinline]] static void *grow_small(void *buffer, int64_t length, int64_t capacity, size_t size) {
    BufferHeader *old = header_of(buffer);
    void *grown = memcpy(new_small(capacity, size), buffer, (size_t)length * size);
    give_small(old, sizeof *old + (size_t)old->capacity * size);
    header_of(grown)->length = length;
    return grown;
}

void *cinch_buffer_grow(void *buffer, int64_t length, int64_t more, size_t size, size_t align,
                        int32_t count) {
    const BufferHeader *old = header_of(buffer);
    int64_t least = size == 1 ? LEAST_GROWTH_OF_BYTES : LEAST_GROWTH;
    int64_t capacity = MAX(length + MIN(more, MAX_LENGTH), MAX(2 * old->capacity, least));
    bool is_first = length == 0 && old->count < 0;
    if (!is_small_buffer(capacity, size, align, count) || (!is_first && old->count != COUNT_UNIQUE))
        return grow_any(buffer, length, capacity, size, align, count);
    return is_first ? new_small(capacity, size) : grow_small(buffer, length, capacity, size);
}

typedef struct {
    void *object;
    Freer *free_object;
} Postponed;

void cinch_free_deep(void *object, Freer *free_object) {
    static thread_local Postponed *stack;
    static thread_local size_t length, capacity;
    static thread_local bool draining;
    if (draining) {
        if (length == capacity) {
            KEEP_ERRNO;
            capacity = MAX(2 * capacity, (size_t)LEAST_GROWTH);
            stack = reallocarray(stack, capacity, sizeof *stack);
            if (!stack) cinch_fail(TRAP_MEMORY);
        }
        stack[length++] = (Postponed){object, free_object};
        return;
    }
    draining = true;
    free_object(object, 0);
    while (length > 0) {
        Postponed next = stack[--length];
        next.free_object(next.object, 0);
    }
    free(stack);
    stack = nullptr;
    capacity = 0;
    draining = false;
}
