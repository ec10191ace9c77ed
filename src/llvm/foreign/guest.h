// What code needs where it shares a process with C: in a library, which installs no signal handler, in a
// callback, or beside foreign calls.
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

// A call of C that the program did not write, such as of libm, must leave `errno` as a foreign call set it.
// The optimiser may move such a call, so it is wrapped afterwards.
void guest_mark_unseen_call(Generator *gen, LLVMValueRef call);
void guest_keep_errno(Generator *gen, LLVMValueRef function);
