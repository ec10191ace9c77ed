// The key under which a unit's machine code is cached.
//
// It is a digest of the finished module, which holds every fact about the rest of the program that the unit
// uses, and of the few settings that machine.c reads afterwards. Units with one key compile to the same
// bytes.
#pragma once

#include "llvm/generator.h"

// Requires: the unit is written, and not yet optimised. It touches no other unit.
const char *unit_key(const Generator *gen);
