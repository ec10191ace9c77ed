// The ways into a program: `main`, exported functions and callbacks. Each is a small C function that calls
// the Cinch one, and into which LLVM may inline it.
#pragma once

#include "llvm/ir.h"

// Comes before any other C symbol is declared, so that an import of an exported name finds it.
void exports_declare(Generator *gen);

// Where C can call the function.
LLVMValueRef export_address(Generator *gen, const Function *function);
