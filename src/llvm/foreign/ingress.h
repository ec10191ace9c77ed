// Values that come from outside the language: from C, through a raw pointer, or out of a register.
//
// Their bits are frozen, so that LLVM draws no conclusion from uninitialised ones. A Bool, a Char or an
// enumeration in them that is none of its type's values is a trap.
#pragma once

#include "llvm/data/value.h"

Value ingress_scalar(Generator *gen, const Layout *layout, LLVMValueRef scalar);
Value ingress_load(Generator *gen, Place place);

// These check memory where it is.
void ingress_check(Generator *gen, Place place);
void ingress_check_elements(Generator *gen, Place first, LLVMValueRef count);

// Whether the integer stands for a constructor of the enumeration.
LLVMValueRef ingress_is_constructor(Generator *gen, const Layout *layout, LLVMValueRef bits);
