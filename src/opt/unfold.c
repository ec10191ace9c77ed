#include "opt/unfold.h"

#include "analysis/threads.h"
#include "core/cfg.h"
#include "opt/checks.h"
#include "opt/clone.h"
#include "opt/inline.h"
#include "opt/simplify.h"
#include "opt/splice.h"

// The most variables that hold one list, lists tried in one function, and the largest step that is inlined.
enum { MAX_HOLDERS = 64, MAX_LISTS = 32, MAX_STEP_SIZE = 80 };
// The largest function that is cloned to take the steps of its argument.
enum { MAX_CONSUMER_SIZE = 400 };
enum { HEAD, TAIL };
// The tags of `[]` and `:`, which are also those of `Nothing` and `Just`.
enum { TAG_NIL, TAG_CONS };

static bool is_list(const CoreProgram *program, const Type *type) {
    return type->kind == TYPE_DATA && type->data == program->source->items.list;
}

static VarId subject(const Instr *instr) {
    return instr->args.items[0].var;
}

// Follows copies back. Null for a parameter.
static const Instr *origin(const Function *function, VarId var) {
    VEC_EACH (block, function->blocks)
        VEC_EACH (instr, (*block)->instrs)
            if (instr->result == var) return instr->op == OP_COPY ? origin(function, subject(instr)) : instr;
    return nullptr;
}

// Whether the variable is that half of the pair in the step's `Just`.
static bool is_half(const Function *function, VarId var, uint32_t half, const Instr *step) {
    const Instr *field = origin(function, var);
    if (!field || field->op != OP_FIELD || field->field != half) return false;
    const Instr *pair = origin(function, subject(field));
    return pair && pair->op == OP_FIELD && pair->tag == TAG_CONS && origin(function, subject(pair)) == step;
}

static Function *step_of(const CoreProgram *program, const Function *function) {
    if (function->kind != FUNCTION_BODY || !function->definition || !function->definition->module->standard
        || function->takes_closure || function->params.len != 1 || !is_list(program, function->result)
        || function->blocks.len != 3 || core_block(function, 0)->instrs.len == 0)
        return nullptr;
    const Block *entry = core_block(function, 0);
    const Instr *step = entry->instrs.items;
    if (step->op != OP_CALL || step->args.len != 1 || subject(step) != function->params.items[0]
        || !step->callee->definition || !step->callee->definition->instance
        || !step->callee->definition->module->standard || entry->end.kind != END_SWITCH
        || origin(function, entry->end.args.items[0].var) != step)
        return nullptr;
    uint32_t calls = 0;
    VEC_EACH (block, function->blocks) {
        VEC_EACH (instr, (*block)->instrs)
            calls += instr->op == OP_CALL;
        if (*block == entry) continue;
        const Instr *made =
            (*block)->end.kind == END_RETURN ? origin(function, (*block)->end.args.items[0].var) : nullptr;
        if (!made) return nullptr;
        if (made->op == OP_CONSTANT && made->constant->tag == TAG_NIL) continue;
        if (made->op != OP_CONSTRUCT || made->tag != TAG_CONS
            || !is_half(function, subject(made), HEAD, step))
            return nullptr;
        const Instr *rest = origin(function, made->args.items[TAIL].var);
        if (!rest || rest->callee != function || !is_half(function, subject(rest), TAIL, step))
            return nullptr;
    }
    return calls == 2 ? step->callee : nullptr;
}

Function **unfold_find_steps(Arena *arena, const CoreProgram *program) {
    Function **steps = ARENA_ARRAY(arena, Function *, program->functions.len);
    VEC_EACH (function, program->functions)
        steps[(*function)->id] = step_of(program, *function);
    return steps;
}

// A function that only takes apart one of its parameters, and its clone that takes the steps instead.
typedef struct {
    Function *original, *clone;
    uint32_t position;
    bool is_possible;
    bool gives_tail; // Its result is a tail of that list.
} Consumer;

