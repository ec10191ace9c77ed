// Counts: retaining, releasing and unsharing values, by helpers that types of one layout share.
//
// Freeing follows a node's last link to its own type in a loop, and other links by recursion. Past a small
// depth the runtime postpones the rest, so a value of any depth is freed in constant stack.
#pragma once

#include "llvm/data/value.h"

// Of a node that has one, or of the buffer of an array or a slice.
Address count_address(Generator *gen, const Value *value);

void count_retain(Generator *gen, const Value *value);
void count_release(Generator *gen, const Value *value);
void count_retain_elements(Generator *gen, Place first, LLVMValueRef count);
void count_release_elements(Generator *gen, Place first, LLVMValueRef count);

LLVMValueRef count_is_unique(Generator *gen, const Value *node);
void count_decrement(Generator *gen, const Value *node);

// A new array or slice, of the layout `sequence`, that has the same elements.
Value count_copy_elements(Generator *gen, const Layout *sequence, LLVMValueRef data, LLVMValueRef length,
                          Home home);

// Whether a write to the array, slice or node would copy it.
LLVMValueRef count_is_shared(Generator *gen, const Value *value);
void count_unshare(Generator *gen, Place place);
