#include "opt/loops/stores.h"

#include "analysis/effects.h"
#include "opt/loops/storage.h"

// Its one write, if what follows that touches no place and the storage is the kernel's alone.
static Instr *only_write(const Function *kernel, const Block *block) {
    Instr *write = nullptr;
    VEC_EACH (instr, block->instrs)
        if (!write && instr->op == OP_WRITE)
            write = instr;
        else if (!instr_has_only(kernel, instr, write ? 0 : EFFECT_READS))
            return nullptr;
    const Operand *place = write ? &write->args.items[0] : nullptr;
    if (!place || place->steps.len == 0 || VEC_LAST(place->steps).kind != STEP_INDEX) return nullptr;
    return place->exclusive >= place->steps.len && instr_has_only(kernel, write, EFFECT_READS | EFFECT_WRITES)
               ? write
               : nullptr;
}

static bool only_reads(const Function *kernel, const Block *block) {
    VEC_EACH (instr, block->instrs)
        if (!instr_has_only(kernel, instr, EFFECT_READS)) return false;
    return true;
}

// What the place holds as the block ends, if the block has read it. That also shows it to be within bounds.
static VarId value_at_end(const Function *kernel, const Block *block, const Operand *place) {
    VarId value = NO_VAR;
    VEC_EACH (instr, block->instrs)
        if (instr->op == OP_READ && is_same_place(&instr->args.items[0], place))
            value = instr->result;
        else if (!instr_has_only(kernel, instr, EFFECT_READS))
            value = NO_VAR;
    return value;
}

// The other arm of the decision, as a block of its own that jumps where `writing` does. Null if it is none.
static Block *other_way(Builder builder, const Cfg *cfg, Arm *arm, const Block *writing) {
    if (arm->target == writing->end.target) {
        arm->target = builder.block = build_block(&builder);
        build_jump(&builder, writing->end.target, (VarList){});
        return core_block(builder.function, builder.block);
    }
    Block *other = core_block(builder.function, arm->target);
    bool rejoins = other->end.kind == END_JUMP && other->end.target == writing->end.target;
    return rejoins && cfg->predecessors[arm->target].len == 1 && only_reads(builder.function, other)
               ? other
               : nullptr;
}

// Moves the write of one arm to where the two meet.
static bool blend(Builder builder, const Cfg *cfg, uint32_t taken) {
    Function *kernel = builder.function;
    Arena *arena = builder.program->context->arena;
    const Block *decision = core_block(kernel, builder.block);
    Arm *arms = decision->end.arms.items;
    Block *writing = core_block(kernel, arms[taken].target);
    if (cfg->predecessors[arms[taken].target].len > 1 || writing->end.kind != END_JUMP) return false;
    Instr *found = only_write(kernel, writing);
    VarId old = found ? value_at_end(kernel, decision, &found->args.items[0]) : NO_VAR;
    Block *other = old ? other_way(builder, cfg, &arms[!taken], writing) : nullptr;
    if (!other) return false;
    Instr write = *found;
    *found = (Instr){OP_COPY, write.result, write.span};
    found->args = core_operands(builder.program, CORE_VARS(build_unit(&builder)), write.span);
    builder.span = write.span;
    builder.block = build_block(&builder);
    VarList onward = {};
    VEC_EACH (arg, writing->end.args)
        VEC_PUSH(arena, &onward, build_block_param(&builder, builder.block, core_var_type(kernel, arg->var)));
    build_write(&builder, write.args.items[0],
                build_block_param(&builder, builder.block, core_var_type(kernel, old)));
    build_jump(&builder, writing->end.target, onward);
    VEC_PUSH(arena, &writing->end.args, write.args.items[1]);
    VEC_PUSH(arena, &other->end.args, core_operand(old, write.span));
    writing->end.target = other->end.target = builder.block;
    return true;
}

void blend_stores(CoreProgram *program, Function *kernel) {
    Arena *arena = arena_create();
    Cfg cfg = cfg_build(arena, kernel);
    VEC_EACH (id, cfg.order) {
        const Terminator *end = &core_block(kernel, *id)->end;
        Builder builder = {program, kernel, *id, end->span};
        if (end->kind == END_SWITCH && end->arms.len == 2 && !blend(builder, &cfg, 0))
            blend(builder, &cfg, 1);
    }
    arena_destroy(arena);
}
