// Three ways to bound the depth of calls: they are tail calls, an argument falls, or the ladder of them ends.
#pragma once

#include "analysis/ranges.h"
#include "safety/judge.h"

// tail.c

// Whether the function, or one that it reaches, recurses other than by tail calls.
const Violation *growing_recursion(Calls *calls, const Function *function);

bool group_grows(Calls *calls, const Function *member);

// measure.c

typedef enum {
    SCOPE_RECURSION, // The calls within a group, and those into the definition's own recursive functions.
    SCOPE_STACK,     // All calls.
} Scope;

typedef struct {
    uint32_t param;
    bool is_length; // It is the parameter's length that must fall, and not just its size.
} Measure;

// Null if the measure falls toward a base case in every cycle of calls. Marks the groups that it has
// followed.
const Violation *find_rise(Calls *calls, const Function *function, Measure measure, Scope scope,
                           Map *followed);

// ladder.c

enum { LADDER_MAX_FRAMES = 10000 };

typedef struct {
    uint64_t frames;
    const Violation *deepest; // The chain that is that long; null for one frame.
    bool is_bounded;
} Depth;

// Follows the calls, with the ranges of their arguments, to a depth of at most LADDER_MAX_FRAMES in a
// recursion.
Depth ladder_depth(Calls *calls, const Function *function, Scope scope);