typedef struct {
    Arena *arena;
    Layouts *layouts;
    const CallGraph *graph;
    CloneNames names;
    Map known;   // By function, position and step.
    Map origins; // From a clone's id to the function of the graph that it comes from.
} Consumers;

// One list, and the variables that hold it or a tail of it.
typedef struct {
    Arena *arena;
    CoreProgram *program;
    Function *function, *step;
    VarId produced;       // The result of a producer, or the parameter of `self`.
    Consumers *consumers; // Null if the list must stay within the function.
    Consumer *self;
    bool *holds, *is_nil; // By variable.
    VarList holders;
} Fusion;

static Consumer *consumer_of(const Fusion *fusion, const Instr *call);

static void hold(Fusion *fusion, VarId var) {
    if (fusion->holds[var] || fusion->is_nil[var]) return;
    fusion->holds[var] = true;
    VEC_PUSH(fusion->arena, &fusion->holders, var);
}

static bool passes_on(const Instr *instr) {
    return instr->op == OP_COPY || (instr->op == OP_FIELD && instr->field == TAIL);
}

static void find_holders(Fusion *fusion) {
    const Function *function = fusion->function;
    VEC_EACH (block, function->blocks)
        VEC_EACH (instr, (*block)->instrs)
            fusion->is_nil[instr->result] = instr->op == OP_CONSTANT && instr->constant->items.len == 0
                                            && is_list(fusion->program, instr->constant->type);
    hold(fusion, fusion->produced);
    for (uint32_t known = 0; known < fusion->holders.len && fusion->holders.len <= MAX_HOLDERS;) {
        known = fusion->holders.len;
        VEC_EACH (block, function->blocks) {
            VEC_EACH (instr, (*block)->instrs) {
                const Consumer *consumer = consumer_of(fusion, instr);
                if (consumer ? consumer->gives_tail : passes_on(instr) && fusion->holds[subject(instr)])
                    hold(fusion, instr->result);
            }
            const Terminator *end = &(*block)->end;
            for (uint32_t i = 0; end->kind == END_JUMP && i < end->args.len; i++)
                if (fusion->holds[end->args.items[i].var])
                    hold(fusion, core_block(function, end->target)->params.items[i]);
        }
    }
}

static uint32_t count_mentions(OperandList operands, VarId var) {
    uint32_t count = 0;
    VEC_EACH (operand, operands)
        count += operand->var == var;
    return count;
}

// Whether a path from that instruction on meets a use of the variable before its definition. With
// `only_onward`, only a use that can lead to another step counts.
static bool is_used_later(const Fusion *fusion, BlockId from, uint32_t index, VarId var, bool only_onward) {
    const Function *function = fusion->function;
    Arena *scratch = arena_create();
    bool *seen = ARENA_ARRAY(scratch, bool, function->blocks.len), is_used = false;
    BlockList pending = {};
    VEC_PUSH(scratch, &pending, from);
    for (; pending.len && !is_used; index = 0) {
        const Block *block = core_block(function, VEC_POP(&pending));
        for (; index < block->instrs.len && block->instrs.items[index].result != var; index++) {
            const Instr *instr = &block->instrs.items[index];
            is_used |= instr->op != OP_LEAVE && count_mentions(instr->args, var)
                       && (!only_onward || passes_on(instr) || instr->op == OP_CALL);
        }
        if (index < block->instrs.len) continue;
        if (index == block->instrs.len && (!only_onward || block->end.kind != END_SWITCH))
            is_used |= count_mentions(block->end.args, var) > 0;
        for (uint32_t i = 0; i < successor_count(&block->end); i++) {
            BlockId next = successor_at(&block->end, i);
            VEC_EACH (param, core_block(function, next)->params)
                seen[next] |= *param == var;
            if (!seen[next]) VEC_PUSH(scratch, &pending, next);
            seen[next] = true;
        }
    }
    arena_destroy(scratch);
    return is_used;
}

