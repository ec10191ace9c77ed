// The expressions that start with a keyword. Most reach as far to the right as they can.
#include "syntax/grammar.h"

#include <string.h>

static AstExpr *parse_subject(Parser *p) {
    outline_open(p, FORM_SUBJECT, p->token);
    AstExpr *subject = parse_expr(p);
    outline_close(p);
    return subject;
}

// alternatives = block(alternative)
static AstExpr *parse_alternatives(Parser *p, AstExpr *match) {
    Block block = block_open(p, BLOCK_PLAIN);
    while (block_next(p, &block))
        VEC_PUSH(p->arena, &match->as.match.alternatives, parse_alternative(p));
    if (!match->as.match.alternatives.len && block.brace)
        fail(p, "syntax", span_from(p, block.brace), "a `case` needs at least one alternative");
    if (!match->as.match.alternatives.len) fail_expected(p, "an alternative");
    return ast_expr_finish(p, match);
}

// "case" alternatives, as `x -> case x of` would be
static AstExpr *parse_lambda_case(Parser *p, AstExpr *lambda) {
    AstExpr *match = ast_expr_new(p, AST_EXPR_CASE, advance(p));
    if (at(p, TOKEN_OF))
        diag_help(fail_expected(p, "an alternative"),
                  "`\\case` takes no `of`: its alternatives follow at once");
    AstName argument = made_up_variable(p, "0argument", match->span);
    VEC_PUSH(p->arena, &lambda->as.lambda.parameters, variable_pattern(p, argument));
    match->as.match.scrutinee = name_expr(p, argument, false);
    nest(p);
    lambda->as.lambda.body = parse_alternatives(p, match);
    unnest(p);
    return ast_expr_finish(p, lambda);
}

// lambda = "\" (parameter {parameter} "->" expr | lambda_case)
AstExpr *parse_lambda(Parser *p) {
    AstExpr *lambda = ast_expr_new(p, AST_EXPR_LAMBDA, advance(p));
    if (at(p, TOKEN_CASE)) return parse_lambda_case(p, lambda);
    do
        VEC_PUSH(p->arena, &lambda->as.lambda.parameters, parse_lambda_parameter(p));
    while (at_pattern_atom(p));
    expect(p, TOKEN_ARROW);
    lambda->as.lambda.body = parse_expr(p);
    return ast_expr_finish(p, lambda);
}

// "let" bindings "in" expr
static AstExpr *parse_let(Parser *p) {
    outline_open(p, FORM_CHOICE, p->token);
    const Token *keyword = advance(p);
    AstExpr *let = ast_expr_new(p, AST_EXPR_LET, keyword);
    let->as.let.bindings = parse_local_bindings(p, SCOPE_LET);
    if (p->token->kind == TOKEN_IN) layout_join_line(p);
    outline_mark(p, ROLE_BRANCH);
    if (!accept(p, TOKEN_IN)) {
        Diag *diag = fail_expected(p, "`in`");
        diag_label(diag, token_span(p, keyword), "this `let` is not a statement of a `do` block");
        if (!diag->helps.len) diag_help(diag, "write `let ... in value`, or start the body with `do`");
    }
    let->as.let.body = parse_expr(p);
    outline_close(p);
    return ast_expr_finish(p, let);
}

// Conditionals

AstWeight decode_pair_weight(Parser *p, WrittenAttributes written, const char *remedy) {
    AstWeight weight = decode_attributes(p, written, PLACE_ALTERNATIVE).weight;
    VEC_EACH (attribute, written) {
        if (!remedy || !weight.present || attribute->span.start != weight.span.start
            || strcmp(attribute->name, "unlikely") != 0)
            continue;
        Diag *diag = diag_warning(p->context->diags, "ineffective-weight", weight.span,
                                  "`#[unlikely]` alone makes both outcomes equally likely");
        diag_note(diag, "it is the weight 1, and so is the other outcome");
        diag_help(diag, "%s", remedy);
    }
    return weight;
}

static void append_attributes(Parser *p, WrittenAttributes *list, WrittenAttributes more) {
    VEC_EACH (attribute, more)
        VEC_PUSH(p->scratch, list, *attribute);
}

// {attribute} keyword {attribute} expr. The keyword may line up with the statement that holds the `if`.
static AstExpr *parse_branch(Parser *p, TokenKind keyword, WrittenAttributes *attributes) {
    if (skip_attributes(p->token)->kind == keyword) layout_join_line(p);
    outline_mark(p, ROLE_BRANCH);
    append_attributes(p, attributes, parse_leading_attributes(p));
    expect(p, keyword);
    append_attributes(p, attributes, parse_attributes(p));
    return parse_expr(p);
}

