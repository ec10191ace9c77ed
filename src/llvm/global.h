// Top-level values, statics and registers.
#pragma once

#include "llvm/value.h"

// A view of a FUNCTION_CONSTANT. One that the compiler has not computed is computed by each thread that uses
// it, since counts belong to one thread.
Value global_value(Generator *gen, const Function *constant);

// Of a FUNCTION_STATIC or a FUNCTION_REGISTER.
Place global_place(Generator *gen, const Function *variable);
