// The syntax of attributes. attribute.c gives them their meaning.
#include "syntax/grammar.h"

#include <string.h>

static bool is_word(const Token *token) {
    return token->kind == TOKEN_LOWER || token->kind == TOKEN_UPPER || token_is_reserved_word(token->kind);
}

static bool at_attribute_word(const Parser *p) {
    return at(p, p->token->kind) && is_word(p->token);
}

// name = word {("-" | ".") word}, without spaces
const char *parse_attribute_name(Parser *p) {
    const Token *start = advance(p);
    while ((at_word(p, "-") || at_word(p, ".")) && !p->token->spaced && is_word(p->token + 1)
           && !p->token[1].spaced) {
        outline_mark(p, ROLE_TIGHT);
        advance(p);
        outline_mark(p, ROLE_TIGHT);
        advance(p);
    }
    Buffer name = {.arena = p->scratch};
    for (const Token *token = start; token < p->token; token++) {
        if (token->qualifier) buffer_format(&name, "%s.", token->qualifier->text);
        buffer_string(&name, token->symbol->text);
    }
    return buffer_text(&name).bytes;
}

// Whether the token can be a value that no attribute accepts, so that the error can say what would do.
static bool at_other_value(const Parser *p) {
    if (at(p, TOKEN_ERROR)) return strcmp(p->token->fault->code, "literal-range") == 0;
    return at(p, TOKEN_FLOAT) || at(p, TOKEN_CHAR) || at(p, TOKEN_STRING) || at(p, TOKEN_INTEGER);
}

static AttributeArguments parse_arguments(Parser *p);

// argument = name [arguments] | ["-"] literal
static AttributeArgument parse_argument(Parser *p) {
    const Token *start = p->token;
    AttributeArgument argument = {};
    nest(p);
    if (at_attribute_word(p)) {
        argument = (AttributeArgument){ARGUMENT_WORD, parse_attribute_name(p)};
        argument.arguments = parse_arguments(p);
    } else if (at(p, TOKEN_INTEGER)) {
        argument = (AttributeArgument){ARGUMENT_NUMBER, .number = advance(p)->integer};
    } else if (at(p, TOKEN_STRING)) {
        Text text = advance(p)->string;
        if (strlen(text.bytes) == text.len) argument = (AttributeArgument){ARGUMENT_WORD, text.bytes};
    } else {
        if (accept_word(p, "-")) outline_mark(p, ROLE_TIGHT);
        if (!at_other_value(p)) fail_expected(p, "a name or a literal");
        advance(p);
    }
    unnest(p);
    argument.span = span_from(p, start);
    argument.tokens = (TokenRun){start, p->token};
    return argument;
}

// arguments = ["(" [argument {"," argument}] ")" | "=" argument]
static AttributeArguments parse_arguments(Parser *p) {
    AttributeArguments arguments = {};
    if (accept(p, TOKEN_EQUALS)) {
        VEC_PUSH(p->scratch, &arguments, parse_argument(p));
    } else if (at(p, TOKEN_LEFT_PAREN)) {
        outline_mark(p, ROLE_TIGHT);
        Bracket bracket = bracket_open(p);
        for (bool more = !at(p, TOKEN_RIGHT_PAREN); more; more = bracket_continues(p, TOKEN_RIGHT_PAREN))
            VEC_PUSH(p->scratch, &arguments, parse_argument(p));
        bracket_close(p, bracket, TOKEN_RIGHT_PAREN);
    }
    return arguments;
}

// attribute = "#[" name (arguments | argument {"," argument}) "]"
static WrittenAttribute parse_attribute(Parser *p) {
    Bracket bracket = bracket_open(p);
    const Token *name = p->token;
    WrittenAttribute attribute = {.name = ""};
    if (at_attribute_word(p))
        attribute.name = parse_attribute_name(p);
    else
        fail_expected(p, "the name of an attribute");
    attribute.name_span = span_from(p, name);
    if (at_other_value(p) || at_attribute_word(p)) {
        do
            VEC_PUSH(p->scratch, &attribute.arguments, parse_argument(p));
        while (accept(p, TOKEN_COMMA));
    } else {
        attribute.arguments = parse_arguments(p);
    }
    if (at(p, TOKEN_COMMA))
        diag_help(fail_expected(p, "`]`"), "give each attribute its own brackets: `#[cold] #[noinline]`");
    bracket_close(p, bracket, TOKEN_RIGHT_BRACKET);
    attribute.span = span_from(p, bracket.opener);
    attribute.tokens = (TokenRun){bracket.opener, p->token};
    return attribute;
}

WrittenAttributes parse_attributes(Parser *p) {
    WrittenAttributes attributes = {};
    while (at(p, TOKEN_ATTRIBUTE))
        VEC_PUSH(p->scratch, &attributes, parse_attribute(p));
    return attributes;
}

WrittenAttributes parse_leading_attributes(Parser *p) {
    WrittenAttributes attributes = {};
    while (at(p, TOKEN_ATTRIBUTE)) {
        VEC_PUSH(p->scratch, &attributes, parse_attribute(p));
        layout_join_line(p);
        outline_mark(p, ROLE_ATTRIBUTED);
    }
    return attributes;
}

// An outline is made without the module's imports, so any other name may be a macro's.
static WrittenAttributes without_macros(Parser *p, WrittenAttributes written) {
    WrittenAttributes kept = {};
    VEC_EACH (attribute, written)
        if (attribute_is_builtin(attribute->name)) VEC_PUSH(p->scratch, &kept, *attribute);
    return kept;
}

AstAttributes decode_attributes(Parser *p, WrittenAttributes written, AttributePlace place) {
    if (!written.len || p->failed || p->in_template) return (AstAttributes){};
    if (p->outline) written = without_macros(p, written);
    bool standard = source_get(p->context->sources, p->module->source)->standard;
    return attributes_decode(p->context->diags, written, place, standard);
}

const Token *skip_attributes(const Token *token) {
    while (token->kind == TOKEN_ATTRIBUTE) {
        do
            token++;
        while (token->kind != TOKEN_RIGHT_BRACKET && token->kind != TOKEN_ATTRIBUTE
               && token->kind != TOKEN_END);
        if (token->kind != TOKEN_RIGHT_BRACKET) break;
        token++;
    }
    return token;
}
