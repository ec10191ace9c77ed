// Static data: constants, and the nodes and buffers that they point to, all immortal.
#pragma once

#include "llvm/data/value.h"

Value static_value(Generator *gen, const Constant *constant);

// The bytes of the constant, to start a variable with.
LLVMValueRef static_image(Generator *gen, const Constant *constant);

// A constructor without fields, of a boxed type.
LLVMValueRef static_nullary(Generator *gen, const Layout *layout, uint32_t tag);

// An immortal buffer with no room. It is every empty array's, and owns the elements that have no other owner.
LLVMValueRef static_buffer(Generator *gen);

// The variable that holds the constant, or its node or its elements.
LLVMValueRef static_storage(Generator *gen, const Constant *constant);
