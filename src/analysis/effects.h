// What an instruction may do besides giving its result. Every pass that moves, repeats, removes or forbids an
// instruction asks here. What is unknown has every effect.
//
// For the statics that it reaches see statics.h, and for what becomes of its arguments, escape.h.
#pragma once

#include "analysis/calls.h"

typedef enum {
    EFFECT_TRAPS = 1 << 0,
    EFFECT_DIVERGES = 1 << 1, // It may run for ever.
    EFFECT_ALLOCATES = 1 << 2,
    EFFECT_READS = 1 << 3,  // A place.
    EFFECT_WRITES = 1 << 4, // A place.
    EFFECT_ACTS = 1 << 5,   // It is ordered with input and output.
    EFFECT_EXITS = 1 << 6,  // It may end the program without a trap.
    EFFECT_DROPS = 1 << 7,  // A `release` may run.
    EFFECT_RUNS_C = 1 << 8,
    EFFECT_MANAGES = 1 << 9, // It changes a count, or starts or ends an arena, a loan or an ownership.
    EFFECT_ALL = (1 << 10) - 1,
} Effect;

typedef uint32_t EffectSet;

// A callee is unknown here.
EffectSet instr_effects(const Function *function, const Instr *instr);

// The same, but for what the functions that it runs may do.
EffectSet instr_own_effects(const Function *function, const Instr *instr);

static inline bool instr_has_only(const Function *function, const Instr *instr, EffectSet allowed) {
    return !(instr_effects(function, instr) & ~allowed);
}

// Whether it is declared never to return.
bool instr_never_returns(const Instr *instr);

// By node of the run graph: the effects of all that it may run.
//
// Requires: ground types, with each Drop a call.
const EffectSet *effects_summarise(Arena *arena, const CoreProgram *program, CallSites *sites);
