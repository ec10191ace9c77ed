#include "llvm/function/body.h"

#include "core/build.h"
#include "core/cfg.h"
#include "llvm/data/heap.h"
#include "llvm/function/debug.h"
#include "llvm/function/decision.h"
#include "llvm/function/routine.h"
#include "llvm/function/tables.h"
#include "llvm/function/update.h"

enum { USUAL_ALIGNMENT = 16 };

// A block and its parameters. The parts of each are phis, or the address of memory that it alone has.
typedef struct {
    LLVMBasicBlockRef block;
    Vec(Value) params;
    bool is_begun; // A jump to it from now on is a jump back.
} Join;

typedef struct {
    Body body;
    Join start; // Where a call of the function itself in tail position goes.
    Join *joins;
    LLVMBasicBlockRef *blocks;
} Writer;

void body_set_value(Body *body, VarId var, Value value) {
    body->values[var] = value;
    if (!body->gen->debug || !debug_is_named(core_var(body->function, var))) return;
    debug_variable(body->gen, body->function, var, value_spill(body->gen, &value));
}

void body_set_slot(Body *body, VarId var, Place place) {
    body->slots[var] = place;
    if (body->gen->debug && debug_is_named(core_var(body->function, var)))
        debug_variable(body->gen, body->function, var, place);
}

static void add_join_param(Generator *gen, Join *join, const Layout *layout) {
    const Shape *shape = shape_of(gen, layout);
    LLVMBasicBlockRef here = ir_here(gen);
    LLVMPositionBuilderAtEnd(gen->builder, join->block);
    Value param = {layout};
    for (uint32_t i = 0; i < shape->count; i++)
        param.parts[i] = shape->in_memory ? place_new(gen, layout).address.pointer
                                          : LLVMBuildPhi(gen->builder, shape->parts[i].type, "");
    LLVMPositionBuilderAtEnd(gen->builder, here);
    VEC_PUSH(gen->arena, &join->params, param);
}

// A large argument may lie in another of the parameters, so all but the first are copied aside beforehand.
static void pass_in_memory(Generator *gen, const Join *join, Value *args) {
    bool first = true;
    for (uint32_t i = 0; i < join->params.len; i++) {
        if (!shape_of(gen, args[i].layout)->in_memory || args[i].parts[0] == join->params.items[i].parts[0])
            continue;
        if (!first) args[i] = value_load(gen, value_spill(gen, &args[i]));
        first = false;
    }
    for (uint32_t i = 0; i < join->params.len; i++)
        if (shape_of(gen, args[i].layout)->in_memory)
            value_store(gen, value_spill(gen, &join->params.items[i]), &args[i]);
}

static void jump_to(Generator *gen, const Join *join, Value *args) {
    pass_in_memory(gen, join, args);
    for (uint32_t i = 0; i < join->params.len; i++) {
        const Shape *shape = shape_of(gen, args[i].layout);
        for (uint32_t part = 0; !shape->in_memory && part < shape->count; part++)
            LLVMAddIncoming(join->params.items[i].parts[part], &args[i].parts[part],
                            &(LLVMBasicBlockRef){ir_here(gen)}, 1);
    }
    ir_jump(gen, join->block);
}

static void bind_parameter(Body *body, VarId var, Value argument) {
    if (core_var(body->function, var)->mode != MODE_INOUT) {
        body_set_value(body, var, argument);
        return;
    }
    Place place =
        place_at(layout_of(body->gen->layouts, core_var_type(body->function, var)), argument.parts[0]);
    if (place.address.align > USUAL_ALIGNMENT) ir_assume_aligned(body->gen, place.address);
    place.address.is_volatile = core_var(body->function, var)->aliasing == ALIASING_VOLATILE;
    body_set_slot(body, var, place);
}

static void bind_parameters(Writer *writer) {
    Generator *gen = writer->body.gen;
    const Function *function = writer->body.function;
    debug_enter_prologue(gen);
    Value *args = routine_arguments(gen, function);
    if (gen->plan->placements[function->id].loops) {
        writer->start.block = ir_block(gen);
        for (uint32_t i = 0; i < function->params.len; i++)
            add_join_param(gen, &writer->start, args[i].layout);
        jump_to(gen, &writer->start, args);
        ir_move_to(gen, writer->start.block);
        args = writer->start.params.items;
    }
    for (uint32_t i = 0; i < function->params.len; i++)
        bind_parameter(&writer->body, function->params.items[i], args[i]);
    debug_move_to(gen, function->span);
}

static void write_tail_call(Writer *writer, const Instr *call) {
    Body *body = &writer->body;
    debug_move_to(body->gen, call->span);
    Value *args = body_arguments(body, call, ARENA_ARRAY(body->gen->arena, Loan, call->args.len));
    if (call->callee == body->function)
        jump_to(body->gen, &writer->start, args);
    else
        routine_jump(body->gen, body->function, call->callee, args);
}

