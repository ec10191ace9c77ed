// Patterns.
#include "syntax/grammar.h"

static AstPattern *pattern_new(Parser *p, AstPatternKind kind, const Token *start) {
    return ARENA_NEW(p->arena, AstPattern, kind, span_from(p, start));
}

static AstPattern *pattern_finish(Parser *p, AstPattern *pattern) {
    pattern->span = span_join(pattern->span, token_span(p, p->token - 1));
    return pattern;
}

static bool is_number(TokenKind kind) {
    return kind == TOKEN_INTEGER || kind == TOKEN_FLOAT;
}

static bool at_literal(const Parser *p) {
    return is_number(peek(p)) || at(p, TOKEN_CHAR) || at(p, TOKEN_STRING);
}

bool at_pattern_atom(const Parser *p) {
    TokenKind kind = peek(p);
    return kind == TOKEN_LOWER || kind == TOKEN_UPPER || kind == TOKEN_UNDERSCORE || kind == TOKEN_LEFT_PAREN
           || kind == TOKEN_LEFT_BRACKET || at_literal(p);
}

AstPattern *parse_pattern_annotation(Parser *p, AstPattern *pattern) {
    if (!accept(p, TOKEN_HAS_TYPE)) return pattern;
    AstType *type = parse_type(p);
    return pattern_finish(p, ARENA_NEW(p->arena, AstPattern, AST_PATTERN_ANNOTATED, pattern->span,
                                       .as.annotated = {pattern, type}));
}

// inner = pattern {"|" pattern} ["::" type]
static AstPattern *parse_inner_pattern(Parser *p) {
    AstPattern *pattern = parse_pattern(p);
    if (at(p, TOKEN_BAR)) {
        AstPatternList choices = {};
        VEC_PUSH(p->arena, &choices, pattern);
        while (accept(p, TOKEN_BAR))
            VEC_PUSH(p->arena, &choices, parse_pattern(p));
        pattern = pattern_finish(
            p, ARENA_NEW(p->arena, AstPattern, AST_PATTERN_OR, pattern->span, .as.items = choices));
    }
    return parse_pattern_annotation(p, pattern);
}

// "(" [inner {"," inner}] ")" | "[" [inner {"," inner}] "]"
static AstPattern *parse_sequence_pattern(Parser *p, AstPatternKind kind, TokenKind closer) {
    Bracket bracket = bracket_open(p);
    AstPattern *pattern = pattern_new(p, kind, bracket.opener);
    bool is_tuple = kind == AST_PATTERN_TUPLE;
    for (bool more = !at(p, closer); more;
         more = is_tuple ? accept(p, TOKEN_COMMA) : bracket_continues(p, closer))
        VEC_PUSH(p->arena, &pattern->as.items, parse_inner_pattern(p));
    bracket_close(p, bracket, closer);
    return is_tuple && pattern->as.items.len == 1 ? pattern->as.items.items[0] : pattern_finish(p, pattern);
}

AstPattern *variable_pattern(Parser *p, AstName name) {
    return ARENA_NEW(p->arena, AstPattern, AST_PATTERN_VARIABLE, name.span, .as.variable = name);
}

// Upper "{" [field {"," field}] "}", where field = lower ["=" inner]
static AstPattern *parse_record_pattern(Parser *p, AstName name) {
    AstPattern *pattern =
        ARENA_NEW(p->arena, AstPattern, AST_PATTERN_RECORD, name.span, .as.record.name = name);
    Bracket bracket = bracket_open(p);
    for (bool more = !at(p, TOKEN_RIGHT_BRACE); more; more = bracket_continues(p, TOKEN_RIGHT_BRACE)) {
        if (at_word(p, ".."))
            diag_help(fail(p, "syntax", token_span(p, p->token), "a record pattern takes no `..`"),
                      "name the fields that you need, and leave the others out");
        AstName field = expect_field_name(p);
        AstPattern *value = accept_field_value(p) ? parse_inner_pattern(p) : variable_pattern(p, field);
        VEC_PUSH(p->arena, &pattern->as.record.fields, (AstFieldPattern){field, value});
    }
    bracket_close(p, bracket, TOKEN_RIGHT_BRACE);
    return pattern_finish(p, pattern);
}

// lower ["@" pattern_atom]
static AstPattern *parse_named_pattern(Parser *p) {
    AstName name = expect_name(p, TOKEN_LOWER, "a pattern");
    if (!accept(p, TOKEN_AT)) return variable_pattern(p, name);
    nest(p);
    AstPattern *inner = parse_pattern_atom(p);
    unnest(p);
    return pattern_finish(
        p, ARENA_NEW(p->arena, AstPattern, AST_PATTERN_AS, name.span, .as.named = {name, inner}));
}

static AstPattern *parse_literal_pattern(Parser *p) {
    AstPattern *pattern = pattern_new(p, AST_PATTERN_LITERAL, p->token);
    bool negative = accept_word(p, "-");
    if (negative) outline_mark(p, ROLE_TIGHT);
    pattern->as.literal = take_literal(p);
    pattern->as.literal.negative = negative;
    return pattern_finish(p, pattern);
}

