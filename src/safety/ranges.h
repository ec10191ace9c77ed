// The ranges of integers and of constructors' tags at each call that a function can reach, given those of its
// parameters. They come from literals, arithmetic and the tests on the way. A loop forgets what it changes.
#pragma once

#include "core/cfg.h"

typedef _BitInt(128) Bound;

// Both ends belong to it.
typedef struct {
    Bound low, high;
} Range;

typedef struct {
    const Function *function;
    Cfg cfg;
    const Instr **definitions; // By variable; null for a parameter.
    BlockId *joins;            // By variable: the block that it is a parameter of, or 0.
} Shape;

Shape *shape_of_function(Arena *arena, const Function *function);
Range type_range(const Type *type);

// The variable that this one is a copy of, or itself.
VarId original_of(const Shape *shape, VarId var);

// `ranges` is indexed by original variable. Returns whether the walk should go on.
typedef bool CallVisitor(void *user, const Block *block, const Instr *instr, const Range *ranges);

// Visits each instruction that names a function. `params` may be null. Returns false if it was stopped.
bool ranges_walk(const Shape *shape, const Range *params, CallVisitor *visit, void *user);
