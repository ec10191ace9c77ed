#include "opt/loops/copy.h"

VarId copy_name(const CountedLoop *loop, VarId var) {
    return var < loop->nest->var_count && loop->nest->names[var] ? loop->nest->names[var] : var;
}

Instr copy_renamed(const CountedLoop *loop, const Instr *instr) {
    Instr copy = instr_copy(loop->nest->program->context->arena, instr);
    operands_rename(copy.args, loop->nest->names);
    return copy;
}

static VarId add_twin(const CountedLoop *loop, VarId original) {
    return core_add_var(loop->nest->program, loop->nest->function, *core_var(loop->nest->function, original));
}

void copy_append(const CountedLoop *loop, Builder *builder, const Instr *original, Instr copy) {
    copy.result = loop->nest->names[original->result] = add_twin(loop, original->result);
    build_append(builder, copy);
}

static BlockId copy_params(const CountedLoop *loop, Builder *builder, BlockId original) {
    BlockId copy = build_block(builder);
    VEC_EACH (param, core_block(builder->function, original)->params)
        VEC_PUSH(builder->program->context->arena, &core_block(builder->function, copy)->params,
                 add_twin(loop, *param));
    return copy;
}

static void bind_params(const CountedLoop *loop, BlockId original, BlockId copy) {
    VarList params = core_block(loop->nest->function, original)->params;
    for (uint32_t i = 0; i < params.len; i++)
        loop->nest->names[params.items[i]] = core_block(loop->nest->function, copy)->params.items[i];
}

BlockId copy_header(const CountedLoop *loop, Builder *builder) {
    return copy_params(loop, builder, loop->header);
}

void copy_bind(const CountedLoop *loop, BlockId block) {
    bind_params(loop, loop->header, block);
}

void copy_redirect_entries(const CountedLoop *loop, BlockId block) {
    VEC_EACH (from, loop->nest->cfg.predecessors[loop->header])
        if (!loop_has_block(loop, *from)) core_block(loop->nest->function, *from)->end.target = block;
}

static BlockId copy_trap(const CountedLoop *loop, Builder builder, const Block *trap) {
    builder.block = build_block(&builder);
    VEC_EACH (instr, trap->instrs)
        copy_append(loop, &builder, instr, copy_renamed(loop, instr));
    VEC_EACH (instr, trap->instrs)
        loop->nest->names[instr->result] = NO_VAR;
    return builder.block;
}

static BlockId target_of(const CountedLoop *loop, Builder *builder, Map *copies, Round round,
                         BlockId original) {
    if (original == loop->header) return round.next;
    const Block *block = core_block(builder->function, original);
    if (!loop_has_block(loop, original))
        return is_trap_block(block) ? copy_trap(loop, *builder, block) : round.leave;
    BlockId copy = (BlockId)(uintptr_t)map_get(copies, original);
    if (!copy) copy = copy_params(loop, builder, original);
    map_put(loop->nest->arena, copies, original, (void *)(uintptr_t)copy);
    return copy;
}

void copy_round(CountedLoop *loop, Builder *builder, Round round) {
    Function *function = builder->function;
    Map copies = {};
    VEC_EACH (id, loop->blocks) {
        const Block *block = core_block(function, *id);
        if (*id != loop->header)
            bind_params(loop, *id, builder->block = target_of(loop, builder, &copies, round, *id));
        VEC_EACH (instr, block->instrs)
            round.copy(round.user, builder, instr);
        BlockId sure = *id == loop->header ? loop->body : loop_way_unless_last(loop, *id);
        Terminator end = sure != NO_BLOCK ? (Terminator){END_JUMP, block->end.span, .target = sure}
                                          : terminator_copy(builder->program->context->arena, &block->end);
        operands_rename(end.args, loop->nest->names);
        for (uint32_t i = 0; i < successor_count(&end); i++)
            successor_set(&end, i, target_of(loop, builder, &copies, round, successor_at(&end, i)));
        core_block(function, builder->block)->end = end;
    }
}

void copy_forget_names(const CountedLoop *loop) {
    VEC_EACH (id, loop->blocks)
        VEC_EACH (param, core_block(loop->nest->function, *id)->params)
            loop->nest->names[*param] = NO_VAR;
    VEC_EACH (instr, loop->instrs)
        loop->nest->names[(*instr)->result] = NO_VAR;
}
