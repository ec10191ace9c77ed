// From finished modules to machine code: LLVM's optimiser, then the runtime, then its code generator.
#pragma once

#include "llvm/generator.h"

// Sets the generator's machine, and its module's triple and data layout.
void machine_create(Generator *gen);

// Sets the `code` of each, working on all cores. False if it reported an error.
bool machine_compile(GeneratorList units);

// Frees what LLVM holds for the unit, unless that has been done.
void machine_release(Generator *gen);