// An `else` that starts a line to the left of this `if`'s line belongs to an `if` further out, if there is
// one.
static bool at_own_else(const Parser *p, uint32_t if_column) {
    const Token *token = p->token;
    if (p->failed || skip_attributes(token)->kind != TOKEN_ELSE) return false;
    if (!token->starts_line) return true;
    if (p->layout.if_column && token->column < if_column) return false;
    return token->column > p->layout.floor || token->column == p->layout.column;
}

static void decode_branch_weights(Parser *p, AstExpr *branch, WrittenAttributes yes, WrittenAttributes no,
                                  const Token *condition) {
    AstWeight no_weight = decode_attributes(p, no, PLACE_ALTERNATIVE).weight;
    bool paired = false;
    VEC_EACH (attribute, yes)
        paired |= attribute->span.start < condition->start && attribute_is_weight(attribute);
    bool implicit = paired && !no_weight.present;
    const char *remedy = branch->as.branch.no ? "weigh the other branch too: write `else #[likely]`"
                                              : "write `if unlikely (...)`, or add `else #[likely] ()`";
    AstWeight yes_weight = decode_pair_weight(p, yes, implicit ? remedy : nullptr);
    if (implicit && yes_weight.present) no_weight = (AstWeight){true, 1, yes_weight.span};
    branch->as.branch.yes_weight = yes_weight;
    branch->as.branch.no_weight = no_weight;
}

// "if" {attribute} expr then_branch [else_branch]
static AstExpr *parse_if(Parser *p) {
    outline_open(p, FORM_CHOICE, p->token);
    AstExpr *branch = ast_expr_new(p, AST_EXPR_IF, advance(p));
    uint32_t column = p->line_column, outer_column = p->layout.if_column;
    WrittenAttributes yes = parse_attributes(p), no = {};
    const Token *condition = p->token;
    branch->as.branch.condition = parse_subject(p);
    p->layout.if_column = column;
    branch->as.branch.yes = parse_branch(p, TOKEN_THEN, &yes);
    p->layout.if_column = outer_column;
    if (at_own_else(p, column)) branch->as.branch.no = parse_branch(p, TOKEN_ELSE, &no);
    outline_close(p);
    decode_branch_weights(p, branch, yes, no, condition);
    return ast_expr_finish(p, branch);
}

// "case" expr "of" alternatives
static AstExpr *parse_case(Parser *p) {
    AstExpr *match = ast_expr_new(p, AST_EXPR_CASE, advance(p));
    match->as.match.scrutinee = parse_subject(p);
    expect(p, TOKEN_OF);
    return parse_alternatives(p, match);
}

// Loops

static AstExpr *parse_loop_head(Parser *p) {
    p->loop_head = p->token;
    return parse_subject(p);
}

static AstName name_in_attribute(const Parser *p, const char *text, Span span) {
    Symbols *symbols = p->context->symbols;
    const char *dot = strrchr(text, '.');
    return (AstName){.symbol = symbol_of(symbols, dot ? dot + 1 : text),
                     .qualifier = dot ? symbol_intern(symbols, (Text){text, (size_t)(dot - text)}) : nullptr,
                     .span = span};
}

// {attribute} "while" expr loop_body
static AstExpr *parse_while(Parser *p) {
    WrittenAttributes attributes = parse_leading_attributes(p);
    AstExpr *loop = ast_expr_new(p, AST_EXPR_WHILE, p->token);
    expect(p, TOKEN_WHILE);
    AstAttributes decoded = decode_attributes(p, attributes, PLACE_LOOP);
    loop->as.while_loop.bound = decoded.bound;
    loop->as.while_loop.forever = decoded.forever;
    if (decoded.bound_name)
        loop->as.while_loop.bound_name = name_in_attribute(p, decoded.bound_name, decoded.bound.span);
    loop->as.while_loop.condition = parse_loop_head(p);
    loop->as.while_loop.body = parse_loop_body(p);
    return ast_expr_finish(p, loop);
}

// "for" pattern "in" expr loop_body
static AstExpr *parse_for(Parser *p) {
    AstExpr *loop = ast_expr_new(p, AST_EXPR_FOR, advance(p));
    loop->as.for_loop.pattern = parse_pattern(p);
    expect(p, TOKEN_IN);
    loop->as.for_loop.collection = parse_loop_head(p);
    loop->as.for_loop.body = parse_loop_body(p);
    return ast_expr_finish(p, loop);
}

// The rest

