// `do` blocks and their statements.
#include "syntax/grammar.h"

// The search stops at any keyword, so nested blocks are not searched twice.
bool starts_bind(const Parser *p, const Token *token) {
    for (int depth = 0; !layout_cuts(p, token); token++) {
        TokenKind kind = token->kind;
        if (kind == TOKEN_LEFT_ARROW) return depth == 0;
        depth += token_nesting(kind);
        bool is_keyword = token_is_reserved_word(kind) && kind != TOKEN_UNDERSCORE;
        if (depth == 0 && (kind == TOKEN_COMMA || kind == TOKEN_EQUALS || kind == TOKEN_BAR)) break;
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

static bool at_ghost(const Parser *p) {
    return at_word(p, "ghost")
           && (peek_ahead(p, 1) == TOKEN_LET
               || (peek_ahead(p, 2) == TOKEN_LOWER && token_is(p->token + 1, "var")
                   && (peek_ahead(p, 3) == TOKEN_EQUALS || peek_ahead(p, 3) == TOKEN_HAS_TYPE)));
}

// "ghost" ("let" pattern | "var" lower) ["::" type] "=" expr
static void parse_ghost(Parser *p, AstStatement *statement) {
    advance(p);
    if (!accept(p, TOKEN_LET)) {
        parse_var(p, statement);
        statement->kind = AST_STATEMENT_GHOST_VAR;
        return;
    }
    statement->kind = AST_STATEMENT_GHOST_LET;
    statement->as.bind.pattern = parse_pattern_annotation(p, parse_pattern(p));
    expect(p, TOKEN_EQUALS);
    statement->as.bind.value = parse_expr(p);
}

// Whether it is made of names alone, and so plainly cannot fail. It may be null.
static bool only_names(const AstPattern *pattern) {
    if (!pattern || pattern->kind == AST_PATTERN_WILDCARD || pattern->kind == AST_PATTERN_VARIABLE)
        return true;
    if (pattern->kind == AST_PATTERN_ANNOTATED) return only_names(pattern->as.annotated.pattern);
    if (pattern->kind != AST_PATTERN_TUPLE) return false;
    VEC_EACH (item, pattern->as.items)
        if (!only_names(*item)) return false;
    return true;
}

// In `if c then do let _ = x else y`, the `else` is that of the `if`.
static bool at_let_else(const Parser *p, AstBindingList bindings) {
    return at(p, TOKEN_ELSE) && bindings.len
           && !(p->layout.if_column && only_names(VEC_LAST(bindings)->pattern));
}

// "else" expr, after the one binding
static void parse_let_else(Parser *p, AstStatement *statement, AstBindingList bindings) {
    const AstBinding *binding = VEC_LAST(bindings);
    const AstClause *clause = binding->clauses.items;
    Span keyword = token_span(p, p->token);
    if (!binding->pattern)
        diag_help(fail(p, "let-else", keyword, "a name always matches, so this `else` would never run"),
                  "remove the `else`, or write a pattern that can fail, as in `let Just x = ...`");
    else if (bindings.len > 1 || clause->where.len || clause->guards.items[0].condition
             || binding->storage.unique.present || binding->storage.pin)
        diag_help(fail(p, "let-else", keyword, "`else` follows only a plain `let pattern = value`"),
                  "give this binding a `let` of its own, without guards, `where`, `unique` or `pin`");
    if (p->failed) return;
    outline_mark(p, ROLE_BRANCH);
    advance(p);
    statement->kind = AST_STATEMENT_LET_ELSE;
    statement->as.bind.pattern = binding->pattern;
    statement->as.bind.value = clause->guards.items[0].body;
    statement->as.bind.otherwise = parse_expr(p);
}

// "let" bindings ["in" expr | let_else]
static void parse_let_statement(Parser *p, AstStatement *statement) {
    const Token *keyword = advance(p);
    AstBindingList bindings = parse_local_bindings(p, SCOPE_LET);
    if (at_let_else(p, bindings)) {
        parse_let_else(p, statement, bindings);
        return;
    }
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
    else if (at_ghost(p))
        parse_ghost(p, &statement);
    else if (at_var(p))
        parse_var(p, &statement);
    else if (starts_bind(p, p->token))
        parse_bind(p, &statement);
    else
        statement.as.expr = parse_expr(p);
    if (at(p, TOKEN_EQUALS) && statement.kind == AST_STATEMENT_EXPR && token_is(start, "var")
        && start + 1 != p->token) {
        Diag *diag = fail(p, "syntax", token_span(p, start + 1), "`var` declares one variable, by its name");
        diag_help(diag,
                  token_is(start + 2, ":")
                      ? "a type follows two colons: `var x :: Int = 1`"
                      : "take the value apart with `let`, then write a `var` for each part that changes");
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

// Otherwise `use` is an ordinary name, as in `use <- ask` and `use x`.
static bool at_use(const Parser *p) {
    TokenKind next = peek_ahead(p, 1);
    if (!at_word(p, "use") || (!starts_atom(next) && next != TOKEN_UNDERSCORE)) return false;
    int depth = 0;
    for (const Token *token = p->token + 1; depth >= 0 && !layout_cuts(p, token); token++) {
        bool starts_parameter = token == p->token + 1 || (depth == 0 && token[-1].kind == TOKEN_COMMA);
        if (starts_parameter && starts_bind(p, token)) return true;
        if (token->kind == TOKEN_END || token->kind == TOKEN_SEMICOLON || token->kind > TOKEN_UNDERSCORE)
            break;
        depth += token_nesting(token->kind);
    }
    return false;
}

// use = "use" parameter {"," parameter} "<-" expr
// It is a call whose last argument is a lambda, and `rest` is that lambda's body.
static AstStatement parse_use(Parser *p, AstExpr *rest) {
    const Token *keyword = advance(p);
    AstExpr *lambda = ast_expr_new(p, AST_EXPR_LAMBDA, keyword);
    lambda->as.lambda.body = rest;
    do {
        AstPattern *parameter = at(p, TOKEN_LEFT_PAREN) ? parse_lambda_parameter(p) : parse_pattern(p);
        VEC_PUSH(p->arena, &lambda->as.lambda.parameters, parse_pattern_annotation(p, parameter));
    } while (accept(p, TOKEN_COMMA));
    expect(p, TOKEN_LEFT_ARROW);
    AstExpr *call = ast_expr_new(p, AST_EXPR_APPLY, keyword);
    call->as.apply.function = parse_expr(p);
    VEC_PUSH(p->arena, &call->as.apply.arguments, lambda);
    return (AstStatement){AST_STATEMENT_EXPR, ast_expr_finish(p, call)->span, .as.expr = call};
}

// Stretches the call that a `use` made over the rest of its block, which it returns.
static AstExpr *finish_use(Parser *p, AstStatement *use) {
    AstExpr *lambda = use->as.expr->as.apply.arguments.items[0], *rest = lambda->as.lambda.body;
    if (rest->as.statements.len)
        rest->span = rest->as.statements.items[0].span;
    else
        diag_help(
            fail(p, "syntax", use->span, "nothing follows this `use`"),
            "it passes the rest of its block as a function: write that block's result on the next line");
    ast_expr_finish(p, lambda);
    use->span = ast_expr_finish(p, use->as.expr)->span;
    return ast_expr_finish(p, rest);
}

static AstExpr *parse_statements(Parser *p, bool takes_invariants) {
    AstExpr *expr = ast_expr_new(p, AST_EXPR_DO, p->token), *open = expr;
    if (p->token->kind == TOKEN_DO) layout_join_line(p);
    expect(p, TOKEN_DO);
    uint32_t uses = 0;
    for (Block block = block_open(p, BLOCK_PLAIN); block_next(p, &block);) {
        takes_invariants &= at_invariant(p) || at_word(p, "decreasing");
        if (takes_invariants || !at_use(p)) {
            VEC_PUSH(p->arena, &open->as.statements,
                     takes_invariants && at_invariant(p) ? parse_invariant(p) : parse_statement(p));
            continue;
        }
        AstExpr *rest = ast_expr_new(p, AST_EXPR_DO, p->token);
        VEC_PUSH(p->arena, &open->as.statements, parse_use(p, rest));
        open = rest;
        uses++;
        nest(p);
    }
    for (open = expr; uses > 0; uses--) {
        open = finish_use(p, &VEC_LAST(open->as.statements));
        unnest(p);
    }
    if (!expr->as.statements.len) fail_expected(p, "an indented statement");
    return ast_expr_finish(p, expr);
}

// do_block = "do" block(use | statement)
AstExpr *parse_do(Parser *p) {
    return parse_statements(p, false);
}

// loop_body = "do" block(invariant | statement), with the invariants first
AstExpr *parse_loop_body(Parser *p) {
    return parse_statements(p, true);
}
