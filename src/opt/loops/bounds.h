// Interval arithmetic that runs with the program: code before a loop which finds the least and the most that
// a variable will be in any round, and goes elsewhere if a step on the way could overflow.
//
// The same walk runs first as a rehearsal, with modest numbers in place of the program's. That writes no
// code, and tells which variables have a range that is likely to fit their types.
#pragma once

#include "opt/loops/counted.h"

// An Int: a variable, or else a constant.
typedef struct {
    VarId var;
    Whole value;
} Bound;

typedef struct {
    Bound least, most;
    bool is_loose; // It rests on data, so the variable may never come near either end.
} Range;

typedef struct Bounds {
    CountedLoop *loop;
    const Interval *intervals; // By variable: what is known of it at compile time.
    Builder *builder;          // Null in a rehearsal.
    BlockId fail;
    const struct Bounds *rehearsal;
    Range counter;
    Bound further_rounds; // After the first.
    // Whether a variable is an element whose range a pass over the data can find. May be null.
    bool (*may_scan)(CountedLoop *loop, VarId var);
    VarList scans; // Of a rehearsal: those that it took. A real walk must be given their ranges.
    Map ranges, derived;
    bool has_failed;
} Bounds;

Bounds bounds_rehearse(CountedLoop *loop, const Interval *intervals, Whole rounds);

// Null if it has none. An invariant must have its name in the copy, and so must the header's parameters.
const Range *bounds_of(Bounds *bounds, VarId var);

void bounds_give(Bounds *bounds, VarId var, Range range);

// The range of an integer instruction's exact result, having shown that its type holds it; or null.
const Range *bounds_of_result(Bounds *bounds, const Instr *instr);

static inline Bound bound_constant(Whole value) {
    return (Bound){.value = value};
}

// Of a variable of the function as it is now, of any integer type.
Bound bound_of_value(Bounds *bounds, VarId value);

VarId bound_var(Bounds *bounds, Bound bound);

// PRIM_ADD, PRIM_SUBTRACT or PRIM_MULTIPLY; or PRIM_DIVIDE by a positive number.
Bound bound_compute(Bounds *bounds, Primitive primitive, Bound left, Bound right);

Bound bound_least(Bounds *bounds, Bound left, Bound right);

void bounds_fail_if(Bounds *bounds, VarId condition);

// Goes to `fail` unless `low <= high`.
void bounds_require(Bounds *bounds, Bound low, Bound high);

// The same, where failing is nothing unusual. Not for a rehearsal.
void bounds_prefer(Bounds *bounds, Bound low, Bound high);
