// Which instruction defines each variable.
#pragma once

#include "core/core.h"

// By VarId; null for a parameter of the function or of a block. A snapshot, which editing a block outdates.
const Instr **definitions_find(Arena *arena, const Function *function);
