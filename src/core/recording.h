// What a program that records its profile carries with it.
#pragma once

#include "base/symbol.h"
#include "base/vec.h"
#include "core/profile_file.h"

typedef struct Recording {
    const char *folder; // Absolute.
    // First the cells that PRIM_TALLY and the transfers count in, and from `first_file` on, a profile for
    // each module, with its counters at 0.
    Vec(uint64_t) cells;
    uint32_t first_file;
    Vec(Symbol) modules;
    Vec(ProfileTransfer) transfers;
} Recording;
