// Boards: a microcontroller's target, its memory map, and how much of its RAM is stack and heap.
#pragma once

#include "target/target.h"

typedef struct {
    uint64_t origin, size;
} Memory;

typedef struct {
    const char *name; // Null for a project's own.
    const Target *target;
    Memory flash, ram;
    uint64_t stack, heap; // In bytes. Without a heap, 0.
} Board;

// The boards that qemu emulates, in order, and then one without a name.
Board board_at(size_t index);

// The one of those that has the target, which is bare.
Board board_for(const Target *target);

// Whether that one has all the memory of `board`, and starts where it does.
bool board_is_emulated(const Board *board);

static inline bool memory_holds(Memory memory, uint64_t address) {
    return address - memory.origin < memory.size;
}
