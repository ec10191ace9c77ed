// Targets: the facts about a machine that sizes, literal ranges, code and proofs depend on.
//
// The targets of one architecture form a ladder. Level 0 is its baseline, and each level has all the
// features of those below it.
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef enum { ARCH_X86_64, ARCH_AARCH64, ARCH_WASM32, ARCH_ARMV7M, ARCH_ARMV7EM, ARCH_RISCV32 } Architecture;

// A vector is a whole number of granules, of which a scalable one may have from 1 to 16.
enum { VECTOR_GRANULE = 16, LARGEST_VECTOR = 256 };

typedef struct {
    uint32_t bytes;   // 0 where the target gives no capability.
    bool is_scalable; // The machine chooses the size, and `bytes` is the least.
} VectorShape;

typedef struct Target {
    const char *name;
    uint32_t version; // It rises whenever a field changes that a proof or an artifact may rest on.
    Architecture architecture;
    uint32_t level;
    const char *instruction_set, *abi, *memory_model;
    const char *triple, *cpu, *features; // As LLVM spells them.
    uint32_t pointer_size;
    VectorShape vectors;
    uint32_t cold_threshold; // A block run at most once in this many entries of its function is cold.
    bool is_jpl;             // Every module of the program is held to the JPL rules.
    bool is_bare;            // A microcontroller: there is no operating system.
} Target;

static inline bool target_is_cortex_m(const Target *target) {
    return target->architecture == ARCH_ARMV7M || target->architecture == ARCH_ARMV7EM;
}

// The baseline of the machine that runs the compiler.
const Target *target_default(void);

// The highest target that this machine can run.
const Target *target_native(void);

// Null where there is no such target.
const Target *target_find(const char *name);

// The targets in order, then null.
const Target *target_at(size_t index);

// The target at that level of the same architecture; null above the highest.
const Target *target_at_level(const Target *target, uint32_t level);

// Whether a program built for `target` holds a copy of its vector code for `candidate`. A Wasm module is
// valid or invalid as a whole, so it holds only its own.
bool target_dispatches_to(const Target *target, const Target *candidate);

// The names of the features that the target needs, in order, then null.
const char *target_feature(const Target *target, size_t index);

const char *architecture_name(Architecture architecture);
