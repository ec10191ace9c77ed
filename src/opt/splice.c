#include "opt/splice.h"

#include "analysis/place.h"
#include "core/build.h"
#include "core/cfg.h"

InstrList block_borrow_instrs(Arena *scratch, Block *block) {
    InstrList held = block->instrs;
    VEC_UNSHARE(scratch, &held);
    block->instrs.len = 0;
    return held;
}

static bool cuts_parameter(const Function *function, uint32_t index) {
    VEC_EACH (block, function->blocks)
        VEC_EACH (instr, (*block)->instrs)
            if (instr->op == OP_CUT && instr->args.items[0].var == function->params.items[index]) return true;
    return false;
}

// A call makes the storage around its argument exclusive before it begins. Spliced, the callee's first write
// would do that, and move the place from under a cut that it has borrowed.
static bool could_move_loan(const CoreProgram *program, const Function *caller, const Instr *call,
                            uint32_t index) {
    const Type *type = core_var_type(caller, call->args.items[index].var);
    VEC_EACH (step, call->args.items[index].steps) {
        if (type_is_storage(type)) return cuts_parameter(call->callee, index);
        type = core_step_type(program, type, step);
    }
    return false;
}

bool splice_is_possible(const CoreProgram *program, const Function *caller, const Instr *call) {
    if (call->op != OP_CALL || call->callee == caller || call->callee->kind != FUNCTION_BODY) return false;
    // A cut is copied back when the call returns.
    for (uint32_t i = 0; i < call->args.len; i++)
        if (operand_cut(&call->args.items[i]) || could_move_loan(program, caller, call, i)) return false;
    return call->callee->blocks.len > 0;
}

static void relocate_operands(OperandList operands, Span span) {
    VEC_EACH (operand, operands) {
        operand->span = span;
        VEC_EACH (step, operand->steps)
            step->span = span;
    }
}

static void relocate_instr(Instr *instr, Span span) {
    instr->span = span;
    relocate_operands(instr->args, span);
}

static void relocate_end(Terminator *end, Span span) {
    end->span = span;
    relocate_operands(end->args, span);
    VEC_EACH (arm, end->arms)
        arm->span = span;
}

void function_relocate(Function *function, Span span) {
    VEC_EACH (block, function->blocks) {
        VEC_EACH (instr, (*block)->instrs)
            relocate_instr(instr, span);
        relocate_end(&(*block)->end, span);
    }
}

typedef struct {
    Builder *builder;
    Arena *arena;
    const Instr *call;
    Operand *image; // What stands for each of the callee's variables; NO_VAR until it is met.
    BlockId entry;  // The callee's entry goes on from the block that held the call.
    BlockId offset; // Each other block's number is raised by this.
    BlockId after;  // Where returns jump to; NO_BLOCK where they stay as they are.
} Splice;

static VarId image_of(Splice *splice, VarId var) {
    Operand *image = &splice->image[var];
    if (image->var == NO_VAR) {
        Var copy = *core_var(splice->call->callee, var);
        image->var = core_add_var(splice->builder->program, splice->builder->function, copy);
    }
    return image->var;
}

static void translate_operands(Splice *splice, OperandList operands) {
    VEC_EACH (operand, operands) {
        Operand place = splice->image[operand->var];
        place.var = image_of(splice, operand->var);
        place.span = operand->span;
        VEC_UNSHARE(splice->arena, &place.steps);
        VEC_EACH (step, operand->steps) {
            if (step->kind != STEP_FIELD) step->index = image_of(splice, step->index);
            if (step->kind == STEP_CUT) step->end = image_of(splice, step->end);
            VEC_PUSH(splice->arena, &place.steps, *step);
        }
        *operand = place;
    }
}

// A lent place is checked once, where the call was, and not again at each use of the parameter.
static Operand check_place(Splice *splice, Operand place) {
    bool checks = false;
    Operand checked = place;
    VEC_UNSHARE(splice->arena, &checked.steps);
    VEC_EACH (step, checked.steps) {
        checks |= step->kind == STEP_INDEX && !step->unchecked;
        step->unchecked = true;
    }
    if (checks) build_read(splice->builder, place);
    return checked;
}

static bool takes_call_span(const Splice *splice) {
    const Function *callee = splice->call->callee;
    return callee->attributes.track_caller.present
           || (splice->builder->program->blames_callers
               && function_is_standard(splice->builder->program, callee));
}

