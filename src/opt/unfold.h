// Unfolding: a list that is only taken apart, once and in order, is never made.
//
// A producer is a function of the library with this shape, and the library promises that its step neither
// traps nor allocates, so that no program can tell when a step is taken:
//
//     produce state = case step state of { Nothing -> []; Just (x, rest) -> x : produce rest }
//
// Each variable that holds the list or a tail of it holds the result of `step` instead, and taking a tail
// takes the next step. That serves a `for`, a pattern, and a pipeline or a fold that has been inlined. A
// function that is given the list, and only takes it apart in the same way, is cloned to take the steps
// itself.
//
// Requires: STAGE_FIRST_ORDER.
#pragma once

#include "analysis/graph.h"
#include "types/layout.h"

// By Function.id: the step of each producer, and null for any other function. Ask before anything is inlined.
Function **unfold_find_steps(Arena *arena, const CoreProgram *program);

// Whether it changed the function, which must be compact.
bool unfold_fuse(CoreProgram *program, Function *const *steps, Function *function);

// For the lists that are left once all inlining is done. It adds functions, which `graph` and `steps` lack.
void unfold_fuse_across_calls(CoreProgram *program, Layouts *layouts, const CallGraph *graph,
                              Function *const *steps);
