// Records of bit-fields. One is a single integer, and its fields are parts of that.
#pragma once

#include "llvm/data/value.h"

// The field, at the width of its own type. Nothing checks that an enumeration has such a constructor.
Value bits_field(Generator *gen, const Value *record, uint32_t index);

// The record with that field replaced, by a value that fits.
Value bits_with(Generator *gen, const Value *record, uint32_t index, const Value *value);

// Traps unless the field, which a device or C has written, holds a value of its type.
void bits_check(Generator *gen, const Value *record, uint32_t index);

// The word of a constant record.
uint64_t bits_of_constant(Generator *gen, const Constant *record);
