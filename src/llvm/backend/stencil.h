// The stencil of a finished function, which is its machine shape: all that it does, with holes for the
// constants that could as well be loaded from memory.
#pragma once

#include "llvm/generator.h"

typedef struct {
    LLVMValueRef instr;
    unsigned operand;
} Hole;

typedef struct {
    LLVMValueRef function;
    // Equal for two functions of one shape, whose instructions and holes then correspond.
    Vec(uint64_t) words;
    IrValues instrs;
    Vec(Hole) holes;
} Stencil;

Stencil stencil_of(Arena *arena, LLVMValueRef function);
