// Code for the primitives that move and combine lanes.
//
// Most are written in LLVM's own operations, which serve fixed and scalable vectors alike. A lookup in a
// table and the sums of bytes use each architecture's instruction, which LLVM would not find.
#pragma once

#include "llvm/primitives/vector.h"

// The scalar in as many lanes as the vector type `shape` has.
LLVMValueRef vector_splat(Generator *gen, LLVMTypeRef shape, LLVMValueRef scalar);

// Any primitive for which primitive_mixes_lanes holds.
LLVMValueRef vector_mix(Generator *gen, const Instr *instr, const Value *args, const Layout *result);
