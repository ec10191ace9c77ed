// The canonical ABI of the component model, for wasm32: a world's exports, and calls of its imports.
//
// Every value is copied as it crosses, through scratch memory that the runtime frees all at once.
//
// Reports: canonical-abi-native, missing-world.
#pragma once

#include "llvm/data/value.h"

// Whether the function is reached through the world, rather than from C.
bool canonical_exports(const Generator *gen, const Function *function);

// Adds the entries that belong to the generator's unit.
void canonical_declare(Generator *gen);

// Calls a `foreign import wit`.
Value canonical_call(Generator *gen, const Function *callee, const Value *args);
