// Giving a checked definition more parameters than its equations name, so that calls to it are direct.
#include "types/checker.h"

// The expression that a definition without parameters, guards or `where` consists of; otherwise null.
static Expr *bare_body(const Lambda *lambda) {
    const Clause *clause = lambda->clauses.items;
    bool is_bare = lambda->params.len == 0 && clause->where.len == 0 && !clause->bodies.items[0].condition;
    return is_bare ? clause->bodies.items[0].body : nullptr;
}

// The old body as a function, with the argument that it gains if it has no parameters.
static Expr *as_callee(Checker *checker, const Lambda *old, const Type *type, ExprList *args) {
    Arena *arena = checker->arena;
    Expr *bare = bare_body(old);
    if (bare && bare->kind == EXPR_GLOBAL) return bare;
    Lambda *lambda = arena_copy(arena, old, sizeof *old);
    if (old->params.len == 0) {
        const Type *unit = checker->builtin->unit;
        VEC_PUSH(arena, &lambda->params, (Parameter){MODE_BORROW, unit, old->span});
        VEC_EACH (clause, lambda->clauses)
            VEC_PUSH(arena, &clause->patterns, ARENA_NEW(arena, Pattern, PATTERN_WILDCARD, old->span, unit));
        VEC_PUSH(arena, args, ARENA_NEW(arena, Expr, EXPR_CONSTRUCT, old->span, unit));
        type = type_function(checker->types, MODE_BORROW, unit, type, checker->builtin->pure);
    }
    return ARENA_NEW(arena, Expr, EXPR_LAMBDA, old->span, type, .as.lambda = lambda);
}

static const Lambda *forwarding(Checker *checker, Definition *definition) {
    Arena *arena = checker->arena;
    DefinitionState *state = definition->state;
    Span span = state->body->span;
    const Type *type = definition->scheme.type;
    Lambda *lambda = ARENA_NEW(arena, Lambda, span);
    Expr *call = ARENA_NEW(arena, Expr, EXPR_CALL, span, .as.call.site = span);
    call->as.call.callee = as_callee(checker, state->body, type, &call->as.call.args);
    Clause clause = {.span = span};
    for (uint32_t i = 0; i < definition->arity; i++, type = function_result(type)) {
        const Type *param = function_param(type);
        bool is_inout = type->mode == MODE_INOUT;
        Local *local = ARENA_NEW(arena, Local, is_inout ? LOCAL_INOUT : LOCAL_VALUE, nullptr, span,
                                 state->local_count++, param);
        Expr *arg = ARENA_NEW(arena, Expr, EXPR_LOCAL, span, param, .as.local.local = local);
        if (is_inout) arg = ARENA_NEW(arena, Expr, EXPR_INOUT, span, param, .as.operand = arg);
        VEC_PUSH(arena, &lambda->params, (Parameter){type->mode, param, span});
        VEC_PUSH(arena, &clause.patterns, ARENA_NEW(arena, Pattern, PATTERN_BIND, span, param, local));
        VEC_PUSH(arena, &call->as.call.args, arg);
        lambda->effect = function_effect(type);
    }
    lambda->result = call->type = type;
    VEC_PUSH(arena, &clause.bodies, (Guarded){.body = call});
    VEC_PUSH(arena, &lambda->clauses, clause);
    return lambda;
}

void definition_widen(Checker *checker, Definition *definition, uint32_t arity) {
    DefinitionState *state = definition->state;
    if (definition->kind != DEFINITION_FUNCTION) return;
    if (arity > definition->arity) definition->arity = arity;
    if (!state->body || definition->scheme.effect->has_io) return;
    // Callers read a standard definition's arity before its body is checked, so that one must stay as it is.
    const Expr *bare = bare_body(state->body);
    if (bare && bare->kind == EXPR_LAMBDA
        && (!definition->module->standard || bare->as.lambda->params.len <= definition->arity))
        state->body = bare->as.lambda;
    if (state->body->params.len < definition->arity) state->body = forwarding(checker, definition);
    definition->arity = state->body->params.len;
}
