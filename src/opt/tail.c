#include "opt/tail.h"

#include "core/build.h"
#include "core/cfg.h"

static bool lends_local(const Function *function, const Instr *instr, const bool *is_local) {
    VEC_EACH (arg, instr->args)
        if (core_var(function, arg->var)->is_slot && is_local[arg->var]) return true;
    return false;
}

// Whether its result may point into the frame, and go where no check follows it.
static bool exposes_frame(const Instr *instr) {
    return instr->op == OP_PRIMITIVE && instr->primitive == PRIM_RAW_ADDRESS;
}

void tail_guard_frame(Function *function) {
    Arena *scratch = arena_create();
    bool *is_local = ARENA_ARRAY(scratch, bool, function->vars.len);
    bool exposed = false;
    VEC_EACH (block, function->blocks)
        VEC_EACH (instr, (*block)->instrs) {
            is_local[instr->result] = instr->op == OP_SLOT;
            exposed |= exposes_frame(instr) && lends_local(function, instr, is_local);
        }
    VEC_EACH (block, function->blocks) {
        const Instr *tail = block_tail_call(*block);
        VEC_EACH (instr, (*block)->instrs)
            if (instr->op == OP_CALL)
                instr->keeps_frame |= lends_local(function, instr, is_local) || (exposed && instr != tail);
    }
    arena_destroy(scratch);
}

// A block parameter is a value, so each inout parameter must be passed on as it is.
static bool can_loop(const Function *function, const Instr *call) {
    if (!call || call->callee != function) return false;
    for (uint32_t i = 0; i < function->params.len; i++) {
        VarId param = function->params.items[i];
        const Operand *arg = &call->args.items[i];
        if (core_var(function, param)->is_slot && (arg->var != param || arg->steps.len > 0)) return false;
    }
    return true;
}

static void jump_back(CoreProgram *program, const Function *function, Block *block, BlockId header) {
    Instr call = VEC_POP(&block->instrs);
    block->end = (Terminator){END_JUMP, call.span, .target = header};
    VEC_EACH (arg, call.args)
        if (!core_var(function, arg->var)->is_slot) VEC_PUSH(program->context->arena, &block->end.args, *arg);
}

// The header takes over the entry's code and the parameters that are values; the function gets new ones.
static void enter_loop(CoreProgram *program, Function *function, BlockId header) {
    Arena *arena = program->context->arena;
    Block *entry = core_block(function, 0);
    Block *loop = core_block(function, header);
    *loop = *entry;
    *entry = (Block){.end = {END_JUMP, function->span, .target = header}};
    VEC_EACH (param, function->params) {
        if (core_var(function, *param)->is_slot) continue;
        VEC_PUSH(arena, &loop->params, *param);
        Var outer = *core_var(function, *param);
        core_var(function, *param)->mode = MODE_BORROW;
        *param = core_add_var(program, function, outer);
        VEC_PUSH(arena, &entry->end.args, core_operand(*param, function->span));
    }
}

bool tail_make_loop(CoreProgram *program, Function *function) {
    BlockId header = NO_BLOCK;
    for (BlockId id = 0, count = function->blocks.len; id < count; id++) {
        Block *block = core_block(function, id);
        if (!can_loop(function, block_tail_call(block))) continue;
        if (header == NO_BLOCK) header = core_add_block(program, function);
        jump_back(program, function, block, header);
    }
    if (header == NO_BLOCK) return false;
    enter_loop(program, function, header);
    function_compact(function);
    return true;
}
