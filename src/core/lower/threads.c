// `threads` and `spawn`.
//
// A `spawn` is a call of its lifted body. What was declared outside the block it captures as a lambda does,
// and the rest it takes as `sink` parameters. After each PRIM_THREADS_END comes a call of an empty function
// that captures all that the threads did, so every later pass sees that their loans last until then. A path
// that never comes there calls it too.
#include "core/lower/body.h"
#include "types/visit.h"

void lower_join(Body *body, const ThreadsBlock *block, bool is_early) {
    Builder *builder = &body->builder;
    const Type *unit = builtins(body)->unit;
    build_primitive(builder, PRIM_THREADS_END, nullptr, unit, CORE_VARS(build_bool(builder, is_early)));
    build_instr(builder, unit, (Instr){.op = OP_CALL, .callee = block->join});
}

static TypeList own_type_params(const Body *body) {
    return type_params(body->unit->program->types, body->builder.function->type_params.len);
}

static bool calls_join(const Block *block, const Function *join) {
    VEC_EACH (instr, block->instrs)
        if (instr->callee == join) return true;
    return false;
}

// The blocks that may run after a `spawn`, and do not join.
static BlockList blocks_beside_threads(const Body *body, const ThreadsBlock *threads) {
    const Function *function = body->builder.function;
    bool *seen = ARENA_ARRAY(body->unit->scratch, bool, function->blocks.len);
    BlockList found = {}, pending = threads->spawners;
    while (pending.len > 0) {
        BlockId id = VEC_POP(&pending);
        const Block *block = core_block(function, id);
        if (seen[id] || calls_join(block, threads->join)) continue;
        seen[id] = true;
        VEC_PUSH(body->unit->scratch, &found, id);
        for (uint32_t i = 0; i < successor_count(&block->end); i++)
            VEC_PUSH(body->unit->scratch, &pending, successor_at(&block->end, i));
    }
    return found;
}

// By block: it is one of these, and no path from it leaves them or ends.
static bool *find_endless(const Body *body, BlockList blocks) {
    const Function *function = body->builder.function;
    bool *is_endless = ARENA_ARRAY(body->unit->scratch, bool, function->blocks.len);
    VEC_EACH (id, blocks)
        is_endless[*id] = successor_count(&core_block(function, *id)->end) > 0;
    for (bool changed = true; changed;) {
        changed = false;
        for (uint32_t at = blocks.len; at-- > 0;) {
            BlockId id = blocks.items[at];
            const Terminator *end = &core_block(function, id)->end;
            for (uint32_t i = 0; is_endless[id] && i < successor_count(end); i++)
                if (!is_endless[successor_at(end, i)]) {
                    is_endless[id] = false;
                    changed = true;
                }
        }
    }
    return is_endless;
}

// The threads run on while their parent exits or loops for ever, so their loans must be seen there too.
static void hold_loans_without_join(const Body *body, const ThreadsBlock *threads, Span span) {
    BlockList blocks = blocks_beside_threads(body, threads);
    const bool *is_endless = find_endless(body, blocks);
    VEC_EACH (id, blocks) {
        const Terminator *end = &core_block(body->builder.function, *id)->end;
        bool holds = successor_count(end) == 0;
        for (uint32_t i = 0; is_endless[*id] && i < successor_count(end); i++)
            holds |= successor_at(end, i) <= *id;
        Builder builder = {body->unit->program, body->builder.function, *id, span};
        if (holds)
            build_instr(&builder, builtins(body)->unit, (Instr){.op = OP_CALL, .callee = threads->join});
    }
}

// Only after the whole block is it known what its threads borrow.
static void complete_joins(Body *body, const ThreadsBlock *block, Span span) {
    CoreProgram *program = body->unit->program;
    Function *join = block->join;
    join->attributes.launch = LAUNCH_JOIN;
    join->capture_count = block->borrowed.len;
    VEC_EACH (mention, block->borrowed) {
        core_add_param(program, join, captured_param(body, mention->local));
        VEC_PUSH(body->unit->arena, &join->ghost_params, mention->local->is_ghost);
    }
    Builder builder = {program, join, core_add_block(program, join), span};
    build_return(&builder, build_unit(&builder));
    if (block->borrowed.len > 0) hold_loans_without_join(body, block, span);
    VEC_EACH (it, body->builder.function->blocks)
        VEC_EACH (instr, (*it)->instrs) {
            if (instr->callee != join) continue;
            instr->type_args = own_type_params(body);
            VEC_EACH (mention, block->borrowed)
                VEC_PUSH(body->unit->arena, &instr->args, body_lookup(body, mention->local, mention->span));
        }
}

static Span first_word(Span span, uint32_t length) {
    if (span.end > span.start + length) span.end = span.start + length;
    return span;
}

