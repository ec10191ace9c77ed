// Calls into replaceable modules, and the tables of runtime/replace.h.
//
// Such a call goes through one pointer. Its convention is the same at every -O: the arguments are their
// parts, and are borrowed; a result of one part comes back in a register, and any other through a first
// parameter.
#pragma once

#include "llvm/data/value.h"

// Of a FUNCTION_FOREIGN that stands for a replaceable function.
Value boundary_call(Generator *gen, const Function *callee, const Value *args);

// In a version of a module, a static lies wherever the version before it left it.
LLVMValueRef boundary_state_address(Generator *gen, const Function *variable);

// Does nothing unless the program has replaceable modules, or is one.
void boundary_write_table(Generator *gen);
