// What calls to C and from C share: a function's signature as C sees it, and values in the form that it
// passes.
#pragma once

#include "llvm/abi/abi.h"

// What holds an allocation, and what is lent, is a pointer.
CSignature crossing_signature(Generator *gen, const Function *function);
LLVMTypeRef crossing_type(Generator *gen, const Function *function, const CSignature *signature);

// Puts the attributes that the convention needs on a function or a call.
void crossing_describe(Generator *gen, LLVMValueRef holder, const CSignature *signature);

// Appends the operands that stand for the value.
void crossing_send(Generator *gen, const Passing *passing, const Value *value, IrValues *operands);

// The reverse, for as many operands as crossing_send makes.
Value crossing_receive(Generator *gen, const Passing *passing, const LLVMValueRef *operands);
uint32_t crossing_operand_count(const Passing *passing);

// A new String, from one of C's.
Value crossing_take_string(Generator *gen, LLVMValueRef string);
