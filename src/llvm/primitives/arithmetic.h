// The primitives on numbers and characters.
#pragma once

#include "llvm/data/value.h"

// The one part of the result, which has the layout `result`.
LLVMValueRef arithmetic_emit(Generator *gen, const Instr *instr, const Value *args, const Layout *result);

// Whether an i32 is a Unicode scalar value.
LLVMValueRef arithmetic_is_char(Generator *gen, LLVMValueRef code);
