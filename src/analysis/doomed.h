// The code that runs only on the way to a trap.
#pragma once

#include "analysis/graph.h"

// By Function.id and BlockId: whether every path from the block soon ends in a trap.
bool **doomed_blocks(Arena *arena, const CoreProgram *program, const CallGraph *graph);
