// The buffers of arrays, slices and strings, laid out as runtime/object.h says.
#pragma once

#include "llvm/data/value.h"

// Of an array, a slice, a string or a Fixed.
const Layout *element_layout(Generator *gen, const Layout *sequence);

// The buffer that owns the elements of an array or a slice.
LLVMValueRef buffer_of(const Value *sequence);

Address buffer_count(Generator *gen, LLVMValueRef buffer);
LLVMValueRef buffer_capacity(Generator *gen, LLVMValueRef buffer);
LLVMValueRef buffer_block(Generator *gen, LLVMValueRef buffer); // Where its allocation starts.

// How many elements the buffer must release. It is not kept for elements that need no releasing.
LLVMValueRef buffer_length(Generator *gen, LLVMValueRef buffer);
void buffer_set_length(Generator *gen, const Layout *element, LLVMValueRef buffer, LLVMValueRef length);

// The first of the elements at `data`.
Place buffer_elements(Generator *gen, const Layout *element, LLVMValueRef data);

// An array or a slice with one owner, whose elements are yet to be written. On the stack, the length is
// constant.
Value buffer_new(Generator *gen, const Layout *sequence, LLVMValueRef length, Home home);

// A buffer in the frame with one owner and no elements.
LLVMValueRef buffer_stand_in(Generator *gen);

// Gives up the memory of a buffer with one owner, wherever it is.
void buffer_free(Generator *gen, const Layout *element, LLVMValueRef buffer);

// Moves the `length` elements of an exclusive buffer to one with room for `more`, and returns that.
LLVMValueRef buffer_grow(Generator *gen, const Layout *element, LLVMValueRef buffer, LLVMValueRef length,
                         LLVMValueRef more, Home home);

// How many more elements the array's buffer can take.
LLVMValueRef buffer_room(Generator *gen, const Value *array);

// Makes room for `more` elements in the exclusive array at `place`, and returns that array.
Value buffer_reserve(Generator *gen, Place place, LLVMValueRef more, Home home);
