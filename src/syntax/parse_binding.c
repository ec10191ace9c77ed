// Signatures, equations and alternatives, one at a time. group.c joins them into bindings.
#include "syntax/grammar.h"

// Right-hand sides

// condition = [pattern ["::" type] "<-"] expr
static AstExpr *parse_condition(Parser *p) {
    if (!starts_bind(p, p->token)) return parse_expr(p);
    AstExpr *test = ast_expr_new(p, AST_EXPR_MATCHES, p->token);
    test->as.matches.pattern = parse_pattern_annotation(p, parse_pattern(p));
    expect(p, TOKEN_LEFT_ARROW);
    test->as.matches.value = parse_expr(p);
    return ast_expr_finish(p, test);
}

// condition {"," condition}, joined by the prelude's `&&`
static AstExpr *parse_conditions(Parser *p) {
    AstExpr *first = parse_condition(p);
    if (!at(p, TOKEN_COMMA)) return first;
    AstExpr *chain = ARENA_NEW(p->arena, AstExpr, AST_EXPR_CHAIN, first->span);
    VEC_PUSH(p->arena, &chain->as.chain, (AstLink){.operand = first});
    while (at(p, TOKEN_COMMA)) {
        Symbols *symbols = p->context->symbols;
        AstName and = {symbol_of(symbols, "Prelude"), symbol_of(symbols, "&&"), token_span(p, advance(p)),
                       true};
        VEC_PUSH(p->arena, &chain->as.chain, (AstLink){.op.name = and, .operand = parse_condition(p)});
    }
    return ast_expr_finish(p, chain);
}

// guard = "|" {attribute} conditions separator expr
static AstGuard parse_guard(Parser *p, TokenKind separator) {
    outline_open(p, FORM_GUARD, p->token);
    outline_mark(p, ROLE_CASE);
    const Token *start = advance(p);
    AstGuard guard = {
        .weight = decode_pair_weight(p, parse_attributes(p), "write `| unlikely (...)`, or `| #[cold] ...`")};
    guard.condition = parse_conditions(p);
    outline_mark(p, ROLE_SEPARATOR);
    expect(p, separator);
    guard.body = parse_expr(p);
    outline_close(p);
    guard.span = span_from(p, start);
    return guard;
}

// body = (separator expr | guard {guard}) ["where" bindings]
static void parse_body(Parser *p, AstClause *clause, TokenKind separator, const Token *start) {
    while (at(p, TOKEN_BAR))
        VEC_PUSH(p->arena, &clause->guards, parse_guard(p, separator));
    if (!clause->guards.len) {
        if (separator == TOKEN_ARROW) outline_mark(p, ROLE_SEPARATOR);
        expect(p, separator);
        AstExpr *body = parse_expr(p);
        VEC_PUSH(p->arena, &clause->guards, (AstGuard){.body = body, .span = body->span});
    }
    if (accept(p, TOKEN_WHERE)) clause->where = parse_local_bindings(p, SCOPE_WHERE);
    clause->span = span_from(p, start);
}

// alternative = {attribute} pattern body("->")
AstClause parse_alternative(Parser *p) {
    AstClause clause = {.weight =
                            decode_attributes(p, parse_leading_attributes(p), PLACE_ALTERNATIVE).weight};
    const Token *start = p->token;
    if (clause.weight.present) outline_mark(p, ROLE_HEAD);
    VEC_PUSH(p->arena, &clause.patterns, parse_pattern(p));
    parse_body(p, &clause, TOKEN_ARROW, start);
    return clause;
}

// Storage

static bool at_pin(const Parser *p, uint32_t distance) {
    return peek_ahead(p, distance + 2) == TOKEN_UPPER && token_is(p->token + distance, "pin")
           && p->token[distance + 1].kind == TOKEN_LEFT_PAREN
           && peek_ahead(p, distance + 3) == TOKEN_RIGHT_PAREN;
}

bool at_storage(const Parser *p, uint32_t distance) {
    TokenKind next = peek_ahead(p, distance + 1);
    bool names_follow = next == TOKEN_LOWER || next == TOKEN_LEFT_PAREN;
    return names_follow && (token_is(p->token + distance, "unique") || at_pin(p, distance));
}

// "pin" "(" tier ")"
static void parse_pin(Parser *p, AstStorage *storage) {
    static const char *const TIERS[] = {[AST_PIN_T0] = "T0", [AST_PIN_T1] = "T1",   [AST_PIN_T2] = "T2",
                                        [AST_PIN_T3] = "T3", [AST_PIN_T4A] = "T4a", [AST_PIN_T4B] = "T4b"};
    const Token *start = advance(p);
    outline_mark(p, ROLE_TIGHT);
    expect(p, TOKEN_LEFT_PAREN);
    for (AstPin pin = AST_PIN_T0; pin <= AST_PIN_T4B && !storage->pin; pin++)
        if (accept_word(p, TIERS[pin])) storage->pin = pin;
    if (!storage->pin) fail_expected(p, "a tier: `T0`, `T1`, `T2`, `T3`, `T4a` or `T4b`");
    expect(p, TOKEN_RIGHT_PAREN);
    storage->pin_span = span_from(p, start);
}

