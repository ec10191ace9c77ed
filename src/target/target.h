// Target profiles: the facts about a machine that sizes, literal ranges and code depend on.
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef enum { ARCH_X86_64, ARCH_AARCH64, ARCH_WASM32 } Architecture;

typedef struct {
    const char *name;
    Architecture architecture;
    const char *triple, *cpu, *features; // As LLVM spells them.
    uint32_t pointer_size;
    uint32_t cold_threshold; // A block run at most once in this many entries of its function is cold.
    bool generates_code;     // Otherwise the profile serves for checks and layouts alone.
    bool is_jpl;             // Every module of the program is held to the jpl profile.
} Target;

const Target *target_default(void);

// Null where there is no such profile.
const Target *target_find(const char *name);

// The profiles in order, then null.
const Target *target_at(size_t index);
