// The simplifier: small passes over one function, repeated until none finds anything to do.
//
// A pass that restructures a decision reconciles its weights as core/weight.h describes. None moves an
// instruction, so traps and effects keep their order, and no value lives across a write that it did not
// before.
#pragma once

#include "analysis/definitions.h"
#include "core/build.h"
#include "core/cfg.h"
#include "types/layout.h"

typedef struct {
    CoreProgram *program;
    Layouts *layouts;
    Function *function;
    Arena *arena;   // For what goes into the function.
    Arena *scratch; // Lasts for one pass.
} Simplifier;

// Requires and ensures a compact function: see function_compact.
void simplify(CoreProgram *program, Layouts *layouts, Function *function);

// Each pass requires a compact function, and returns whether it changed it.

// Turns small slots that are never lent, and only written whole, into values and block parameters. Each field
// of a tuple counts as a slot.
bool simplify_slots(const Simplifier *simplifier);

// Skips blocks that only pass control on, joins arms with one target, and joins a block to its only
// predecessor.
bool simplify_jumps(const Simplifier *simplifier);

// Propagates copies and constants, reuses earlier results, takes fields from known constructors, drops
// alternatives that cannot be taken, and merges nested decisions on one value.
bool simplify_values(const Simplifier *simplifier);

// Case-of-case: a jump that hands a known constructor to a decision goes straight to its alternative. It
// leaves block parameters for simplify_dead_code to remove, which may be passed undefined values.
bool simplify_joins(const Simplifier *simplifier);

// Passes the fields of a flat value to a join point, where every jump to it has just built that value.
bool simplify_parameters(const Simplifier *simplifier);

// Removes the instructions and block parameters that no effect, trap or decision needs.
bool simplify_dead_code(const Simplifier *simplifier);

// What the passes share.

// Does the work of simplify_slots for the slots from `first` on, whatever their size. The function need not
// be compact.
void promote_slots_from(const Simplifier *simplifier, VarId first);

// Whether a switch on the instruction's result has a known outcome, and if so the key that it takes.
bool known_key(const Instr *definition, uint64_t *key);

static inline Builder simplifier_builder(const Simplifier *simplifier, BlockId block, Span span) {
    return (Builder){simplifier->program, simplifier->function, block, span};
}