// The state may hold more than the elements do, and tiers and loans were settled for the elements alone.
// `is_older` marks the variables that are defined before the list is.
static bool may_end_state(const Instr *instr, const bool *is_older) {
    return instr->home == HOME_STACK
           || ((instr->op == OP_LEAVE || instr->op == OP_END_LOAN) && is_older[subject(instr)]);
}

static bool instr_allows(const Fusion *fusion, BlockId id, uint32_t index, const bool *is_older) {
    const Instr *instr = &core_block(fusion->function, id)->instrs.items[index];
    const Consumer *consumer = consumer_of(fusion, instr);
    if (consumer)
        return !is_used_later(fusion, id, index + 1, instr->args.items[consumer->position].var, true);
    VEC_EACH (operand, instr->args)
        if (fusion->holds[operand->var] && instr->op != OP_FIELD && instr->op != OP_COPY
            && instr->op != OP_LEAVE)
            return false;
    if (passes_on(instr) && fusion->holds[subject(instr)])
        return !is_used_later(fusion, id, index + 1, subject(instr), true);
    for (uint32_t i = 0; may_end_state(instr, is_older) && i < fusion->holders.len; i++)
        if (is_used_later(fusion, id, index + 1, fusion->holders.items[i], false)) return false;
    return true;
}

static bool end_allows(const Fusion *fusion, BlockId id) {
    const Block *block = core_block(fusion->function, id);
    const Terminator *end = &block->end;
    if (end->kind == END_RETURN) {
        VarId result = end->args.items[0].var;
        return fusion->self && fusion->self->gives_tail ? fusion->holds[result] || fusion->is_nil[result]
                                                        : !fusion->holds[result];
    }
    for (uint32_t i = 0; end->kind == END_JUMP && i < end->args.len; i++) {
        VarId var = end->args.items[i].var;
        if (!fusion->holds[core_block(fusion->function, end->target)->params.items[i]] || fusion->is_nil[var])
            continue;
        if (!fusion->holds[var] || count_mentions(end->args, var) > 1
            || is_used_later(fusion, id, block->instrs.len + 1, var, true))
            return false;
    }
    return true;
}

static bool may_fuse(const Fusion *fusion) {
    const Function *function = fusion->function;
    if (fusion->holders.len > MAX_HOLDERS) return false;
    bool *is_older = ARENA_ARRAY(fusion->arena, bool, function->vars.len), is_before = true;
    VEC_EACH (block, function->blocks) {
        VEC_EACH (param, (*block)->params)
            is_older[*param] = true;
        VEC_EACH (instr, (*block)->instrs)
            is_older[instr->result] = is_before &= instr->result != fusion->produced;
    }
    for (BlockId id = 0; id < function->blocks.len; id++) {
        for (uint32_t i = 0; i < core_block(function, id)->instrs.len; i++)
            if (!instr_allows(fusion, id, i, is_older)) return false;
        if (!end_allows(fusion, id)) return false;
    }
    return true;
}

static bool examine(Fusion *fusion) {
    fusion->holds = ARENA_ARRAY(fusion->arena, bool, fusion->function->vars.len);
    fusion->is_nil = ARENA_ARRAY(fusion->arena, bool, fusion->function->vars.len);
    find_holders(fusion);
    return may_fuse(fusion);
}

static Fusion fusion_within(const Fusion *caller, Consumer *consumer, Function *body) {
    return (Fusion){
        caller->arena,     caller->program, body, caller->step, body->params.items[consumer->position],
        caller->consumers, consumer};
}

static const Function *origin_of(const Consumers *consumers, const Function *function) {
    const Function *origin = map_get(&consumers->origins, function->id);
    return origin ? origin : function;
}

