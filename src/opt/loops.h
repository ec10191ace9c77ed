// Loop versioning: makes a counted loop's checks once, before it, and runs a copy without them.
//
// The original loop stays, and always runs last. It takes over at the start of a round wherever the copy
// cannot go on: if a test before it fails, at a way out, and at the end. So a trap keeps its place, and all
// that was written before it.
//
// A copy that LLVM should be able to vectorise becomes a kernel: a function of its own, compiled for each
// target that the program may find.
//
// Requires: STAGE_FIRST_ORDER, with all inlining done.
#pragma once

#include "core/core.h"

// With `dispatches`, the program can ask the machine which target it has.
void optimise_loops(CoreProgram *program, bool dispatches);