// storage = ["unique"] [pin], in either order
AstStorage parse_storage(Parser *p) {
    AstStorage storage = {};
    while (at_storage(p, 0)) {
        bool is_pin = at_pin(p, 0);
        if (is_pin ? storage.pin != AST_PIN_NONE : storage.unique.present)
            fail(p, "syntax", token_span(p, p->token), "`%s` is written twice", p->token->symbol->text);
        else if (is_pin)
            parse_pin(p, &storage);
        else
            storage.unique = (AstFlag){true, token_span(p, advance(p))};
    }
    return storage;
}

// Left-hand sides

static bool is_local(BindingScope scope) {
    return scope == SCOPE_LET || scope == SCOPE_WHERE;
}

// Written as a prefix, these would silently define an operator.
static void refuse_prefix_operator(Parser *p) {
    const char *help =
        at_prefix(p, "!")   ? "every value is already strict; leave out the `!`"
        : at_prefix(p, "-") ? "put a negative number in parentheses: `(-1)`"
        : at_prefix(p, "&")
            ? "only the call says `&`; the signature says `inout`, and the parameter is a plain name"
            : nullptr;
    if (help)
        diag_help(fail(p, "syntax", token_span(p, p->token), "expected a pattern, found `%s`",
                       p->token->symbol->text),
                  "%s", help);
}

static bool at_function_name(const Parser *p) {
    if (at_operator_name(p)) return true;
    TokenKind next = peek_ahead(p, 1);
    return at(p, TOKEN_LOWER) && next != TOKEN_AT && next != TOKEN_OPERATOR && next != TOKEN_BACKTICK;
}

// variable {attribute} {pattern_atom}
static void parse_prefix_left(Parser *p, BindingPart *part) {
    part->name = expect_variable(p, "the name to define");
    part->clause_attributes = parse_attributes(p);
    while (at_pattern_atom(p))
        VEC_PUSH(p->arena, &part->clause.patterns, parse_pattern_atom(p));
    refuse_prefix_operator(p);
    if (token_is_reserved_word(peek(p))) expect_name(p, TOKEN_LOWER, "a parameter or `=`");
}

// pattern [operator pattern]
static void parse_infix_left(Parser *p, BindingPart *part, BindingScope scope) {
    if (!at_pattern_atom(p)) fail_expected(p, is_local(scope) ? "a binding" : "a declaration");
    AstPattern *pattern = parse_pattern(p);
    refuse_prefix_operator(p);
    if (!at_operator(p)) {
        part->kind = PART_PATTERN;
        part->pattern = parse_pattern_annotation(p, pattern);
        return;
    }
    AstOperator op = parse_operator(p);
    if (op.is_constructor || op.name.qualifier)
        diag_help(fail(p, "syntax", op.name.span, "`%s` cannot be defined here", op.name.symbol->text),
                  "a function's name is unqualified, and starts with neither a capital nor `:`");
    part->name = op.name;
    VEC_PUSH(p->arena, &part->clause.patterns, pattern);
    VEC_PUSH(p->arena, &part->clause.patterns, parse_pattern(p));
}

static void refuse_pattern_binding(Parser *p, const BindingPart *part) {
    Diag *diag =
        fail(p, "syntax", part->pattern->span, "expected the name of a function or a value, found a pattern");
    if (part->pattern->kind == AST_PATTERN_CONSTRUCTOR
        && symbol_is(part->pattern->as.constructor.name.symbol, ":"))
        diag_help(diag, "a signature has two colons: `name :: Type`");
    else
        diag_help(
            diag,
            "a definition's name starts with a small letter; only `let` and `where` can bind a pattern");
}

// equation = (prefix_left | infix_left) body("=")
static void parse_equation(Parser *p, BindingPart *part, BindingScope scope) {
    const Token *start = p->token;
    part->kind = PART_EQUATION;
    if (at_function_name(p))
        parse_prefix_left(p, part);
    else
        parse_infix_left(p, part, scope);
    if (part->kind == PART_PATTERN && !is_local(scope)) refuse_pattern_binding(p, part);
    // Without its `=`, this may be anything, and so may have defined any name.
    if (scope == SCOPE_MODULE && !at(p, TOKEN_EQUALS) && !at(p, TOKEN_BAR)) p->module->incomplete = true;
    p->lost_definitions |= p->failed && !is_local(scope) && !part->name.symbol;
    parse_body(p, &part->clause, TOKEN_EQUALS, start);
}

