// From a finished module to machine code: LLVM's optimiser, then the runtime, then its code generator.
#pragma once

#include "llvm/generator.h"

#include <llvm-c/TargetMachine.h>

// Also gives the module the machine's triple and data layout.
LLVMTargetMachineRef machine_create(const Generator *gen);

// False if it reported an error.
bool machine_compile(Generator *gen, LLVMTargetMachineRef machine, Text *output);
