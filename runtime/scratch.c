// The memory through which values enter and leave a component. No call crosses while another's values are
// still here, so all of it is freed at once.
#include "runtime.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

typedef struct Block {
    struct Block *earlier;
    alignas(GRANULE) char bytes[];
} Block;

static Block *newest;

void *cinch_scratch(int64_t count, size_t size) {
    size_t bytes;
    bool fits = !__builtin_mul_overflow(count, size, &bytes) && bytes < PTRDIFF_MAX;
    Block *block = fits ? malloc(sizeof(Block) + bytes) : nullptr;
    if (!block) cinch_fail(TRAP_MEMORY);
    block->earlier = newest;
    newest = block;
    return block->bytes;
}

void *cinch_scratch_move(const void *old, size_t old_size, [[maybe_unused]] size_t align, size_t size) {
    return memcpy(cinch_scratch(1, size), old, MIN(old_size, size));
}

void cinch_scratch_free(void) {
    while (newest) {
        Block *block = newest;
        newest = block->earlier;
        free(block);
    }
}
