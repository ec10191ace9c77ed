// What every part of inference uses: errors, new nodes, and the local names in scope.
#include "types/infer/infer.h"

Infer *infer_create(Checker *checker, const Module *module, Definition *definition) {
    static const Generics none = {};
    return ARENA_NEW(checker->arena, Infer, .checker = checker, .arena = checker->arena,
                     .types = checker->types, .builtin = checker->builtin, .items = &checker->program->items,
                     .module = module, .definition = definition, .generics = &none,
                     .first_diag = checker->diags->items.len, .orders = ARENA_NEW(checker->arena, Map));
}

Diags *errors_at(Infer *infer, Span span) {
    if (span.source && span_expansion(infer->checker->program->context->sources, span))
        VEC_PUSH(infer->arena, &infer->template_errors, span);
    infer->failed = true;
    uint32_t line =
        span.source ? source_position(infer->checker->program->context->sources, span.source, span.start).line
                    : 0;
    if (map_get(&infer->reported_lines, line) || infer->gave_up)
        return ARENA_NEW(infer->arena, Diags, .arena = infer->arena);
    map_put(infer->arena, &infer->reported_lines, line, infer);
    return infer->checker->diags;
}

Expr *expr_new(Infer *infer, ExprKind kind, Span span, const Type *type) {
    Expr *expr = ARENA_NEW(infer->arena, Expr, .kind = kind, .span = span, .type = type,
                           .is_ghost = infer->ghost_depth > 0);
    VEC_PUSH(infer->arena, &infer->exprs, expr);
    return expr;
}

Expr *expr_failed(Infer *infer, Span span) {
    infer->failed = true;
    return expr_new(infer, EXPR_LITERAL, span, infer->builtin->error);
}

Expr *expr_unit(Infer *infer, Span span) {
    return expr_new(infer, EXPR_CONSTRUCT, span, infer->builtin->unit);
}

Expr *expr_local(Infer *infer, Local *local, Span span) {
    Expr *expr = expr_new(infer, EXPR_LOCAL, span, local->type);
    expr->as.local.local = local;
    return expr;
}

Expr *expr_block(Infer *infer, StmtList statements, Expr *result, Span span) {
    if (statements.len == 0) return result;
    Expr *expr = expr_new(infer, EXPR_BLOCK, span, result->type);
    expr->as.block.statements = statements;
    expr->as.block.result = result;
    return expr;
}

Pattern *pattern_new(Infer *infer, PatternKind kind, Span span, const Type *type) {
    Pattern *pattern = ARENA_NEW(infer->arena, Pattern, .kind = kind, .span = span, .type = type);
    VEC_PUSH(infer->arena, &infer->patterns, pattern);
    return pattern;
}

Pattern *pattern_bind(Infer *infer, Local *local) {
    Pattern *pattern = pattern_new(infer, PATTERN_BIND, local->span, local->type);
    pattern->local = local;
    return pattern;
}

Local *local_new(Infer *infer, LocalKind kind, Symbol name, Span span, const Type *type) {
    Local *local = ARENA_NEW(
        infer->arena, Local, .kind = kind, .name = name, .span = span, .id = infer->locals.len, .type = type,
        .first_type_param = infer->generics->names.len, .is_ghost = infer->ghost_depth > 0);
    VEC_PUSH(infer->arena, &infer->locals, local);
    return local;
}

Lambda *lambda_of(Infer *infer, PatternList patterns, Expr *body, const Type *effect) {
    Lambda *lambda =
        ARENA_NEW(infer->arena, Lambda, .span = body->span, .result = body->type, .effect = effect);
    Clause clause = {.span = body->span, .patterns = patterns};
    VEC_PUSH(infer->arena, &clause.bodies, (Guarded){.body = body});
    VEC_PUSH(infer->arena, &lambda->clauses, clause);
    VEC_PUSH(infer->arena, &infer->lambdas, lambda);
    return lambda;
}

Expr *fit(Infer *infer, Expr *expr, const Type *expected) {
    expect_type(infer, expr->type, expected, expr->span);
    return expr;
}

void perform(Infer *infer, const Type *effect, Span span, Symbol cause) {
    want(infer, (Wanted){.kind = WANTED_EFFECT,
                         .span = span,
                         .subject = effect,
                         .other = infer->frame->effect,
                         .name = cause,
                         .frame = infer->frame});
}

TypeScope infer_type_scope(const Infer *infer) {
    const Generics *generics = infer->generics;
    TypeScope scope = type_scope(infer->checker, infer->module, generics->names, generics->arities);
    scope.has_open_effect = generics->has_open_effect;
    return scope;
}

const Type *infer_written(Infer *infer, const AstType *written) {
    TypeScope scope = infer_type_scope(infer);
    const Type *type = written_type(&scope, written, 0);
    infer->failed |= type->has_error;
    return type;
}

Binding *scope_add(Infer *infer, Symbol name, Local *local) {
    Binding *binding = ARENA_NEW(infer->arena, Binding, .name = name, .local = local,
                                 .shadowed = map_get(&infer->bindings, name->id));
    map_put(infer->arena, &infer->bindings, name->id, binding);
    VEC_PUSH(infer->arena, &infer->in_scope, binding);
    return binding;
}

void scope_leave(Infer *infer, uint32_t earlier_len) {
    while (infer->in_scope.len > earlier_len) {
        const Binding *binding = VEC_POP(&infer->in_scope);
        map_put(infer->arena, &infer->bindings, binding->name->id, binding->shadowed);
    }
}
