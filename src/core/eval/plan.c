#include "core/eval/plan.h"

#include "core/build.h"
#include "core/cfg.h"

// For each position in the order, that of the innermost header which a later block jumps back to.
static uint32_t *find_loop_starts(Arena *arena, const Cfg *cfg) {
    uint32_t *starts = ARENA_ARRAY(arena, uint32_t, cfg->order.len);
    for (uint32_t header = 0; header < cfg->order.len; header++) {
        BlockId block = cfg->order.items[header];
        if (!cfg_is_loop_header(cfg, block)) continue;
        for (uint32_t i = header; i <= cfg->position[VEC_LAST(cfg->predecessors[block])]; i++)
            starts[i] = header;
    }
    return starts;
}

// The last use in the order is the last to run, unless a loop repeats it and not the definition.
const VarId *plan_last_uses(Arena *arena, const Function *function) {
    Cfg cfg = cfg_build(arena, function);
    const uint32_t *loop_starts = find_loop_starts(arena, &cfg);
    uint32_t *defined_at = ARENA_ARRAY(arena, uint32_t, function->vars.len);
    VarId *last_uses = ARENA_ARRAY(arena, VarId, function->vars.len);
    for (uint32_t position = 0; position < cfg.order.len; position++) {
        const Block *block = core_block(function, cfg.order.items[position]);
        VEC_EACH (param, block->params)
            defined_at[*param] = position;
        VEC_EACH (instr, block->instrs) {
            defined_at[instr->result] = position;
            last_uses[instr->result] = instr->result;
            VEC_EACH (arg, instr->args)
                last_uses[arg->var] = defined_at[arg->var] >= loop_starts[position] ? instr->result : NO_VAR;
        }
        VEC_EACH (arg, block->end.args)
            last_uses[arg->var] = NO_VAR;
    }
    // A slot may be lent beyond its last mention, and only a value with parts has anything to let go of.
    for (VarId var = 1; var < function->vars.len; var++) {
        const Var *info = core_var(function, var);
        if (info->is_slot || !info->type || type_builtin(info->type) == BUILTIN_INTEGER)
            last_uses[var] = NO_VAR;
    }
    return last_uses;
}

const Function **plan_statics(Arena *arena, const Function *function) {
    const Function **statics = ARENA_ARRAY(arena, const Function *, function->vars.len);
    VEC_EACH (block, function->blocks)
        VEC_EACH (instr, (*block)->instrs)
            if (instr->op == OP_STATIC) statics[instr->result] = instr->callee;
    return statics;
}
