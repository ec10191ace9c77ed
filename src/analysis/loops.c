#include "analysis/loops.h"

// The header of the outermost loop found so far around `block`, or else the block itself.
static BlockId outermost(const Loops *loops, BlockId block) {
    if (loops->innermost[block] != NO_BLOCK) block = loops->innermost[block];
    while (loops->outer[block] != NO_BLOCK)
        block = loops->outer[block];
    return block;
}

static void collect(Arena *arena, Loops *loops, const Cfg *cfg, BlockId header) {
    BlockList pending = {};
    VEC_EACH (latch, cfg->predecessors[header]) {
        if (cfg_dominates(cfg, header, *latch)) VEC_PUSH(arena, &pending, *latch);
    }
    if (pending.len) loops->innermost[header] = header;
    while (pending.len) {
        BlockId block = outermost(loops, VEC_POP(&pending));
        if (block == header) continue;
        if (loops->innermost[block] == NO_BLOCK)
            loops->innermost[block] = header;
        else
            loops->outer[block] = header;
        VEC_EACH (before, cfg->predecessors[block])
            VEC_PUSH(arena, &pending, *before);
    }
}

Loops loops_build(Arena *arena, const Function *function, const Cfg *cfg) {
    uint32_t count = function->blocks.len;
    Loops loops = {ARENA_ARRAY(arena, BlockId, count), ARENA_ARRAY(arena, BlockId, count)};
    for (BlockId block = 0; block < count; block++)
        loops.innermost[block] = loops.outer[block] = NO_BLOCK;
    for (uint32_t i = cfg->order.len; i-- > 0;)
        collect(arena, &loops, cfg, cfg->order.items[i]);
    return loops;
}

bool *blocks_in_loops(Arena *arena, const Function *function) {
    Cfg cfg = cfg_build(arena, function);
    Loops loops = loops_build(arena, function, &cfg);
    bool *in_loop = ARENA_ARRAY(arena, bool, function->blocks.len);
    VEC_EACH (block, cfg.order)
        in_loop[*block] = loops.innermost[*block] != NO_BLOCK;
    return in_loop;
}

bool function_has_loop(const Function *function) {
    for (BlockId id = 0; id < function->blocks.len; id++)
        if (function->blocks.items[id]->end.kind == END_JUMP && function->blocks.items[id]->end.target <= id)
            return true;
    return false;
}

bool loop_always_reaches(const Cfg *cfg, BlockId loop, BlockId block) {
    VEC_EACH (before, cfg->predecessors[loop])
        if (cfg_dominates(cfg, loop, *before) && !cfg_dominates(cfg, block, *before)) return false;
    return true;
}
