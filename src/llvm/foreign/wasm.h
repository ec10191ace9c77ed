// What Wasm needs beyond the other targets.
//
// Variables whose address is taken lie on a stack in linear memory, which has no guard page. So each function
// that uses it checks the stack pointer, and leaves a reserve for the frames of the runtime and of libc.
#pragma once

#include "llvm/generator.h"

static inline bool is_wasm(const Generator *gen) {
    return gen->program->target->architecture == ARCH_WASM32;
}

// Adds the export through which the loader reports that the engine's own stack is full.
void wasm_declare_overflow(Generator *gen);

// Readies an optimised function for the back end.
void wasm_prepare_function(Generator *gen, LLVMValueRef function);
