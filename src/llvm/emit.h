// Code generation: counted Core to LLVM IR, and from there to machine code.
//
// An object is whole in itself. It holds the parts of the runtime that it uses, as local symbols, and needs
// only libc and libm; a freestanding one needs only `cinch_trap` and C's four `mem` functions. Its global
// symbols are `main`, if the program has one, and each function's `export_symbol`. It is
// position-independent.
//
// Requires: STAGE_COUNTED, and a target that generates code.
// Ensures:  the same program and options give the same bytes.
// Reports:  type-too-large, opaque-value, invalid-asm, freestanding.
#pragma once

#include "core/core.h"

typedef enum {
    EMIT_OBJECT,
    EMIT_ASSEMBLY,
    EMIT_LLVM, // As LLVM receives it: before its optimiser, and without the runtime.
} EmitFormat;

typedef struct {
    EmitFormat format;
    bool optimise;
    bool debug_info;
    bool verify; // Keep a ledger of allocations, and poison what is freed.
    bool freestanding;
    bool shared_library; // It may be linked into one even though it has a `main`.
} EmitOptions;

// False if it reported an error. The bytes of `output` live in the context's arena.
bool emit_program(const CoreProgram *program, EmitOptions options, Text *output);
