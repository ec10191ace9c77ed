// The most stack that a function of a linked image can take, read from its machine code.
//
// Every path is followed with the bytes that it has pushed, so C, assembly and the toolchain's helpers count
// like the compiler's own code, and a tail call is just a jump.
#pragma once

#include "base/map.h"
#include "image/elf.h"

typedef struct Depth {
    const char *name;
    uint64_t bytes;
    const struct Depth *deepest; // The call that takes the most, or null.
    uint64_t own_bytes;          // The most that it takes without its calls.
    // Where there is no bound: a function, and what it does. `bytes` then counts the rest.
    const char *culprit, *reason;
    bool returns;
    int64_t left; // What is still pushed when it returns: less than 0 if it pops its arguments.
    bool is_open;
} Depth;

typedef struct {
    Arena *arena;
    const Elf *elf;
    // How many frames a function that calls itself is proved to take at most; or 0.
    uint64_t (*frames_of)(const void *user, const char *name);
    const void *user;
    Map depths; // By address.
} Gauge;

const Depth *depth_of(Gauge *gauge, uint32_t address);
