// The counters of a function, as core/profile_file.h lists them. Recording and reading a profile both find
// them here, before anything has read a hint or a flag, so they agree whatever the flags of the two builds.
#pragma once

#include "core/core.h"

typedef struct {
    Vec(Arm *) arms;    // The counter after the first, and so on.
    uint32_t *of_block; // The nearest that is counted on every way to the block.
    uint64_t *prices;
    // Of what the function does. Hints, names of variables, comments and its place in the file do not count.
    uint64_t hash;
} Counters;

bool function_is_counted(const Function *function);

// Sets `usage.definition_hash` in each of the user's functions, from where its clones have it. Requires
// STAGE_GENERIC.
void hash_definitions(CoreProgram *program);

// Makes the function compact.
Counters counters_find(Arena *arena, Function *function);

static inline uint32_t counters_length(const Counters *counters) {
    return counters->arms.len + 1;
}
