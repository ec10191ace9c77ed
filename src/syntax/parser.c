#include "syntax/parser.h"

#include "syntax/mistakes.h"
#include "syntax/parse.h"

TokenKind peek_ahead(const Parser *p, uint32_t distance) {
    TokenKind kind = peek(p);
    for (uint32_t i = 1; i <= distance && kind != TOKEN_END && kind != TOKEN_BOUNDARY; i++)
        kind = layout_cuts(p, &p->token[i]) ? TOKEN_BOUNDARY : p->token[i].kind;
    return kind;
}

bool token_is(const Token *token, const char *spelling) {
    bool named = token->kind == TOKEN_LOWER || token->kind == TOKEN_UPPER || token->kind == TOKEN_OPERATOR;
    return named && !token->qualifier && symbol_is(token->symbol, spelling);
}

bool at_word(const Parser *p, const char *spelling) {
    return at(p, p->token->kind) && token_is(p->token, spelling);
}

bool at_plain(const Parser *p, TokenKind kind) {
    return at(p, kind) && !p->token->qualifier;
}

bool at_prefix(const Parser *p, const char *spelling) {
    return at_word(p, spelling) && p->token->spaced && !p->token[1].spaced;
}

bool accept_word(Parser *p, const char *spelling) {
    if (!at_word(p, spelling)) return false;
    advance(p);
    return true;
}

void expect(Parser *p, TokenKind kind) {
    if (!accept(p, kind)) fail_expected(p, arena_format(p->scratch, "`%s`", token_spelling(kind)));
}

Span token_span(const Parser *p, const Token *token) {
    return p->origin.source
               ? p->origin
               : (Span){token->source ? token->source : p->module->source, token->start, token->end};
}

Span span_from(const Parser *p, const Token *start) {
    return span_join(token_span(p, start), token_span(p, p->token > start ? p->token - 1 : start));
}

AstName take_name(Parser *p) {
    const Token *token = advance(p);
    return (AstName){token->qualifier, token->symbol, token_span(p, token), p->origin.source != 0};
}

static AstName missing_name(Parser *p, const char *what) {
    bool is_reserved = token_is_reserved_word(peek(p)) && !at(p, TOKEN_UNDERSCORE);
    Diag *diag = fail_expected(p, what);
    if (is_reserved) diag_note(diag, "`%s` is a reserved word", p->token->symbol->text);
    return (AstName){.symbol = symbol_of(p->context->symbols, "_"), .span = token_span(p, p->token)};
}

AstName expect_name(Parser *p, TokenKind kind, const char *what) {
    return at_plain(p, kind) ? take_name(p) : missing_name(p, what);
}

// Only the grammar can tell a field from a variable, and a template is kept as tokens.
AstName expect_field_name(Parser *p) {
    if (p->in_template && at_plain(p, TOKEN_LOWER)) ((Token *)p->token)->is_field = true;
    return expect_name(p, TOKEN_LOWER, "the name of a field");
}

bool accept_field_value(Parser *p) {
    if (accept(p, TOKEN_EQUALS)) return true;
    if (p->in_template && !p->failed) ((Token *)p->token)[-1].is_pun = true;
    return false;
}

AstName expect_qualified(Parser *p, TokenKind kind, const char *what) {
    return at(p, kind) ? take_name(p) : missing_name(p, what);
}

uint64_t expect_integer(Parser *p, const char *what) {
    if (at(p, TOKEN_INTEGER)) return advance(p)->integer;
    fail_expected(p, what);
    return 0;
}

AstLiteral take_literal(Parser *p) {
    const Token *token = advance(p);
    switch (token->kind) {
    case TOKEN_INTEGER:
        return (AstLiteral){AST_LITERAL_INTEGER, .as.magnitude = token->integer};
    case TOKEN_FLOAT:
        return (AstLiteral){AST_LITERAL_FLOAT, .as.digits = token->digits};
    case TOKEN_CHAR:
        return (AstLiteral){AST_LITERAL_CHAR, .as.code_point = token->code_point};
    default:
        return (AstLiteral){AST_LITERAL_STRING, .is_binary = token->is_binary, .as.string = token->string};
    }
}