static bool may_be_cloned(const Function *function) {
    return function->kind == FUNCTION_BODY && function->blocks.len > 0 && !function->is_shared
           && !function_is_thread_boundary(function) && !function_has_op(function, OP_ASM)
           && function_size(function) <= MAX_CONSUMER_SIZE;
}

static Consumer *find_consumer(const Fusion *fusion, Function *callee, uint32_t position) {
    Consumers *consumers = fusion->consumers;
    Map *by_callee = map_get(&consumers->known, fusion->step->id);
    if (!by_callee)
        map_put(consumers->arena, &consumers->known, fusion->step->id,
                by_callee = ARENA_NEW(consumers->arena, Map));
    Consumer *consumer = map_get(by_callee, map_key_pair(callee->id, position));
    if (consumer) return consumer;
    consumer = ARENA_NEW(consumers->arena, Consumer, callee, .position = position);
    map_put(consumers->arena, by_callee, map_key_pair(callee->id, position), consumer);
    if (!may_be_cloned(callee)) return consumer;
    Fusion within = fusion_within(fusion, consumer, callee);
    consumer->is_possible = examine(&within);
    if (consumer->is_possible || callee->result != core_param(callee, position)->type) return consumer;
    consumer->gives_tail = true;
    within = fusion_within(fusion, consumer, callee);
    consumer->is_possible = examine(&within);
    return consumer;
}

// Null unless the instruction is a call that is given the list once, and can be given the steps instead.
// Their state may lie in the frame where it was made, so no tail call within a recursion may start to carry
// it.
static Consumer *consumer_of(const Fusion *fusion, const Instr *call) {
    if (call->op != OP_CALL || !fusion->consumers) return nullptr;
    uint32_t position = 0, count = 0;
    for (uint32_t i = 0; i < call->args.len; i++)
        if (fusion->holds[call->args.items[i].var] && ++count) position = i;
    if (count != 1) return nullptr;
    Consumer *self = fusion->self;
    if (self && call->callee == self->original) return position == self->position ? self : nullptr;
    const Consumers *consumers = fusion->consumers;
    if (graph_same_group(consumers->graph, origin_of(consumers, fusion->function),
                         origin_of(consumers, call->callee)))
        return nullptr;
    Consumer *consumer = find_consumer(fusion, call->callee, position);
    return consumer->is_possible ? consumer : nullptr;
}

static Function *clone_of(const Fusion *fusion, Consumer *consumer);

static void rewrite_instr(const Fusion *fusion, Builder *builder, Instr instr) {
    builder->span = instr.span;
    Consumer *consumer = consumer_of(fusion, &instr);
    if (instr.result == fusion->produced) {
        instr.callee = fusion->step;
    } else if (consumer) {
        instr.callee = clone_of(fusion, consumer);
        instr.keeps_frame |= consumer != fusion->self;
    } else if (instr.op == OP_FIELD && fusion->holds[subject(&instr)]) {
        VarId pair = build_field(builder, subject(&instr), TAG_CONS, 0);
        VarId half = build_field(builder, pair, 0, instr.field);
        OperandList args = core_operands(fusion->program, CORE_VARS(half), instr.span);
        instr = instr.field == HEAD ? (Instr){OP_COPY, instr.result, instr.span, args}
                                    : (Instr){OP_CALL, instr.result,           instr.span,
                                              args,    .callee = fusion->step, .keeps_frame = true};
    } else if (instr.op == OP_LEAVE) {
        OperandList kept = {};
        VEC_EACH (operand, instr.args)
            if (!fusion->holds[operand->var]) VEC_PUSH(fusion->program->context->arena, &kept, *operand);
        instr.args = kept;
    }
    build_append(builder, instr);
}