static void write_terminator(Writer *writer, const Terminator *end) {
    Body *body = &writer->body;
    Generator *gen = body->gen;
    debug_move_to(gen, end->span);
    Value *args = ARENA_ARRAY(gen->arena, Value, end->args.len);
    for (uint32_t i = 0; i < end->args.len; i++)
        args[i] = body->values[end->args.items[i].var];
    switch (end->kind) {
    case END_UNREACHABLE:
        LLVMBuildUnreachable(gen->builder);
        break;
    case END_RETURN:
        routine_return(gen, body->function, args);
        break;
    case END_JUMP:
        jump_to(gen, &writer->joins[end->target], args);
        // On a jump into the loop, the mark could pass to the latch of the loop before it.
        if (core_block(body->function, end->target)->is_remainder && writer->joins[end->target].is_begun)
            ir_keep_loop_scalar(gen);
        break;
    case END_SWITCH:
        decision_emit(gen, body->function, end, args, writer->blocks);
        break;
    }
}

static void write_block(Writer *writer, BlockId id) {
    Body *body = &writer->body;
    const Block *block = core_block(body->function, id);
    const Instr *tail_call = plan_tail_call(body->gen->plan, body->function, block);
    ir_move_to(body->gen, writer->blocks[id]);
    writer->joins[id].is_begun = true;
    for (uint32_t i = 0; i < block->params.len; i++) {
        Value param = writer->joins[id].params.items[i];
        // Nothing then reads its upper half, which the back end drops.
        if (core_var(body->function, block->params.items[i])->limit && body->gen->program->target->is_bare
            && body->gen->options.optimise)
            param.parts[0] = ir_resize(body->gen, ir_resize(body->gen, param.parts[0], body->gen->i32, false),
                                       LLVMTypeOf(param.parts[0]), false);
        body_set_value(body, block->params.items[i], param);
    }
    for (uint32_t i = 0; body->tables && i < body->tables->all.len; i++) {
        const Table *table = &body->tables->all.items[i];
        Place place = body->slots[table->slot];
        if (place.layout && place.layout->size && table_dies_at(table, body->function, id))
            ir_intrinsic(body->gen, "llvm.lifetime.end", IR_TYPES(body->gen->pointer),
                         IR_VALUES(place.address.pointer));
    }
    VEC_EACH (instr, block->instrs)
        if (instr != tail_call) body_instruction(body, block, instr);
    if (tail_call)
        write_tail_call(writer, tail_call);
    else
        write_terminator(writer, &block->end);
}

static void make_blocks(Writer *writer, BlockList order) {
    Generator *gen = writer->body.gen;
    const Function *function = writer->body.function;
    VEC_EACH (id, order) {
        Join *join = &writer->joins[*id];
        writer->blocks[*id] = join->block = *id == 0 ? ir_here(gen) : ir_block(gen);
        VEC_EACH (param, core_block(function, *id)->params)
            add_join_param(gen, join, layout_of(gen->layouts, core_var_type(function, *param)));
    }
}

// The quick selector joins a comparison to its branch only where that is its one use.
static void remove_unused_truths(LLVMValueRef function) {
    for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function); block;
         block = LLVMGetNextBasicBlock(block)) {
        LLVMValueRef last = LLVMGetPreviousInstruction(LLVMGetBasicBlockTerminator(block));
        if (last && LLVMIsAZExtInst(last) && !LLVMGetFirstUse(last)) LLVMInstructionEraseFromParent(last);
    }
}

void body_define(Generator *gen, const Function *function) {
    Arena *scratch = arena_create();
    Writer writer = {.body = {.gen = gen,
                              .function = function,
                              .values = ARENA_ARRAY(scratch, Value, function->vars.len),
                              .slots = ARENA_ARRAY(scratch, Place, function->vars.len),
                              .uses = function_count_uses(scratch, function),
                              .is_hole = ARENA_ARRAY(scratch, bool, function->vars.len),
                              .statics = ARENA_ARRAY(scratch, const Function *, function->vars.len),
                              .checksums = ARENA_ARRAY(scratch, LLVMValueRef, function->vars.len)},
                     .joins = ARENA_ARRAY(scratch, Join, function->blocks.len),
                     .blocks = ARENA_ARRAY(scratch, LLVMBasicBlockRef, function->blocks.len)};
    BlockList order = cfg_order(scratch, function);
    gen->optimised &= !gen->plan->placements[function->id].huge;
    debug_begin_function(gen, function);
    updates_begin(&writer.body, scratch);
    if (gen->optimised && !gen->debug && gen->program->target->is_bare)
        writer.body.tables = tables_find(scratch, function);
    bind_parameters(&writer);
    make_blocks(&writer, order);
    VEC_EACH (id, order)
        write_block(&writer, *id);
    heap_check_frame(gen);
    updates_end(&writer.body);
    if (!gen->optimised && !gen->debug) remove_unused_truths(gen->function);
    arena_destroy(scratch);
}
