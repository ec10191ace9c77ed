// The inliner: which calls give way to their callee's body.
//
// Callees are finished before their callers, so what is inlined has been simplified, and its size is known.
// LLVM inlines again later; the point of doing it here is to let decisions, weights and the reuse of nodes
// work across the call.
#pragma once

#include "analysis/graph.h"
#include "types/layout.h"

// One for each call, primitive, allocation, access to memory, and alternative after the first.
uint32_t function_size(const Function *function);

typedef struct Inliner Inliner;

// With `only_required`, it inlines nothing but what is marked `#[inline(always)]`.
Inliner *inliner_create(Arena *arena, CoreProgram *program, Layouts *layouts, const CallGraph *graph,
                        bool only_required);

// Inlines finished functions into `caller`. Requires and ensures that it is compact.
void inliner_expand(Inliner *inliner, Function *caller);

// Inlines the small functions that its loops call, which may have come there by inlining. Returns whether it
// found any.
bool inliner_expand_loops(Inliner *inliner, Function *caller);

// Notes that the function has its last form, and may be inlined from now on.
void inliner_finish(Inliner *inliner, const Function *function);

// Reports the first remaining call of each `#[inline(always)]` function that the user wrote.
void inliner_report(CoreProgram *program);
