// What is known of one function's integers and lengths, and a search that proves inequalities from it.
//
// Each variable has an interval and a linear form. Facts are inequalities between forms, which hold wherever
// the point that established them dominates. The search eliminates one atom at a time, as Fourier and Motzkin
// did, and passes a loop's parameters by induction. It is incomplete, and limited in steps, so its answers
// repeat.
#pragma once

#include "core/cfg.h"
#include "opt/linear.h"

// Just before the instruction that defines `var`. In a compact function, variables are numbered in order.
typedef struct {
    BlockId block;
    VarId var;
} ProgramPoint;

enum : VarId { BLOCK_START = 0, BLOCK_END = UINT32_MAX };

typedef struct {
    Linear form; // At least 0; or, with `unequal`, anything but 0.
    bool unequal;
    ProgramPoint since;
    uint32_t in_use; // The search's own.
} Fact;

typedef Vec(Fact *) FactList;

// A variable's atom is its VarId. The atoms past the variables stand for places: see analysis/steady.h.
typedef struct {
    Arena *arena;
    const Function *function;
    Cfg cfg;
    Definitions definitions;
    uint64_t steps_left; // For all searches in the function.
    // By atom:
    Interval *intervals;
    Linear *forms;
    VarId *born;       // The variable with which it comes to exist.
    FactList *bounds;  // What its definition says of it.
    FactList *learned; // The other facts that mention it.
} Facts;

// Each atom starts as its own form, with an empty interval for the caller to set. `function` is compact.
Facts facts_create(Arena *arena, const Function *function, Definitions definitions, uint32_t atom_count);

// `form >= 0` wherever `atom` exists.
void facts_bound(Facts *facts, Atom atom, Linear form);

// `form >= 0`, or `form /= 0`, after `since`.
void facts_learn(Facts *facts, ProgramPoint since, Linear form, bool unequal);

// The variable's interval, narrowed by each fact that speaks of it directly.
Interval facts_interval(const Facts *facts, Atom atom, ProgramPoint point);

// Whether `goal >= 0` is shown to hold whenever control reaches `point`.
bool facts_prove(Facts *facts, Linear goal, ProgramPoint point);