void lower_threads(Body *body, const Expr *expr, Destination *destination) {
    const Type *unit = builtins(body)->unit;
    Span span = first_word(expr->span, sizeof "threads" - 1);
    ThreadsBlock block = {expr->as.threads.first_local, .join = lift_declare(body, "join", unit, span)};
    VarId begun = build_primitive(builder_at(body, span), PRIM_THREADS_BEGIN, nullptr, unit, (VarList){});
    uint32_t depth = body->cleanups.len;
    VEC_PUSH(body->unit->scratch, &body->cleanups, (Cleanup){OP_CALL, begun, &block});
    Destination inner = destination_new(body, destination->kind == DESTINATION_DISCARD ? DESTINATION_DISCARD
                                                                                       : DESTINATION_VALUE);
    lower_to(body, expr->as.threads.body, &inner);
    Operand value = body_join(body, &inner, expr->type, expr->span);
    body->cleanups.len = depth;
    builder_at(body, span);
    lower_join(body, &block, false);
    complete_joins(body, &block, span);
    body_finish(body, destination, value);
}

static ThreadsBlock *innermost_block(const Body *body) {
    for (uint32_t i = body->cleanups.len; i-- > 0;)
        if (body->cleanups.items[i].threads) return body->cleanups.items[i].threads;
    internal_error("a `spawn` is outside `threads`");
}

static void find_mention(void *wanted, const Expr *expr) {
    Mention *mention = wanted;
    if (expr->kind == EXPR_LOCAL && expr->as.local.local == mention->local) mention->span = expr->span;
    expr_visit_children(expr, (Visitor){find_mention, wanted});
}

// A local function that the thread calls may be what names it.
static Mention mention_in(const Expr *spawn, const Local *local, Span otherwise) {
    Mention mention = {local, otherwise};
    find_mention(&mention, spawn);
    return mention;
}

static void note_borrowed(const Body *body, ThreadsBlock *block, Mention mention) {
    VEC_EACH (known, block->borrowed)
        if (known->local == mention.local) return;
    VEC_PUSH(body->unit->scratch, &block->borrowed, mention);
}

static void report_inner_loan(const Body *body, const Local *local, Span span) {
    Diag *diag = diag_error(body->unit->errors, "escaping-borrow", span,
                            "this thread could outlive the loan that `%s` stands for",
                            local->name ? local->name->text : "_");
    diag_label(diag, local->span, "the loan is made here, within `threads`");
    diag_help(diag, "make the loan before `threads` or within the `spawn`, or give the thread a copy");
}

// As `let` would, it moves what is move-only and gives anything else a second owner.
static Operand hand_over(Body *body, const Local *local, Span span) {
    Operand value = body_lookup(body, local, span);
    Var var = *body_var(body, value.var);
    if (local->kind == LOCAL_ALIAS || var.is_lent) report_inner_loan(body, local, span);
    if (var.is_slot) value.var = build_read(builder_at(body, span), value);
    return core_operand(lower_op(body, OP_COPY, erased(body, local->type), core_operand(value.var, span)),
                        span);
}

VarId lower_spawn(Body *body, const Expr *expr) {
    Unit *unit = body->unit;
    ThreadsBlock *block = innermost_block(body);
    const Lambda *lambda = expr->as.operand->as.lambda;
    Span span = first_word(expr->span, sizeof "spawn" - 1);
    Function *thread = lift_declare(body, "thread", lambda->result, expr->span);
    thread->attributes.launch = LAUNCH_THREAD;
    Instr call = {.op = OP_CALL, .callee = thread, .type_args = own_type_params(body)};
    LocalList captures = lambda_captures(body, lambda), ordered = {};
    builder_at(body, span);
    VEC_EACH (local, captures) {
        if ((*local)->id >= block->first_local) continue;
        Mention mention = mention_in(expr, *local, span);
        note_borrowed(body, block, mention);
        VEC_PUSH(unit->scratch, &ordered, *local);
        core_add_param(unit->program, thread, captured_param(body, *local));
        VEC_PUSH(unit->arena, &call.args, body_lookup(body, *local, mention.span));
    }
    thread->capture_count = ordered.len;
    VEC_EACH (local, captures) {
        if ((*local)->id < block->first_local) continue;
        VEC_PUSH(unit->scratch, &ordered, *local);
        core_add_param(unit->program, thread,
                       (Var){erased(body, (*local)->type), (*local)->name, (*local)->span, MODE_SINK});
        VEC_PUSH(unit->arena, &call.args, hand_over(body, *local, mention_in(expr, *local, span).span));
    }
    mark_ghost_captures(body, lambda, thread, ordered);
    lower_function(unit, thread, ordered, lambda);
    build_instr(builder_at(body, span), thread->result, call);
    VEC_PUSH(unit->scratch, &block->spawners, body->builder.block);
    return build_unit(&body->builder);
}
