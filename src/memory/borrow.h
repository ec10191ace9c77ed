// Borrow inference: chooses the parameters that a callee takes over.
//
// A parameter is borrowed unless owning it saves something: the callee keeps it, or can rebuild it or a part
// of it in place. One that a tail call within a recursive group passes an owned value is owned too, since
// nothing can be released after that call. Both facts spread over one graph of the whole program's variables.
//
// Ensures: Var.owned is set on parameters.
#pragma once

#include "analysis/graph.h"
#include "types/layout.h"

typedef struct Borrows Borrows;

// Keeping one of the `environments` of environments.h is no reason to own it.
Borrows *infer_borrows(Arena *arena, CoreProgram *program, Layouts *layouts, const CallGraph *graph,
                       const Map *environments);

// Whether a node or a buffer directly in the argument may have a further owner when the call returns.
bool borrows_may_keep(const Borrows *borrows, const Function *callee, uint32_t param);

// Whether what the variable holds can be changed in place if it has one owner.
bool borrows_is_rebuilt(const Borrows *borrows, const Function *function, VarId var);
