// Shared generic bodies: one body for each machine shape of the functions that are marked `is_shared`.
//
// Two functions have one shape when their instructions are the same but for the functions, data and numbers
// that they name. Those go into a table for each, which the shared body takes as a last argument. The
// function itself is left as a stub that passes its table. Since the instructions are compared, and not the
// types, sharing cannot change what a function does.
#pragma once

#include "llvm/generator.h"

// Among the functions of one unit.
void share_bodies(Generator *gen);

// What the symbols of a definition's shared bodies start with.
const char *share_stem(Arena *arena, const Definition *definition);

// The symbol of a function that is marked `is_shared`, which is no clone's name.
const char *share_stub_name(Arena *arena, const Function *function);
