// The embedded runtime. It is bitcode that was optimised when the compiler was built, so it joins a module
// after the optimiser has run, and only what the module reaches of it is read. An executable for Linux takes
// it as a ready object instead, and leaves that choice to the linker.
#pragma once

#include "llvm/generator.h"

// The type of one of its functions; null where the target's runtime has no such one.
LLVMTypeRef runtime_signature(Generator *gen, const char *name);

// Defines what the module declares of the runtime.
void runtime_link(const Generator *gen);

// Makes the module of `runtime` declare all that `unit` does.
void runtime_gather(Generator *runtime, const Generator *unit);
