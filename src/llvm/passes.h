// The passes that LLVM runs, as `opt -passes` spells them.
#pragma once

// It follows LLVM's `default<O2>`, which simplifies a function in full before it inlines it, and again in
// each caller. Core has been simplified already, so here that is done once, after all inlining.
extern const char USUAL_PASSES[];

// For a sprawling function: only those whose time is in proportion to its size.
extern const char LINEAR_PASSES[];
