// Debug information, in DWARF. Without -g, these only keep the generator's place.
#pragma once

#include "llvm/data/value.h"

void debug_begin(Generator *gen);
void debug_end(Generator *gen);

// The function being written is `function`, or an entry to it.
void debug_begin_function(Generator *gen, const Function *function);

// What is written next comes from `span`, unless that is nowhere.
void debug_move_to(Generator *gen, Span span);

// The same. What binds a pattern's names has no line, so that a breakpoint on that line finds them set.
void debug_move_to_instr(Generator *gen, const Function *function, const Instr *instr);

// What is written next has no line, until the next move. A breakpoint on the function stops after it.
void debug_enter_prologue(const Generator *gen);

static inline bool debug_is_named(const Var *var) {
    return var->name || var->names;
}

// Only with -g. The variable has a name, and its value is in `place` from here on.
void debug_variable(Generator *gen, const Function *function, VarId id, Place place);