bool at_operator_name(const Parser *p) {
    return at(p, TOKEN_LEFT_PAREN) && peek_ahead(p, 1) == TOKEN_OPERATOR
           && peek_ahead(p, 2) == TOKEN_RIGHT_PAREN;
}

AstName expect_variable(Parser *p, const char *what) {
    if (!at_operator_name(p)) return expect_name(p, TOKEN_LOWER, what);
    advance(p);
    AstName name = expect_name(p, TOKEN_OPERATOR, what);
    advance(p);
    return name;
}

// Errors

Diags *parser_diags(const Parser *p) {
    return p->failed ? p->unheard : p->context->diags;
}

Diag *fail(Parser *p, const char *code, Span span, const char *format, ...) {
    va_list arguments;
    va_start(arguments);
    const char *message = arena_vformat(p->scratch, format, arguments);
    va_end(arguments);
    Diag *diag = diag_error(parser_diags(p), code, span, "%s", message);
    p->failed = true;
    return diag;
}

static const char *describe(const Parser *p, const Token *token) {
    enum { LONGEST_QUOTED = 60 };
    if (token->kind == TOKEN_END) return "the end of the file";
    if (token->kind == TOKEN_STRING || token->kind == TOKEN_STRING_HEAD) return "a string";
    if (token->kind == TOKEN_STRING_MIDDLE || token->kind == TOKEN_STRING_TAIL) return "`}`";
    if (token->kind == TOKEN_BACKTICK) return "a backtick";
    Text text = span_text(p->context->sources, token_span(p, token));
    if (text.len > LONGEST_QUOTED) return "something else";
    return arena_format(p->scratch, "`%.*s`", (int)text.len, text.bytes);
}

// What is missing belongs after the last token, not on the line that happens to follow.
static Diag *fail_cut_short(Parser *p, const char *what) {
    const Token *last = p->token - 1, *next = p->token;
    Diag *diag = fail(p, "syntax", token_span(p, last), "expected %s after %s", what, describe(p, last));
    if (next->kind != TOKEN_END && next->column > 1)
        diag_label(diag, token_span(p, next), "if this continues the line above, indent it further");
    return diag;
}

Diag *fail_expected(Parser *p, const char *what) {
    const Token *token = p->token;
    Span span = token_span(p, token);
    if (p->failed) return fail(p, "syntax", span, "expected %s", what);
    if (at(p, TOKEN_ERROR)) {
        Diag *diag = fail(p, token->fault->code, span, "%s", token->fault->message);
        if (token->fault->help) diag_help(diag, "%s", token->fault->help);
        // The caller's advice is about the grammar, which is not at fault.
        return fail_expected(p, what);
    }
    if (at(p, TOKEN_ATTRIBUTE)) {
        Diag *diag = fail(p, "misplaced-attribute", span, "an attribute cannot stand here");
        diag_help(diag,
                  "put it before a declaration, a field, an alternative, a guard's condition or a branch");
        return fail_expected(p, what);
    }
    bool cut_short = (at(p, TOKEN_BOUNDARY) || at(p, TOKEN_END)) && token != p->first;
    Diag *diag = cut_short ? fail_cut_short(p, what)
                           : fail(p, "syntax", span, "expected %s, found %s", what, describe(p, token));
    mistakes_advise(p, diag, cut_short);
    return diag;
}

static void reach_depth(Parser *p, uint32_t depth) {
    if (depth > p->deepest) p->deepest = depth;
    if (depth <= SYNTAX_MAX_NESTING || p->failed) return;
    Diag *diag = fail(p, "nesting-limit", token_span(p, p->token), "this is nested more than %d levels deep",
                      SYNTAX_MAX_NESTING);
    diag_help(diag, "give the inner parts names of their own");
}

void nest(Parser *p) {
    reach_depth(p, ++p->depth);
}

void unnest(Parser *p) {
    p->depth--;
}

void nest_above(Parser *p) {
    reach_depth(p, p->deepest + 1);
}
