// The one NaN.
//
// Processors and LLVM give a NaN whatever sign and payload suits them, and arithmetic cannot tell. So a NaN
// is replaced by the language's own only where its bits are about to be seen.
#pragma once

#include "llvm/data/value.h"

// The encoding of a float, as an integer of its size.
LLVMValueRef nan_settled_bits(Generator *gen, const Layout *layout, LLVMValueRef real);

// These change the floats that lie in the memory itself, and write only to a NaN that has other bits.
void nan_settle(Generator *gen, Place place);
void nan_settle_elements(Generator *gen, Place first, LLVMValueRef count);

// Stores a value where its bytes can be read.
void nan_store_settled(Generator *gen, Place place, const Value *value);
