// A vector that is loaded, blended with another, and stored where it came from.
//
// The back end turns that into a store under a mask, which on AMD's processors takes several times as long.
#pragma once

#include <llvm-c/Core.h>

// After LLVM's optimiser.
void blends_keep_stores(LLVMValueRef function);
