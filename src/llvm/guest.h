// What code needs where C calls it: in a library, which installs no signal handler, or in a callback.
#pragma once

#include "llvm/generator.h"

// Whether this is a library for Linux, in a process that another program owns.
bool is_guest(const Generator *gen);

// As C enters the function, and before it returns there. The second takes what the first gave.
LLVMValueRef guest_enter(Generator *gen, const Function *function);
void guest_leave(Generator *gen, const Function *function, LLVMValueRef suspended);

// A library's recursive functions check the stack themselves. The checks go into optimised code, so that they
// hinder nothing.
void guest_mark_recursion(Generator *gen, const Function *function, LLVMValueRef routine);
void guest_check_stack(Generator *gen, LLVMValueRef function);
