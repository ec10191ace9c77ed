// The passes that LLVM runs, as `opt -passes` spells them.
#pragma once

// It follows LLVM's `default<O2>`, which simplifies a function in full before it inlines it, and again in
// each caller. Core has been simplified already, so here that is done once, after all inlining.
extern const char USUAL_PASSES[];

// For a sprawling function: only those whose time is in proportion to its size.
extern const char LINEAR_PASSES[];

// For an image, once the runtime has joined it: drops what its settings leave unused, such as the text of
// traps that nobody can read. It inlines nothing, since compiled code takes the runtime's memory to be apart.
extern const char PRUNING_PASSES[];
