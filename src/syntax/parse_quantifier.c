// Quantifiers. Each is read as a call of the prover's own function, with its body as a lambda.
#include "syntax/grammar.h"

// `let a = exists b in c` is none.
static bool has_range_and_arrow(const Parser *p, const Token *in) {
    bool has_range = false;
    int depth = 0;
    for (const Token *token = in + 1; token->kind != TOKEN_END && !layout_cuts(p, token); token++) {
        if (depth == 0 && token->kind == TOKEN_ARROW) return has_range;
        has_range |= depth == 0 && (token_is(token, "..<") || token_is(token, "..="));
        depth += token_nesting(token->kind);
        if (depth < 0 || (depth == 0 && token_is_reserved_word(token->kind))) break;
    }
    return false;
}

static const Token *after_binder(const Parser *p) {
    const Token *token = p->token + 1;
    int depth = 0;
    do
        depth += token_nesting(token++->kind);
    while (depth > 0 && token->kind != TOKEN_END && !layout_cuts(p, token));
    return token;
}

bool at_quantifier(const Parser *p) {
    if (!at_word(p, "forall") && !at_word(p, "exists")) return false;
    bool has_type = peek_ahead(p, 1) == TOKEN_LEFT_PAREN && peek_ahead(p, 3) == TOKEN_HAS_TYPE;
    if (!has_type && peek_ahead(p, 2) != TOKEN_IN) return false;
    const Token *next = after_binder(p);
    return next->kind == TOKEN_ARROW
           || (next->kind == TOKEN_IN && (at_word(p, "forall") || has_range_and_arrow(p, next)));
}

static bool is_closed(const AstExpr *range) {
    for (uint32_t i = 1; range->kind == AST_EXPR_CHAIN && i < range->as.chain.len; i++)
        if (symbol_is(range->as.chain.items[i].op.name.symbol, "..=")) return true;
    return false;
}

// quantifier = ("forall" | "exists") (pattern_atom "in" expr | "(" lower "::" type ")") "->" expr
AstExpr *parse_quantifier(Parser *p) {
    bool is_universal = at_word(p, "forall"), has_range = after_binder(p)->kind == TOKEN_IN;
    AstExpr *call = ast_expr_new(p, AST_EXPR_APPLY, advance(p));
    const char *domain = "Of";
    AstExpr *body = ast_expr_new(p, AST_EXPR_LAMBDA, p->token);
    VEC_PUSH(p->arena, &body->as.lambda.parameters, parse_pattern_atom(p));
    if (has_range) {
        expect(p, TOKEN_IN);
        VEC_PUSH(p->arena, &call->as.apply.arguments, parse_expr(p));
        domain = is_closed(call->as.apply.arguments.items[0]) ? "Through" : "In";
    }
    Symbols *symbols = p->context->symbols;
    const char *form = arena_format(p->scratch, "%s%s", is_universal ? "forall" : "exists", domain);
    AstName name = {symbol_of(symbols, "Prelude"), symbol_of(symbols, form), call->span, true};
    call->as.apply.function = ARENA_NEW(p->arena, AstExpr, AST_EXPR_VARIABLE, call->span, .as.name = name);
    if (!accept(p, TOKEN_ARROW))
        diag_help(fail_expected(p, "`->`"), "write `forall i in 0 ..< n -> xs[i] > 0`");
    body->as.lambda.body = parse_expr(p);
    VEC_PUSH(p->arena, &call->as.apply.arguments, ast_expr_finish(p, body));
    return ast_expr_finish(p, call);
}