static void copy_instrs(Splice *splice, const Block *from) {
    VEC_EACH (original, from->instrs) {
        Instr instr = instr_copy(splice->arena, original);
        if (takes_call_span(splice)) relocate_instr(&instr, splice->call->span);
        translate_operands(splice, instr.args);
        instr.result = image_of(splice, instr.result);
        // An operator that is proved not to trap has no check that can.
        instr.unchecked |= splice->call->unchecked
                           && (instr.op == OP_PRIMITIVE || instr.op == OP_CALL || instr.op == OP_INDEX
                               || instr.op == OP_CUT);
        instr.keeps_frame |= splice->call->keeps_frame;
        build_append(splice->builder, instr);
    }
}

static void copy_block(Splice *splice, BlockId id) {
    const Block *from = core_block(splice->call->callee, id);
    splice->builder->block = id == 0 ? splice->entry : id + splice->offset;
    Block *to = core_block(splice->builder->function, splice->builder->block);
    VEC_EACH (param, from->params)
        VEC_PUSH(splice->arena, &to->params, image_of(splice, *param));
    if (id != 0) to->rounds = from->rounds;
    copy_instrs(splice, from);

    Terminator *end = &to->end;
    *end = terminator_copy(splice->arena, &from->end);
    if (takes_call_span(splice)) relocate_end(end, splice->call->span);
    translate_operands(splice, end->args);
    for (uint32_t i = 0; i < successor_count(end); i++)
        successor_set(end, i, successor_at(end, i) + splice->offset);
    if (end->kind == END_RETURN && splice->after != NO_BLOCK) {
        end->kind = END_JUMP;
        end->target = splice->after;
    }
}

// The usual case needs no new block, and seldom a new name for the result.
static void splice_straight_line(Splice *splice, const Block *body) {
    Operand *returned = &splice->image[body->end.args.items[0].var];
    if (returned->var == NO_VAR) returned->var = splice->call->result;
    copy_instrs(splice, body);
    if (returned->var == splice->call->result) return;
    Builder *builder = splice->builder;
    OperandList args = core_operands(builder->program, CORE_VARS(returned->var), builder->span);
    build_append(builder, (Instr){OP_COPY, splice->call->result, builder->span, args});
}

// Returns whether control comes back, to the builder's block.
static bool splice_call(Builder *builder, Arena *scratch, const Instr *call, bool is_tail) {
    const Function *callee = call->callee;
    builder->span = call->span;
    Splice splice = {
        .builder = builder,
        .arena = builder->program->context->arena,
        .call = call,
        .image = ARENA_ARRAY(scratch, Operand, callee->vars.len),
        .entry = builder->block,
        .offset = builder->function->blocks.len - 1,
    };
    for (uint32_t i = 0; i < callee->params.len; i++)
        splice.image[callee->params.items[i]] = check_place(&splice, call->args.items[i]);
    if (core_block(callee, 0)->end.kind == END_RETURN) {
        splice_straight_line(&splice, core_block(callee, 0));
        return true;
    }

    for (uint32_t i = 1; i < callee->blocks.len; i++)
        build_block(builder);
    splice.after = is_tail ? NO_BLOCK : build_block(builder);
    for (BlockId id = 0; id < callee->blocks.len; id++)
        copy_block(&splice, id);
    if (is_tail) return false;
    builder->block = splice.after;
    VEC_PUSH(splice.arena, &core_block(builder->function, splice.after)->params, call->result);
    return true;
}

static bool splice_block(Builder *builder, Arena *scratch, SpliceChoice *wanted, void *user) {
    Block *block = core_block(builder->function, builder->block);
    Block original = *block;
    bool any = false;
    VEC_EACH (instr, original.instrs)
        any |= splice_is_possible(builder->program, builder->function, instr) && wanted(user, instr);
    if (!any) return false;

    original.instrs = block_borrow_instrs(scratch, block);
    const Instr *tail = block_tail_call(&original);
    VEC_EACH (instr, original.instrs) {
        if (!splice_is_possible(builder->program, builder->function, instr) || !wanted(user, instr))
            build_append(builder, *instr);
        else if (!splice_call(builder, scratch, instr, instr == tail))
            return true;
    }
    core_block(builder->function, builder->block)->end = original.end;
    return true;
}

bool splice_calls(CoreProgram *program, Function *caller, SpliceChoice *wanted, void *user) {
    Arena *scratch = arena_create();
    bool spliced = false;
    for (BlockId id = 0, count = caller->blocks.len; id < count; id++) {
        Builder builder = {.program = program, .function = caller, .block = id};
        spliced |= splice_block(&builder, scratch, wanted, user);
    }
    arena_destroy(scratch);
    return spliced;
}
