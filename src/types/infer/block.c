// `do` blocks.
#include "types/infer/infer.h"

static Stmt check_bind(Infer *infer, const AstStatement *written) {
    Expr *value = infer_expr(infer, written->as.bind.value);
    Expr *otherwise = written->as.bind.otherwise ? infer_expr(infer, written->as.bind.otherwise) : nullptr;
    Binder binder = {LOCAL_VALUE};
    Pattern *pattern = check_pattern(infer, &binder, written->as.bind.pattern, value->type);
    binder_enter_scope(infer, &binder);
    if (pattern->kind == PATTERN_WILDCARD) VEC_PUSH(infer->arena, &infer->discards, (Discard){value, true});
    return (Stmt){STMT_LET, written->span, pattern, value, .otherwise = otherwise};
}

static Stmt check_var(Infer *infer, const AstStatement *written) {
    const AstName *name = &written->as.var.name;
    const Type *type = written->as.var.type ? infer_written(infer, written->as.var.type) : fresh_type(infer);
    Expr *value = check_expr(infer, written->as.var.value, type);
    Local *local = local_new(infer, LOCAL_VAR, name->symbol, name->span, type);
    scope_add(infer, name->symbol, local);
    return (Stmt){STMT_VAR, written->span, pattern_bind(infer, local), value, written->as.var.storage};
}

static void check_statement(Infer *infer, const AstStatement *written, StmtList *statements) {
    switch (written->kind) {
    case AST_STATEMENT_EXPR:
        VEC_PUSH(infer->arena, statements,
                 (Stmt){STMT_EXPR, written->span, .value = infer_discarded(infer, written->as.expr)});
        return;
    case AST_STATEMENT_LET:
        check_bindings(infer, written->as.let, false, statements);
        return;
    case AST_STATEMENT_BIND:
    case AST_STATEMENT_LET_ELSE:
        VEC_PUSH(infer->arena, statements, check_bind(infer, written));
        return;
    case AST_STATEMENT_GHOST_LET:
    case AST_STATEMENT_GHOST_VAR:
        VEC_PUSH(infer->arena, statements, check_ghost_binding(infer, written));
        return;
    case AST_STATEMENT_VAR:
        VEC_PUSH(infer->arena, statements, check_var(infer, written));
        return;
    }
}

Expr *check_do(Infer *infer, const AstExpr *written, const Type *expected) {
    uint32_t scope = infer->in_scope.len;
    const AstStatement *last = &VEC_LAST(written->as.statements);
    StmtList statements = {};
    VEC_EACH (statement, written->as.statements)
        if (statement != last || last->kind != AST_STATEMENT_EXPR)
            check_statement(infer, statement, &statements);
    Expr *result = last->kind == AST_STATEMENT_EXPR ? check_expr(infer, last->as.expr, expected)
                                                    : fit(infer, expr_unit(infer, last->span), expected);
    scope_leave(infer, scope);
    return expr_block(infer, statements, result, written->span);
}
