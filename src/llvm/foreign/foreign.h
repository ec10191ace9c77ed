// Calls of C functions, and of naked ones.
//
// What an argument that holds an allocation becomes depends on its contract. `borrow` lends the memory for
// the call. `consume` gives C a copy from malloc. `retain`, like no contract at all, keeps the memory alive
// for ever.
#pragma once

#include "llvm/data/value.h"

// An inout argument is its address.
Value foreign_call(Generator *gen, const Function *callee, const Value *args);

// Of a FUNCTION_FOREIGN.
LLVMValueRef foreign_address(Generator *gen, const Function *import);