static bool at_signature(const Parser *p) {
    uint32_t length = at_operator_name(p) ? 3 : at(p, TOKEN_LOWER);
    TokenKind next = peek_ahead(p, length);
    return length && (next == TOKEN_HAS_TYPE || next == TOKEN_COMMA);
}

// signature = variable {"," variable} "::" (claim | scheme [body("=")])
static void parse_signature(Parser *p, BindingPart part, BindingParts *parts) {
    const Token *start = p->token;
    uint32_t first = parts->len;
    do {
        part.name = expect_variable(p, "a name");
        if (!p->failed) VEC_PUSH(p->scratch, parts, part);
    } while (accept(p, TOKEN_COMMA));
    expect(p, TOKEN_HAS_TYPE);
    AstScheme *scheme = part.proof ? parse_claim(p, part.proof) : parse_scheme(p);
    for (uint32_t i = first; i < parts->len; i++)
        parts->items[i].signature = scheme;
    if (part.proof || parts->len != first + 1 || !at(p, TOKEN_EQUALS)) return;
    BindingPart equation = {PART_EQUATION, part.name};
    parse_body(p, &equation.clause, TOKEN_EQUALS, start);
    VEC_PUSH(p->scratch, parts, equation);
}

// preamble = {attribute} ["pub"]
Preamble parse_preamble(Parser *p) {
    Preamble preamble = {p->token, parse_leading_attributes(p)};
    TokenKind next = peek_ahead(p, 1);
    if (at_word(p, "pub") && (next == TOKEN_LOWER || next == TOKEN_LEFT_PAREN))
        preamble.public = (AstFlag){true, token_span(p, advance(p))};
    return preamble;
}

void refuse_public(Parser *p, const Preamble *preamble, const char *what, const char *help) {
    if (!preamble->public.present) return;
    Diag *diag = diag_error(parser_diags(p), "syntax", preamble->public.span, "%s cannot be `pub`", what);
    diag_help(diag, "%s", help);
}

// ["proof" | "assume"]. Either is a function's name in the equations that follow its own signature.
static AstProof *parse_proof_keyword(Parser *p, BindingParts parts) {
    if (peek_ahead(p, 1) != TOKEN_LOWER) return nullptr;
    bool declares = peek_ahead(p, 2) == TOKEN_HAS_TYPE;
    if (!declares && parts.len && VEC_LAST(parts).name.symbol == p->token->symbol) return nullptr;
    bool assumed = declares && accept_word(p, "assume");
    return assumed || accept_word(p, "proof") ? ARENA_NEW(p->arena, AstProof, assumed) : nullptr;
}

void parse_binding_part(Parser *p, const Block *block, BindingScope scope, const Preamble *preamble,
                        BindingParts *parts) {
    BindingPart part = {PART_SIGNATURE, .attributes = preamble->attributes,
                        .is_public = scope == SCOPE_MODULE && preamble->public.present};
    if (scope != SCOPE_MODULE)
        refuse_public(p, preamble, is_local(scope) ? "a local binding" : "a method",
                      is_local(scope) ? "move it to the top level"
                                      : "methods are as public as their `signature`");
    if (scope == SCOPE_LET) part.storage = parse_storage(p);
    if (!is_local(scope)) part.proof = parse_proof_keyword(p, *parts);
    uint32_t first = parts->len;
    if (at_signature(p)) {
        parse_signature(p, part, parts);
    } else {
        if (part.is_public)
            refuse_public(p, preamble, "an equation",
                          "give the function a signature, and put `pub` before that");
        parse_equation(p, &part, scope);
        VEC_PUSH(p->scratch, parts, part);
    }
    if (is_local(scope) || block_end_item(p, block)) return;
    for (uint32_t i = first; i < parts->len; i++)
        parts->items[i].kind = PART_BROKEN;
}

// `let mut x = 1` would define a function named `mut`.
static void refuse_mut(Parser *p) {
    if (!at_word(p, "mut") || peek_ahead(p, 1) != TOKEN_LOWER) return;
    Diag *diag = fail(p, "syntax", span_join(token_span(p, p->token - 1), token_span(p, p->token)),
                      "there is no `let mut`");
    diag_help(diag, "write `var %s = ...`", p->token[1].symbol->text);
}

// bindings = block(preamble storage (signature | equation))
AstBindingList parse_local_bindings(Parser *p, BindingScope scope) {
    BindingParts parts = {};
    nest(p);
    if (scope == SCOPE_LET) refuse_mut(p);
    for (Block block = block_open(p, scope == SCOPE_LET ? BLOCK_HANGING : BLOCK_PLAIN);
         block_next(p, &block);) {
        Preamble preamble = parse_preamble(p);
        parse_binding_part(p, &block, scope, &preamble, &parts);
    }
    if (scope == SCOPE_LET && !parts.len) fail_expected(p, "a binding");
    unnest(p);
    return p->failed ? (AstBindingList){} : group_bindings(p, parts, scope);
}
