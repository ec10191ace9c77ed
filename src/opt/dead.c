// Dead code: whatever is not reached from an effect, a possible trap, a decision or a return. Calls and loops
// always stay, since they may not end.
#include "analysis/effects.h"
#include "opt/simplify.h"

typedef struct {
    BlockId block;
    uint32_t index;
} BlockParam;

typedef struct {
    Function *function;
    Arena *scratch;
    const Instr **definitions;
    BlockParam *parameters; // By variable; its block is 0 unless it is a block's parameter.
    BlockList *jumps;       // By block: those that jump to it.
    bool *needed;
    VarList pending;
} Liveness;

static bool is_removable(const Liveness *pass, const Instr *instr) {
    return instr_has_only(pass->function, instr, EFFECT_READS | EFFECT_ALLOCATES);
}

static VarId need(void *user, VarId var) {
    Liveness *pass = user;
    if (pass->needed[var]) return var;
    pass->needed[var] = true;
    VEC_PUSH(pass->scratch, &pass->pending, var);
    return var;
}

static void find_needed(Liveness *pass) {
    for (BlockId id = 0; id < pass->function->blocks.len; id++) {
        const Block *block = core_block(pass->function, id);
        for (uint32_t i = 0; i < block->params.len; i++)
            pass->parameters[block->params.items[i]] = (BlockParam){id, i};
        VEC_EACH (instr, block->instrs)
            if (!is_removable(pass, instr)) need(pass, instr->result);
        if (block->end.kind == END_JUMP)
            VEC_PUSH(pass->scratch, &pass->jumps[block->end.target], id);
        else
            operands_visit(block->end.args, need, pass);
    }
    while (pass->pending.len > 0) {
        VarId var = VEC_POP(&pass->pending);
        if (pass->definitions[var]) operands_visit(pass->definitions[var]->args, need, pass);
        BlockParam parameter = pass->parameters[var];
        VEC_EACH (from, pass->jumps[parameter.block])
            need(pass, core_block(pass->function, *from)->end.args.items[parameter.index].var);
    }
}

static void sweep_arguments(const Liveness *pass, Terminator *jump) {
    VarList params = core_block(pass->function, jump->target)->params;
    jump->args.len = 0;
    for (uint32_t i = 0; i < params.len; i++)
        if (pass->needed[params.items[i]]) jump->args.items[jump->args.len++] = jump->args.items[i];
}

static bool sweep_block(const Liveness *pass, Block *block) {
    Block before = *block;
    block->params.len = block->instrs.len = 0;
    VEC_EACH (param, before.params)
        if (pass->needed[*param]) block->params.items[block->params.len++] = *param;
    VEC_EACH (instr, before.instrs)
        if (pass->needed[instr->result]) block->instrs.items[block->instrs.len++] = *instr;
    return block->params.len < before.params.len || block->instrs.len < before.instrs.len;
}

bool simplify_dead_code(const Simplifier *simplifier) {
    Function *function = simplifier->function;
    Liveness pass = {
        .function = function,
        .scratch = simplifier->scratch,
        .definitions = definitions_find(simplifier->scratch, simplifier->function),
        .parameters = ARENA_ARRAY(simplifier->scratch, BlockParam, function->vars.len),
        .jumps = ARENA_ARRAY(simplifier->scratch, BlockList, function->blocks.len),
        .needed = ARENA_ARRAY(simplifier->scratch, bool, function->vars.len),
    };
    find_needed(&pass);
    VEC_EACH (block, function->blocks)
        if ((*block)->end.kind == END_JUMP) sweep_arguments(&pass, &(*block)->end);
    bool changed = false;
    VEC_EACH (block, function->blocks)
        changed |= sweep_block(&pass, *block);
    return changed;
}
