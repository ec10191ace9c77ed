// The primitives of core/primitive.def.
#pragma once

#include "llvm/data/value.h"

// A primitive's only inout argument is its first, which is then `place`.
Value primitive_emit(Generator *gen, const Instr *instr, Place place, const Value *args,
                     const Layout *result);
