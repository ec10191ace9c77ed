// The primitives that take over a buffer or an element where it has one owner, and otherwise copy. None keeps
// a buffer that is far larger than its result.
#pragma once

#include "llvm/data/value.h"

// These take over `slice`.
Value slice_thaw(Generator *gen, const Value *slice, const Layout *array, Home home);
Value slice_append(Generator *gen, const Value *slice, const Value *added, Home home);
Value slice_adopt(Generator *gen, const Value *slice, const Layout *array);

// An owner of an element of the array at `place`. If that is exclusive, `stand_in` is left there.
Value array_take(Generator *gen, Place place, LLVMValueRef index, const Value *stand_in, bool unchecked);
