// `do` blocks and their statements.
#include "syntax/grammar.h"

// Whether `pattern <-` starts here. The search stops at any keyword, so nested blocks are not searched twice.
static bool at_bind(const Parser *p) {
    int depth = 0;
    for (const Token *token = p->token; !layout_cuts(p, token); token++) {
        TokenKind kind = token->kind;
        if (kind == TOKEN_LEFT_ARROW) return depth == 0;
        depth += token_nesting(kind);
        bool is_keyword = token_is_reserved_word(kind) && kind != TOKEN_UNDERSCORE;
        if (depth < 0 || is_keyword || kind == TOKEN_SEMICOLON || kind == TOKEN_END) break;
    }
    return false;
}

// pattern ["::" type] "<-" expr
static void parse_bind(Parser *p, AstStatement *statement) {
    statement->kind = AST_STATEMENT_BIND;
    statement->as.bind.pattern = parse_pattern_annotation(p, parse_pattern(p));
    expect(p, TOKEN_LEFT_ARROW);
    statement->as.bind.value = parse_expr(p);
}

// Otherwise `var` is an ordinary name, as in `var "x"`.
static bool at_var(const Parser *p) {
    if (!at_word(p, "var") || peek_ahead(p, 1) != TOKEN_LOWER) return false;
    TokenKind after = peek_ahead(p, 2);
    return after == TOKEN_EQUALS || after == TOKEN_HAS_TYPE || after == TOKEN_ASSIGN
           || after == TOKEN_LEFT_ARROW || at_storage(p, 1);
}

// "var" storage lower ["::" type] "=" expr
static void parse_var(Parser *p, AstStatement *statement) {
    advance(p);
    statement->kind = AST_STATEMENT_VAR;
    statement->as.var.storage = parse_storage(p);
    statement->as.var.name = expect_name(p, TOKEN_LOWER, "the variable's name");
    statement->as.var.type = accept(p, TOKEN_HAS_TYPE) ? parse_type(p) : nullptr;
    if (!accept(p, TOKEN_EQUALS)) fail_expected(p, "`=` and the variable's first value");
    statement->as.var.value = parse_expr(p);
}

// "let" bindings ["in" expr]
static void parse_let_statement(Parser *p, AstStatement *statement) {
    const Token *keyword = advance(p);
    AstBindingList bindings = parse_local_bindings(p, SCOPE_LET);
    if (p->token->kind == TOKEN_IN) layout_join_line(p);
    if (at(p, TOKEN_IN)) outline_mark(p, ROLE_BRANCH);
    if (!accept(p, TOKEN_IN)) {
        statement->kind = AST_STATEMENT_LET;
        statement->as.let = bindings;
        return;
    }
    AstExpr *let = ast_expr_new(p, AST_EXPR_LET, keyword);
    let->as.let.bindings = bindings;
    let->as.let.body = parse_expr(p);
    statement->as.expr = ast_expr_finish(p, let);
}

// statement = let | var | bind | expr
static AstStatement parse_statement(Parser *p) {
    const Token *start = p->token;
    AstStatement statement = {AST_STATEMENT_EXPR};
    if (at(p, TOKEN_LET))
        parse_let_statement(p, &statement);
    else if (at_var(p))
        parse_var(p, &statement);
    else if (at_bind(p))
        parse_bind(p, &statement);
    else
        statement.as.expr = parse_expr(p);
    if (at(p, TOKEN_EQUALS) && statement.kind == AST_STATEMENT_EXPR && token_is(start, "var")
        && start + 1 != p->token) {
        Diag *diag = fail(p, "syntax", token_span(p, start + 1), "`var` declares one variable, by its name");
        diag_help(diag, "take the value apart with `let`, then write a `var` for each part that changes");
    } else if (at(p, TOKEN_EQUALS) && statement.kind == AST_STATEMENT_EXPR) {
        Diag *diag = fail(p, "syntax", token_span(p, p->token), "`=` does not assign");
        diag_help(diag, "write `x := ...` to assign, `let x = ...` to name a value, or `var x = ...` to "
                        "declare one variable");
    }
    statement.span = span_from(p, start);
    return statement;
}

static bool at_invariant(const Parser *p) {
    return at_word(p, "invariant") && p->token[1].spaced && starts_atom(peek_ahead(p, 1));
}

// invariant = "invariant" expr
static AstStatement parse_invariant(Parser *p) {
    AstExpr *invariant = ast_expr_new(p, AST_EXPR_INVARIANT, advance(p));
    invariant->as.operand = parse_expr(p);
    return (AstStatement){AST_STATEMENT_EXPR, ast_expr_finish(p, invariant)->span, .as.expr = invariant};
}

static AstExpr *parse_statements(Parser *p, bool takes_invariants) {
    AstExpr *expr = ast_expr_new(p, AST_EXPR_DO, p->token);
    if (p->token->kind == TOKEN_DO) layout_join_line(p);
    expect(p, TOKEN_DO);
    for (Block block = block_open(p, BLOCK_PLAIN); block_next(p, &block);) {
        takes_invariants &= at_invariant(p);
        VEC_PUSH(p->arena, &expr->as.statements, takes_invariants ? parse_invariant(p) : parse_statement(p));
    }
    if (!expr->as.statements.len) fail_expected(p, "an indented statement");
    return ast_expr_finish(p, expr);
}

// do_block = "do" block(statement)
AstExpr *parse_do(Parser *p) {
    return parse_statements(p, false);
}

// loop_body = "do" block(invariant | statement), with the invariants first
AstExpr *parse_loop_body(Parser *p) {
    return parse_statements(p, true);
}
