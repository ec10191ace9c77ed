// Dead code: whatever is not reached from an effect, a possible trap, a decision or a return. Calls and loops
// always stay, since they may not end.
#include "opt/simplify.h"

#include <string.h>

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

static bool primitive_is_removable(const Function *function, const Instr *instr) {
    const PrimitiveInfo *info = primitive_info(instr->primitive);
    if (info->flags & (PRIM_EFFECT | PRIM_NO_RETURN) || strchr(info->params, 'i')) return false;
    if (!(info->flags & PRIM_TRAPS) || instr->unchecked) return true;
    bool makes_float = type_is_float(core_var_type(function, instr->result));
    return makes_float && instr->primitive != PRIM_BYTES_LOAD;
}

static bool read_is_removable(const Liveness *pass, const Operand *place) {
    const Instr *origin = pass->definitions[place->var];
    if (origin && origin->op == OP_STATIC && origin->callee->kind == FUNCTION_REGISTER) return false;
    VEC_EACH (step, place->steps)
        if (step->kind != STEP_FIELD && !step->unchecked) return false;
    return true;
}

static bool is_removable(const Liveness *pass, const Instr *instr) {
    switch (instr->op) {
    case OP_CONSTANT:
    case OP_COPY:
    case OP_CONSTRUCT:
    case OP_FIELD:
    case OP_ELEMENTS:
    case OP_FUN_PTR:
    case OP_SLOT:
    case OP_STATIC:
    case OP_SHARE:
        return true;
    case OP_INDEX:
        return instr->unchecked;
    case OP_GLOBAL:
        return instr->callee->value != nullptr;
    case OP_PRIMITIVE:
        return primitive_is_removable(pass->function, instr);
    case OP_READ:
        return read_is_removable(pass, &instr->args.items[0]);
    default:
        return false;
    }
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
