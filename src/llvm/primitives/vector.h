// Vectors, and the detection that guards them.
//
// A mask is kept as a vector of integers that are 0 or -1, so that it can be stored and passed like any
// other. LLVM's optimiser turns it back into predicates.
#pragma once

#include "llvm/data/value.h"

LLVMTypeRef vector_type(Generator *gen, const Layout *layout);

// Any primitive for which primitive_is_vector holds.
Value vector_emit(Generator *gen, const Instr *instr, Place place, const Value *args, const Layout *result);

// Adds what runs before `main`, if the program needs it: the check of the machine, and the detection.
void vector_add_admission(Generator *gen);
