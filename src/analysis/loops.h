// The natural loops of a function, and how they nest. A loop is named by its header.
#pragma once

#include "core/cfg.h"

// Each array is indexed by BlockId.
typedef struct {
    BlockId *innermost; // The loop that the block is in, which for a header is its own; else NO_BLOCK.
    BlockId *outer;     // Of a header: the loop around its own, or NO_BLOCK.
} Loops;

// A cycle that can be entered at two blocks is no loop here. Only the optimiser makes those.
Loops loops_build(Arena *arena, const Function *function, const Cfg *cfg);

// Whether the block runs in every round that is completed.
bool loop_always_reaches(const Cfg *cfg, BlockId loop, BlockId block);

// By block: whether it is in any loop. `function` must have blocks.
bool *blocks_in_loops(Arena *arena, const Function *function);

// Of a compact function, whose blocks are in reverse postorder.
bool function_has_loop(const Function *function);
