// Threads and tasks: the calls that start them, and atomic numbers.
//
// The arguments go to the runtime in a packet, with a function that unpacks it and makes the real call.
#pragma once

#include "llvm/data/value.h"

Value launch_call(Generator *gen, const Function *callee, const Value *args);
void launch_begin_threads(Generator *gen);

// `args` are the operands after the cell.
Value launch_atomic(Generator *gen, Primitive primitive, Place number, const Value *args,
                    const Layout *result);
