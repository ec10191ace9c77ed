// What range a number has: that of its type, of a constant, or of a primitive's result given its operands'.
//
// ranges_walk carries these through a function, from the ranges of its parameters to each call that it can
// reach. opt/relations.h carries them too, and adds what it knows of one number against another.
#pragma once

#include "analysis/definitions.h"
#include "core/cfg.h"

typedef __int128 Whole;

// Both ends belong to it. It is empty if they cross.
typedef struct {
    Whole least, most;
} Interval;

// A product that would pass this stops there.
static const Whole MAX_PRODUCT = (Whole)1 << 100;

Whole whole_floor_divide(Whole dividend, Whole divisor); // The divisor is positive.
Interval interval_hull(Interval left, Interval right);

// What lies in both. Only code that never runs has nothing there, and for it this gives `left`.
Interval interval_meet(Interval left, Interval right);

// The values of an integer type or Char, or the tags of a type's constructors.
Interval range_of_type(const Type *type);

// The number that a constant's bits, or the key of an arm, stand for.
Whole range_key(const Type *type, uint64_t bits);

// What a sum, a difference, a product, a negation, a conversion or a shift to the left would be if nothing
// overflowed. A shift is given the range_of_powers of its count.
Interval range_exact(Primitive primitive, Interval left, Interval right);

// Two to the power of each count by which a value of the type can be shifted.
Interval range_of_powers(const Type *type, Interval counts);

// The result of a primitive that has not trapped, whose operands are integers or Chars. Where it has only
// one, that is both `left` and `right`.
Interval range_of_result(const Function *function, const Instr *instr, Interval left, Interval right);

// What a walk needs of a function, whatever its arguments.
typedef struct {
    const Function *function;
    Cfg cfg;
    Definitions definitions;
} RangeGraph;

RangeGraph *range_graph_create(Arena *arena, const Function *function);

// `ranges` is indexed by original variable. Returns whether the walk should go on.
typedef bool CallVisitor(void *user, const Block *block, const Instr *instr, const Interval *ranges);

// Visits each instruction that names a function, unless the tests on the way rule it out. A loop forgets what
// it changes. `params` may be null. Returns false if it was stopped.
bool ranges_walk(const RangeGraph *graph, const Interval *params, CallVisitor *visit, void *user);