// pattern_atom = "_" | named | literal | Upper | record | tuple | list
AstPattern *parse_pattern_atom(Parser *p) {
    if (at(p, TOKEN_UNDERSCORE)) return pattern_new(p, AST_PATTERN_WILDCARD, advance(p));
    if (at_literal(p)) return parse_literal_pattern(p);
    if (at(p, TOKEN_LEFT_PAREN)) return parse_sequence_pattern(p, AST_PATTERN_TUPLE, TOKEN_RIGHT_PAREN);
    if (at(p, TOKEN_LEFT_BRACKET)) return parse_sequence_pattern(p, AST_PATTERN_LIST, TOKEN_RIGHT_BRACKET);
    bool is_event = at(p, TOKEN_LOWER) && p->token->qualifier; // Such as `Door.open`.
    if (!at(p, TOKEN_UPPER) && !is_event) return parse_named_pattern(p);
    AstName name = take_name(p);
    if (at(p, TOKEN_LEFT_BRACE)) return parse_record_pattern(p, name);
    return ARENA_NEW(p->arena, AstPattern, AST_PATTERN_CONSTRUCTOR, name.span, .as.constructor.name = name);
}

static bool at_signed_literal(const Parser *p) {
    return at_literal(p) || (at_word(p, "-") && is_number(peek_ahead(p, 1)));
}

static __int128 ordinal_of(AstLiteral literal) {
    if (literal.kind == AST_LITERAL_CHAR) return literal.as.code_point;
    return literal.negative ? -(__int128)literal.as.magnitude : literal.as.magnitude;
}

static AstLiteral literal_before(AstLiteral literal) {
    __int128 before = ordinal_of(literal) - 1;
    if (literal.kind == AST_LITERAL_CHAR)
        return (AstLiteral){literal.kind, .as.code_point = before == LAST_SURROGATE ? FIRST_SURROGATE - 1
                                                                                    : (uint32_t)before};
    return (AstLiteral){literal.kind, before < 0, .as.magnitude = (uint64_t)(before < 0 ? -before : before)};
}

// literal_or_range = ["-"] literal [("..=" | "..<") ["-"] literal]
static AstPattern *parse_literal_or_range(Parser *p) {
    AstPattern *pattern = parse_literal_pattern(p);
    if (at_word(p, "..") || at_word(p, "..."))
        diag_help(fail_expected(p, "`..=` or `..<`"), "`1 ..= 9` includes its end, and `1 ..< 10` does not");
    bool is_closed = accept_word(p, "..=");
    if (!is_closed && !accept_word(p, "..<")) return pattern;
    const char *remedy = "compare in a guard instead, as in `x | x >= low && x < high`";
    if (!at_signed_literal(p)) diag_help(fail_expected(p, "the literal that ends the range"), "%s", remedy);
    AstLiteral first = pattern->as.literal, end = parse_literal_pattern(p)->as.literal;
    Span span = pattern_finish(p, pattern)->span;
    if (first.kind != end.kind || (first.kind != AST_LITERAL_INTEGER && first.kind != AST_LITERAL_CHAR))
        diag_help(fail(p, "syntax", span, "a range pattern lies between two whole numbers or two characters"),
                  "%s", remedy);
    else if (ordinal_of(first) > ordinal_of(end) - !is_closed)
        diag_help(fail(p, "literal-range", span, "this range is empty, so it matches nothing"),
                  "put the smaller end first; `..=` includes the larger, and `..<` does not");
    if (p->failed) return pattern;
    return ARENA_NEW(p->arena, AstPattern, AST_PATTERN_RANGE, span,
                     .as.range = {first, is_closed ? end : literal_before(end)});
}

// pattern_application = literal_or_range | Upper {pattern_atom} | pattern_atom
static AstPattern *parse_pattern_application(Parser *p) {
    if (at_signed_literal(p)) return parse_literal_or_range(p);
    bool bare = at(p, TOKEN_UPPER);
    AstPattern *pattern = parse_pattern_atom(p);
    while (bare && pattern->kind == AST_PATTERN_CONSTRUCTOR && at_pattern_atom(p)) {
        VEC_PUSH(p->arena, &pattern->as.constructor.arguments, parse_pattern_atom(p));
        pattern_finish(p, pattern);
    }
    return pattern;
}

// pattern = pattern_application [":" pattern]
AstPattern *parse_pattern(Parser *p) {
    nest(p);
    AstPattern *pattern = parse_pattern_application(p);
    if (at_word(p, ":")) {
        AstPattern *head = pattern;
        pattern = ARENA_NEW(p->arena, AstPattern, AST_PATTERN_CONSTRUCTOR, head->span,
                            .as.constructor.name = take_name(p));
        VEC_PUSH(p->arena, &pattern->as.constructor.arguments, head);
        VEC_PUSH(p->arena, &pattern->as.constructor.arguments, parse_pattern(p));
        pattern_finish(p, pattern);
    }
    unnest(p);
    return pattern;
}

static bool at_parameter_mode(const Parser *p, AstMode *mode) {
    if (!at(p, TOKEN_LEFT_PAREN)) return false;
    TokenKind after = peek_ahead(p, 2);
    if (after != TOKEN_LOWER && after != TOKEN_UNDERSCORE && after != TOKEN_LEFT_PAREN) return false;
    const Token *word = p->token + 1;
    *mode = token_is(word, "inout")  ? AST_MODE_INOUT
            : token_is(word, "sink") ? AST_MODE_SINK
                                     : AST_MODE_UNIQUE;
    return *mode != AST_MODE_UNIQUE || token_is(word, "unique");
}

// parameter = "(" ("inout" | "sink" | "unique") inner ")" | pattern_atom
AstPattern *parse_lambda_parameter(Parser *p) {
    AstMode mode;
    if (!at_parameter_mode(p, &mode)) return parse_pattern_atom(p);
    Bracket bracket = bracket_open(p);
    advance(p);
    AstPattern *pattern = pattern_new(p, AST_PATTERN_MODE, bracket.opener);
    pattern->as.mode.mode = mode;
    pattern->as.mode.pattern = parse_inner_pattern(p);
    bracket_close(p, bracket, TOKEN_RIGHT_PAREN);
    return pattern_finish(p, pattern);
}
