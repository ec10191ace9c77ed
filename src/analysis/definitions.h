// Where each variable of a function is defined.
#pragma once

#include "core/core.h"

// By VarId; null for a parameter of the function or of a block. A snapshot, which editing a block outdates.
const Instr **definitions_find(Arena *arena, const Function *function);

// The same, with the block of each.
typedef struct {
    const Instr **instr;
    BlockId *block; // The entry, for a parameter of the function.
} Definitions;

Definitions definitions_locate(Arena *arena, const Function *function);

// The block whose parameter it is; or 0, since the entry has none.
static inline BlockId definitions_join(const Definitions *definitions, VarId var) {
    return definitions->instr[var] ? 0 : definitions->block[var];
}

// The variable that this one is a copy or a share of, or itself.
VarId definitions_original(const Definitions *definitions, VarId var);

// The value of an instruction, where the compiler knows it; otherwise null. `definition` may be null.
const Constant *known_constant(const Instr *definition);

// Whether two variables are sure to hold one value, being computed alike from the same values.
bool definitions_agree(const Definitions *definitions, VarId left, VarId right);

// Whether two slots are one. Each mention of a static has a variable of its own.
bool slots_agree(const Definitions *definitions, VarId left, VarId right);

// Whether the place `inner` is sure to be `outer`, or to lie within it.
bool place_holds(const Definitions *definitions, const Operand *outer, const Operand *inner);
