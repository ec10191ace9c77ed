// The writes that may copy: those that reach into a buffer or a node which might have another owner.
//
// A variable's outermost buffer is exclusive when it is new, or is an `inout Array` parameter, until a value
// read from the variable is kept or is still in use at a write. Whatever lies deeper is taken to be shared.
//
// An `inout Slice` parameter is exclusive if the caller's slice is. A write to it counts at the call that
// lends a slice which may be shared.
#pragma once

#include "analysis/graph.h"

typedef struct Copies Copies;

// `doomed` is as doomed.h gives it: a write on the way to a trap asks nothing of a caller.
Copies *copies_find(Arena *arena, CoreProgram *program, const CallGraph *graph, bool **doomed);
bool may_copy(const Copies *copies, const Function *function, const Instr *instr);
