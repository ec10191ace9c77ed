// What LLVM may assume of each function: the memory that it touches, whether it returns, frees or captures.
//
// The facts are read off the finished instructions, callees first, and never off types. So they cover the
// traps, counts and checks that code generation itself adds, and whatever is not understood proves nothing.
#pragma once

#include "llvm/generator.h"

void contracts_derive(Generator *gen);

// States of a declaration what was derived for its definition in another unit.
void contracts_copy(Generator *gen, LLVMValueRef declaration, LLVMValueRef definition);