static void rewrite(const Fusion *fusion) {
    Function *function = fusion->function;
    const Type *type = fusion->step->result;
    VEC_EACH (holder, fusion->holders)
        core_var(function, *holder)->type = type;
    for (BlockId id = 0; id < function->blocks.len; id++) {
        Builder builder = {fusion->program, function, id, function->span};
        InstrList instrs = block_take_instrs(fusion->program->context->arena, core_block(function, id));
        VEC_EACH (instr, instrs)
            rewrite_instr(fusion, &builder, *instr);
        Terminator *end = &core_block(function, id)->end;
        for (uint32_t i = 0; end->kind == END_JUMP && i < end->args.len; i++)
            if (fusion->holds[core_block(function, end->target)->params.items[i]]
                && !fusion->holds[end->args.items[i].var])
                end->args.items[i].var =
                    build_constant(&builder, constant_tag(fusion->program, type, TAG_NIL));
        if (end->kind == END_RETURN && fusion->self && fusion->self->gives_tail
            && fusion->is_nil[end->args.items[0].var])
            end->args.items[0].var = build_constant(&builder, constant_tag(fusion->program, type, TAG_NIL));
    }
}

static bool is_step(void *step, const Instr *call) {
    return call->callee == step;
}

static void inline_steps(CoreProgram *program, Function *function, Function *step) {
    if (function_size(step) <= MAX_STEP_SIZE && splice_calls(program, function, is_step, step))
        function_compact(function);
}

static void tidy(CoreProgram *program, const Consumers *consumers, Function *function) {
    function_compact(function);
    simplify(program, consumers->layouts, function);
    checks_remove(program, consumers->layouts, function);
}

static Function *clone_of(const Fusion *fusion, Consumer *consumer) {
    if (consumer->clone) return consumer->clone;
    Consumers *consumers = fusion->consumers;
    const Function *original = consumer->original;
    Symbol name = clone_name(&consumers->names, original->name, type_stable_hash(fusion->step->result));
    Function *clone = consumer->clone = clone_function(fusion->program, original, name);
    map_put(consumers->arena, &consumers->origins, clone->id, (void *)origin_of(consumers, original));
    Fusion within = fusion_within(fusion, consumer, clone);
    if (!examine(&within)) internal_error("`%s` no longer takes its list apart", name->text);
    if (consumer->gives_tail) clone->result = fusion->step->result;
    rewrite(&within);
    inline_steps(fusion->program, clone, fusion->step);
    tidy(fusion->program, consumers, clone);
    return clone;
}

static bool fuse(CoreProgram *program, Function *const *steps, Consumers *consumers, Function *function) {
    if (steps[function->id]) return false;
    Arena *arena = arena_create();
    Vec(Fusion) lists = {};
    VEC_EACH (block, function->blocks)
        VEC_EACH (instr, (*block)->instrs)
            if (instr->op == OP_CALL && steps[instr->callee->id] && lists.len < MAX_LISTS)
                VEC_PUSH(
                    arena, &lists,
                    (Fusion){arena, program, function, steps[instr->callee->id], instr->result, consumers});
    FunctionList taken = {};
    VEC_EACH (fusion, lists) {
        if (!examine(fusion)) continue;
        rewrite(fusion);
        VEC_PUSH(arena, &taken, fusion->step);
    }
    VEC_EACH (step, taken)
        inline_steps(program, function, *step);
    arena_destroy(arena);
    return taken.len > 0;
}

bool unfold_fuse(CoreProgram *program, Function *const *steps, Function *function) {
    return fuse(program, steps, nullptr, function);
}

// Callees go first, so each has its last form when it is examined, and its clones have nothing left to fuse.
void unfold_fuse_across_calls(CoreProgram *program, Layouts *layouts, const CallGraph *graph,
                              Function *const *steps) {
    Consumers consumers = {arena_create(), layouts, graph, clone_names(program)};
    VEC_EACH (group, graph->groups)
        VEC_EACH (function, group->members)
            if (!(*function)->is_shared && fuse(program, steps, &consumers, *function))
                tidy(program, &consumers, *function);
    arena_destroy(consumers.arena);
}
