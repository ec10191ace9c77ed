// Liveness: where each variable that holds allocations is needed for the last time.
//
// A slot is live while what it now holds is needed, so writing it whole starts a new life. An inout parameter
// is needed by the caller, and a slot that is on loan by the borrower. A raw pointer keeps alive its base,
// the variable that it points into.
//
// Each variable is followed back from its uses, so the cost is the total length of all lives.
//
// Requires: every block is reachable, and each arm has a block of its own.
#pragma once

#include "memory/uses.h"

typedef struct {
    VarList entry;   // Live at its start, those of its parameters included.
    VarList lost;    // Live up to the switch before it but not here; in the entry block, unused parameters.
    VarList *deaths; // For each instruction, then the terminator: what it names that is dead after it.
} BlockLives;

// The facts about one function's body that the passes share. A snapshot.
typedef struct {
    const CoreProgram *program;
    Layouts *layouts;
    Function *function;
    Cfg cfg;
    Definitions definitions;
    bool *counted;
    VarId *base;        // By VarId: the variable that a use of this one keeps alive, if any.
    VarList *lenders;   // By BlockId: the slots that are on loan at its end.
    BlockLives *blocks; // By BlockId.
} Lives;

Lives lives_build(Arena *arena, const CoreProgram *program, Layouts *layouts, Function *function);

// The variables that are live at one point, for a pass that walks forward through a block.
typedef struct {
    uint32_t *stamps;
    uint32_t stamp;
} LiveSet;

LiveSet live_set_create(Arena *arena, const Function *function);

// Moves to the start of `block`.
void live_set_enter(LiveSet *set, const BlockLives *block);

// Moves past the instruction at `index`.
void live_set_step(LiveSet *set, const BlockLives *block, const Instr *instr, uint32_t index);

static inline bool live_set_has(const LiveSet *set, VarId var) {
    return set->stamps[var] == set->stamp;
}

static inline void live_set_add(LiveSet *set, VarId var) {
    set->stamps[var] = set->stamp;
}

static inline void live_set_remove(LiveSet *set, VarId var) {
    set->stamps[var] = 0;
}
