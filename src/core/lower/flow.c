// Names, scopes and the meeting of paths.
#include "core/lower/body.h"

void body_bind(Body *body, const Local *local, Operand operand) {
    Arena *scratch = body->unit->scratch;
    Var *var = body_var(body, operand.var);
    if (!var->name && operand.steps.len == 0 && local->name) {
        var->name = local->name;
        var->span = local->span;
    }
    if (operand.steps.len == 0 && local->name)
        var->names = ARENA_NEW(body->unit->arena, VarName, local->name, local->span, body->scope, var->names);
    map_put(scratch, &body->bindings, map_key(local), arena_copy(scratch, &operand, sizeof operand));
}

void body_bind_matched(Body *body, const Local *local, Operand operand) {
    body_bind(body, local, operand);
    if (!local->witness) return;
    Builder *builder = builder_at(body, local->span);
    VarId value = body_var(body, operand.var)->is_slot ? build_read(builder, operand) : operand.var;
    VarId witness =
        build_primitive(builder, PRIM_WITNESS_OF, nullptr, local->witness->type, CORE_VARS(value));
    body_bind(body, local->witness, core_operand(witness, local->span));
}

Operand body_lookup(const Body *body, const Local *local, Span span) {
    const Operand *bound = map_get(&body->bindings, map_key(local));
    if (!bound)
        internal_error("`%s` is not bound in `%s`", local->name ? local->name->text : "_",
                       body->builder.function->name->text);
    Operand operand = *bound;
    operand.span = span;
    VEC_UNSHARE(body->unit->arena, &operand.steps);
    return operand;
}

void body_resume(Body *body, BlockId block, bool is_dead) {
    body->builder.block = block;
    body->reach = (Reach){.is_dead = is_dead};
}

void body_diverge(Body *body, Span cause) {
    if (body->reach.is_dead) cause = body->reach.cause;
    body_resume(body, build_block(&body->builder), true);
    body->reach.cause = cause;
}

static bool may_be_move_only(const Body *body, VarId var) {
    const Type *type = body_var(body, var)->type;
    return body->unit->traits && (type->has_param || type_is_move_only(body->unit->traits, type));
}

void body_declare(Body *body, VarId var) {
    if (!may_be_move_only(body, var) || (body->cleanups.len > 0 && VEC_LAST(body->cleanups).var == var))
        return;
    VEC_PUSH(body->unit->scratch, &body->cleanups, (Cleanup){OP_DROP, var});
}

static void run_cleanups(Body *body, uint32_t depth, VarId kept) {
    for (uint32_t i = body->cleanups.len; i-- > depth;) {
        Cleanup cleanup = body->cleanups.items[i];
        if (cleanup.threads) lower_join(body, cleanup.threads, true);
        if (cleanup.threads || cleanup.var == kept) continue;
        Instr instr = {.op = cleanup.op,
                       .primitive = cleanup.op == OP_PRIMITIVE ? PRIM_UNMASK : 0,
                       .tag = cleanup.op == OP_DROP ? DROP_SCOPE_END : 0,
                       .args =
                           core_operands(body->unit->program, CORE_VARS(cleanup.var), body->builder.span)};
        build_instr(&body->builder, builtins(body)->unit, instr);
    }
}

void body_end_scopes(Body *body, uint32_t depth, VarId kept) {
    run_cleanups(body, depth, kept);
    body->cleanups.len = depth;
    if (kept) body_declare(body, kept);
}

Destination destination_new(const Body *body, DestinationKind kind) {
    return (Destination){kind, body->cleanups.len, body->builder.function->vars.len};
}

// A value that was made in the scopes from there on is moved out of them first.
static Operand leave_scopes(Body *body, uint32_t depth, VarId first_inner, Operand value) {
    if (body->cleanups.len > depth && value.var >= first_inner && may_be_move_only(body, value.var))
        value.var = lower_op(body, OP_COPY, body_var(body, value.var)->type, value);
    run_cleanups(body, depth, NO_VAR);
    return value;
}

// The outermost `critical` or `threads` that holds something to drop before it ends; else past the last.
static uint32_t outermost_holder(const Body *body) {
    uint32_t depth = body->cleanups.len;
    bool drops = false;
    for (uint32_t i = depth; i-- > 0;) {
        const Cleanup *cleanup = &body->cleanups.items[i];
        drops |= cleanup->op == OP_DROP;
        if (drops && (cleanup->threads || cleanup->op == OP_PRIMITIVE)) depth = i;
    }
    return depth;
}

// Nothing may come between a tail call and its return, so only regions, `critical` and `threads` are closed
// here. Other drops are left to the return.
static void finish_function(Body *body, Operand value) {
    uint32_t depth = outermost_holder(body);
    if (depth < body->cleanups.len) value = leave_scopes(body, depth, body->cleanups.items[depth].var, value);
    for (uint32_t i = depth; i-- > 0;)
        if (body->cleanups.items[i].op == OP_LEAVE)
            build_op(&body->builder, OP_LEAVE, builtins(body)->unit, CORE_VARS(body->cleanups.items[i].var));
        else if (body->cleanups.items[i].threads)
            lower_join(body, body->cleanups.items[i].threads, true);
        else if (body->cleanups.items[i].op == OP_PRIMITIVE)
            build_primitive(&body->builder, PRIM_UNMASK, nullptr, builtins(body)->unit,
                            CORE_VARS(body->cleanups.items[i].var));
    build_return(&body->builder, value.var);
}

void body_finish(Body *body, Destination *destination, Operand value) {
    if (body->reach.is_dead) return;
    Builder *builder = builder_at(body, value.span);
    if (destination->kind == DESTINATION_RETURN) {
        finish_function(body, value);
        return;
    }
    if (destination->kind == DESTINATION_VALUE)
        value = leave_scopes(body, destination->depth, destination->first_inner, value);
    else
        run_cleanups(body, destination->depth, NO_VAR);
    VEC_PUSH(body->unit->scratch, &destination->arrivals, (Arrival){builder->block, value});
}

Operand body_join(Body *body, Destination *destination, const Type *type, Span span) {
    bool has_value = destination->kind == DESTINATION_VALUE;
    if (destination->arrivals.len == 0) {
        body_diverge(body, (Span){});
        return core_operand(has_value ? lower_undefined(body, type, span) : NO_VAR, span);
    }
    if (destination->arrivals.len == 1) {
        body_resume(body, destination->arrivals.items[0].block, false);
        return destination->arrivals.items[0].value;
    }
    BlockId join = build_block(&body->builder);
    VEC_EACH (arrival, destination->arrivals) {
        body->builder.block = arrival->block;
        build_jump(builder_at(body, arrival->value.span), join,
                   has_value ? CORE_VARS(arrival->value.var) : (VarList){});
    }
    body_resume(body, join, false);
    Builder *builder = builder_at(body, span);
    return core_operand(has_value ? build_block_param(builder, join, erased(body, type)) : NO_VAR, span);
}
