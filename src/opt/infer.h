// Inference of weights, for the decisions that have none. It never touches one that has.
//
// An alternative is rare if every path from it traps, never returns or calls a #[cold] function. Among the
// others, one that can lead to a recursive call is more frequent than one that cannot.
#pragma once

#include "analysis/graph.h"

// `function` is compact. `never_returns` is indexed by Function.id: the callees' entries are read, and the
// function's own is set.
void infer_weights(const CallGraph *graph, bool *never_returns, Function *function);

// By block: whether a call within the function's recursive group can be reached from it.
bool *find_recurring(Arena *scratch, const CallGraph *graph, const Function *function);
