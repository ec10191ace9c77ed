// Top-level values, statics and registers.
#pragma once

#include "llvm/data/value.h"

// A view of a FUNCTION_CONSTANT. One that the compiler has not computed is computed by each thread that uses
// it, since counts belong to one thread.
Value global_value(Generator *gen, const Function *constant);

// The same for a shared body, whose table can hold a function but not the address of a thread's variable.
Value global_value_by_call(Generator *gen, const Function *constant);

// Of a FUNCTION_STATIC or a FUNCTION_REGISTER.
Place global_place(Generator *gen, const Function *variable);

// A procedure that releases what a static holds, and gives it its first value again. Null if it can hold no
// allocation.
LLVMValueRef global_reset(Generator *gen, const Function *variable);

// Puts each static and constant of this unit that names a section there.
void globals_place(Generator *gen);
