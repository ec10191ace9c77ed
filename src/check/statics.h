// Which parts of statics a place may be, and which calls may change those without naming them.
//
// Requires: STAGE_SPECIALISED, with each Drop a call and closures specialised.
#pragma once

#include "analysis/escape.h"

typedef struct Statics Statics;

// A part of a static. Its steps tell no element from another.
typedef struct {
    const Function *variable;
    Operand place;
} StaticPart;

typedef Vec(StaticPart) StaticPartList;

// A snapshot.
Statics *statics_find(Arena *arena, CoreProgram *program, Traits *traits, Escapes *escapes);

// The static that a slot stands for, or null.
const Function *static_named(const Statics *statics, const Function *function, VarId slot);

// What a place may be a part of. A parameter is followed only to statics that hold no allocation, since no
// other is lent to code that can change it.
StaticPartList static_parts(const Statics *statics, const Function *function, const Operand *place);

// The functions that write to, or lend, what holds the part; and, if `or_within`, what lies in it.
FunctionList static_writers(const Statics *statics, StaticPart part, bool or_within);

// Whether operand `index` is a place that the instruction writes to or lends.
bool changes_place(const Function *function, const Instr *instr, uint32_t index);

// How many of their first steps two places have in common, if all elements are taken to be one.
uint32_t common_steps(const Operand *left, const Operand *right);
