// Indexing, cutting and filling arrays, slices and fixed arrays.
#pragma once

#include "llvm/data/value.h"

typedef struct {
    Place first;
    LLVMValueRef length;
    LLVMValueRef buffer; // Null for a Fixed.
} Elements;

Elements elements_of(Generator *gen, const Value *sequence);
Elements elements_at(Generator *gen, Place sequence);

Place elements_index(Generator *gen, Elements elements, LLVMValueRef index, bool unchecked);
Elements elements_cut(Generator *gen, Elements elements, LLVMValueRef start, LLVMValueRef end,
                      bool unchecked);

// A copy in the frame of `some` of the registers in the Fixed `whole`. A slice reads ordinary memory.
Elements elements_fetch(Generator *gen, const Layout *whole, Elements some);

// A view of them, of a slice's layout.
Value elements_slice(Generator *gen, Elements elements, const Layout *slice);

// An Array or a Fixed that takes over `count` values.
Value sequence_of_values(Generator *gen, const Layout *layout, const Value *values, uint32_t count,
                         Home home);

// One in which each element is a further owner of `value`.
Value sequence_filled(Generator *gen, const Layout *layout, LLVMValueRef length, const Value *value,
                      Home home);

// These change the exclusive array at `place`.
void array_push(Generator *gen, Place place, const Value *element, Home home);
void array_put(Generator *gen, Place place, const Value *element); // It has room.
void array_append(Generator *gen, Place place, const Value *slice, Home home);
Value array_pop(Generator *gen, Place place, bool unchecked);
void array_swap(Generator *gen, Place place, LLVMValueRef left, LLVMValueRef right, bool unchecked);