// "return" [["$"] expr]
static AstExpr *parse_return(Parser *p) {
    const Token *keyword = advance(p);
    AstExpr *expr = ast_expr_new(p, AST_EXPR_RETURN, keyword);
    expr->as.operand =
        accept_word(p, "$") || at_expr(p) ? parse_expr(p) : ast_expr_new(p, AST_EXPR_TUPLE, keyword);
    return ast_expr_finish(p, expr);
}

// "try" ("$" expr | keyword_expr | application)
static AstExpr *parse_try(Parser *p) {
    AstExpr *expr = ast_expr_new(p, AST_EXPR_TRY, advance(p));
    nest(p);
    expr->as.operand = accept_word(p, "$") ? parse_expr(p) : parse_keyword_expr(p);
    if (!expr->as.operand) expr->as.operand = parse_application(p);
    unnest(p);
    return ast_expr_finish(p, expr);
}

// In `while region x do`, `region` is a function.
static bool at_region(const Parser *p) {
    if (!at_word(p, "region") || peek_ahead(p, 1) != TOKEN_LOWER) return false;
    if (p->token == p->loop_head) return false;
    return peek_ahead(p, 2) == TOKEN_DO
           || (token_is(p->token + 2, "pin") && peek_ahead(p, 3) == TOKEN_LEFT_PAREN);
}

// "region" lower ["pin" "(" integer ")"] do_block
static AstExpr *parse_region(Parser *p) {
    AstExpr *region = ast_expr_new(p, AST_EXPR_REGION, advance(p));
    region->as.region.name = expect_name(p, TOKEN_LOWER, "the region's name");
    const Token *pin = p->token;
    if (accept_word(p, "pin")) {
        outline_mark(p, ROLE_TIGHT);
        expect(p, TOKEN_LEFT_PAREN);
        uint64_t bytes = expect_integer(p, "the region's budget in bytes");
        expect(p, TOKEN_RIGHT_PAREN);
        region->as.region.budget = (AstAmount){true, bytes, span_from(p, pin)};
    }
    region->as.region.body = parse_do(p);
    return ast_expr_finish(p, region);
}

// "asm" string {argument}
static AstExpr *parse_asm(Parser *p) {
    AstExpr *expr = ast_expr_new(p, AST_EXPR_ASM, advance(p));
    expr->as.assembly.text = advance(p)->string;
    expr->as.assembly.operands = parse_call_arguments(p);
    return ast_expr_finish(p, expr);
}

// In `while not critical do`, `critical` is a variable: no bracket or `do` has opened since the head began.
static bool ends_loop_head(const Parser *p) {
    int depth = 0;
    for (const Token *token = p->loop_head; token && token < p->token; token++) {
        depth += (token->kind == TOKEN_LEFT_PAREN) - (token->kind == TOKEN_RIGHT_PAREN);
        if (token->kind == TOKEN_DO && depth == 0) return false;
    }
    return p->loop_head && depth == 0;
}

static bool at_block_word(Parser *p, const char *word) {
    return at_word(p, word) && peek_ahead(p, 1) == TOKEN_DO && !ends_loop_head(p);
}

// ("critical" | "threads" | "spawn") do_block
static AstExpr *parse_block_form(Parser *p, AstExprKind kind) {
    AstExpr *expr = ast_expr_new(p, kind, advance(p));
    expr->as.operand = parse_do(p);
    return ast_expr_finish(p, expr);
}

AstExpr *parse_keyword_expr(Parser *p) {
    switch (peek(p)) {
    case TOKEN_LET:
        return parse_let(p);
    case TOKEN_IF:
        return parse_if(p);
    case TOKEN_CASE:
        return parse_case(p);
    case TOKEN_DO:
        return parse_do(p);
    case TOKEN_ATTRIBUTE:
        return skip_attributes(p->token)->kind == TOKEN_WHILE ? parse_while(p) : nullptr;
    case TOKEN_WHILE:
        return parse_while(p);
    case TOKEN_FOR:
        return parse_for(p);
    case TOKEN_BREAK:
        return ast_expr_new(p, AST_EXPR_BREAK, advance(p));
    case TOKEN_CONTINUE:
        return ast_expr_new(p, AST_EXPR_CONTINUE, advance(p));
    case TOKEN_RETURN:
        return parse_return(p);
    case TOKEN_TRY:
        return parse_try(p);
    default:
        if (at_region(p)) return parse_region(p);
        if (at_block_word(p, "critical")) return parse_block_form(p, AST_EXPR_CRITICAL);
        if (at_block_word(p, "threads")) return parse_block_form(p, AST_EXPR_THREADS);
        if (at_block_word(p, "spawn")) return parse_block_form(p, AST_EXPR_SPAWN);
        return at_word(p, "asm") && peek_ahead(p, 1) == TOKEN_STRING ? parse_asm(p) : nullptr;
    }
}
