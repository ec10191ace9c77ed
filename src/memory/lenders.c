#include "memory/lenders.h"

#include "analysis/threads.h"

typedef struct {
    Arena *arena;
    const Lives *lives;
    VarList *lenders;
    uint32_t *seen, stamp; // By BlockId.
} Search;

typedef struct {
    BlockId block;
    uint32_t index, depth; // Of the `threads` blocks that have begun since the loan did.
} Resumption;

static bool ends_loan(const Instr *start, const Instr *instr, uint32_t *depth) {
    if (start->op == OP_CUT) return instr->op == OP_END_LOAN && first_operand(instr) == start->result;
    *depth += is_primitive(instr, PRIM_THREADS_BEGIN);
    return is_primitive(instr, PRIM_THREADS_END) && (*depth)-- == 0;
}

static void follow_loan(Search *search, BlockId home, uint32_t index, VarId slot) {
    const Lives *lives = search->lives;
    const Instr *start = &core_block(lives->function, home)->instrs.items[index];
    Vec(Resumption) pending = {};
    VEC_PUSH(search->arena, &pending, (Resumption){home, index + 1});
    search->stamp++;
    while (pending.len > 0) {
        Resumption at = VEC_POP(&pending);
        const Block *block = core_block(lives->function, at.block);
        while (at.index < block->instrs.len && !ends_loan(start, &block->instrs.items[at.index], &at.depth))
            at.index++;
        if (at.index < block->instrs.len || block->end.kind == END_RETURN) continue;
        VEC_PUSH(search->arena, &search->lenders[at.block], slot);
        for (uint32_t i = 0; i < successor_count(&block->end); i++) {
            BlockId next = successor_at(&block->end, i);
            if (search->seen[next] != search->stamp
                && cfg_dominates(&lives->cfg, lives->definitions.block[slot], next))
                VEC_PUSH(search->arena, &pending, (Resumption){next, 0, at.depth});
            search->seen[next] = search->stamp;
        }
    }
}

static void visit_block(Search *search, BlockId id) {
    const Lives *lives = search->lives;
    const Block *block = core_block(lives->function, id);
    // Other threads may be reading the same variable.
    VEC_EACH (param, lives->function->params)
        if (lives->counted[*param] && core_var(lives->function, *param)->is_only_read
            && successor_count(&block->end) > 0)
            VEC_PUSH(search->arena, &search->lenders[id], *param);
    for (uint32_t i = 0; i < block->instrs.len; i++) {
        const Instr *instr = &block->instrs.items[i];
        if (instr->op != OP_CUT && call_launch(instr) != LAUNCH_THREAD) continue;
        VEC_EACH (arg, instr->args)
            if (lives->counted[arg->var] && core_var(lives->function, arg->var)->is_slot)
                follow_loan(search, id, i, arg->var);
    }
}

VarList *lenders_find(Arena *arena, const Lives *lives) {
    uint32_t count = lives->function->blocks.len;
    Search search = {arena, lives, ARENA_ARRAY(arena, VarList, count), ARENA_ARRAY(arena, uint32_t, count)};
    VEC_EACH (id, lives->cfg.order)
        visit_block(&search, *id);
    return search.lenders;
}
