// Filling in a template: parameters, the subject and its parts, and the names that it introduces.
#include "syntax/expander.h"

#include <string.h>
#include <utf8proc.h>

typedef struct {
    const MacroUse *use;
    const MacroStep *step;
    Expander *expander;
    TokenList *out;
    Map contested; // The type variables of a `wrap` that its subject's signature names too.
} Filling;

Symbol marked_name(const Expander *expander, Symbol name, uint32_t mark) {
    return symbol_of(expander->context->symbols, arena_format(expander->arena, "%s'%u", name->text, mark));
}

Token token_near(Token near, TokenKind kind, Symbol symbol) {
    return (Token){kind,
                   .spaced = true,
                   .is_made = true,
                   .source = near.source,
                   .column = near.column,
                   .start = near.start,
                   .end = near.end,
                   .symbol = symbol};
}

static void append(const Expander *expander, TokenList *out, Token token, bool is_spaced) {
    token.spaced = is_spaced;
    token.starts_line = false;
    VEC_PUSH(expander->arena, out, token);
}

void append_name(const Expander *expander, TokenList *out, Token name) {
    bool is_operator = name.kind == TOKEN_OPERATOR;
    if (is_operator) append(expander, out, token_near(name, TOKEN_LEFT_PAREN, nullptr), true);
    append(expander, out, name, !is_operator);
    if (is_operator) append(expander, out, token_near(name, TOKEN_RIGHT_PAREN, nullptr), false);
}

// The subject's parts

static void append_punctuation(const Filling *filling, Token place, TokenKind kind) {
    append(filling->expander, filling->out, token_near(place, kind, nullptr), kind == TOKEN_LEFT_PAREN);
}

static void append_passed(const Filling *filling, const WrapperParameter *parameter) {
    Expander *expander = filling->expander;
    Token name = parameter->name;
    bool is_inout = parameter->mode == AST_MODE_INOUT, is_lent = parameter->mode == AST_MODE_BORROW;
    if (is_lent) append_punctuation(filling, name, TOKEN_LEFT_PAREN);
    if (is_inout || is_lent)
        append(expander, filling->out,
               token_near(name, is_inout ? TOKEN_OPERATOR : TOKEN_LOWER,
                          symbol_of(expander->context->symbols, is_inout ? "&" : "borrow")),
               is_inout);
    append(expander, filling->out, name, !is_inout);
    if (is_lent) append_punctuation(filling, name, TOKEN_RIGHT_PAREN);
}

static void append_body(const Filling *filling, Token place) {
    const MacroSubject *subject = filling->use->subject;
    append_punctuation(filling, place, TOKEN_LEFT_PAREN);
    uint32_t first = filling->out->len;
    append_name(filling->expander, filling->out,
                token_near(subject->name, subject->name.kind, VEC_LAST(subject->inner_names)));
    filling->out->items[first].spaced = false;
    VEC_EACH (parameter, subject->parameters)
        append_passed(filling, parameter);
    append_punctuation(filling, place, TOKEN_RIGHT_PAREN);
}

static void append_arguments(const Filling *filling, Token place) {
    const MacroSubject *subject = filling->use->subject;
    append_punctuation(filling, place, TOKEN_LEFT_PAREN);
    VEC_EACH (parameter, subject->parameters) {
        bool is_first = parameter == subject->parameters.items;
        if (!is_first) append_punctuation(filling, place, TOKEN_COMMA);
        append(filling->expander, filling->out, parameter->name, !is_first);
    }
    append_punctuation(filling, place, TOKEN_RIGHT_PAREN);
}

static void append_part(const Filling *filling, Token place, Symbol part) {
    bool wraps = filling->step->kind == MACRO_WRAP;
    if (wraps && symbol_is(part, "body")) {
        append_body(filling, place);
    } else if (wraps && symbol_is(part, "arguments")) {
        append_arguments(filling, place);
    } else {
        Token title = token_near(place, TOKEN_STRING, nullptr);
        title.string = text_of(filling->use->subject->name.symbol->text);
        append(filling->expander, filling->out, title, true);
    }
}

static bool is_part(const Filling *filling, Symbol part) {
    return symbol_is(part, "title")
           || (filling->step->kind == MACRO_WRAP
               && (symbol_is(part, "body") || symbol_is(part, "arguments")));
}

// Names

// What a piece of a name stands for, if it is the subject or a parameter that is a name.
static const Token *piece_value(const Filling *filling, Text piece) {
    Symbol name = symbol_intern(filling->expander->context->symbols, piece);
    if (name == filling->use->macro->subject) return &filling->use->subject->name;
    const MacroArgument *argument = find_argument(filling->use, name);
    return argument && parameter_admits(PARAMETER_NAME, argument->value.first) ? argument->value.first
                                                                               : nullptr;
}

static void append_capitalised(Buffer *out, Text word) {
    utf8proc_int32_t first;
    utf8proc_uint8_t upper[4];
    size_t taken =
        (size_t)utf8proc_iterate((const utf8proc_uint8_t *)word.bytes, (utf8proc_ssize_t)word.len, &first);
    buffer_append(out,
                  (Text){(const char *)upper, (size_t)utf8proc_encode_char(utf8proc_toupper(first), upper)});
    buffer_append(out, (Text){word.bytes + taken, word.len - taken});
}

// `f'calls` is `fibCalls`. It is the user's name, so it takes the place of the piece that the user wrote.
static bool join_pieces(const Filling *filling, const Token *token, Token *joined) {
    Buffer name = {.arena = filling->expander->arena};
    const Token *given = nullptr;
    TokenKind kind = token->kind;
    for (const char *rest = token->symbol->text; *rest;) {
        Text piece = {rest, strcspn(rest, "'")};
        rest += piece.len + (rest[piece.len] == '\'');
        if (piece.len == 0 || (!*rest && rest[-1] == '\'')) return false;
        const Token *value = piece_value(filling, piece);
        if (value && value->kind == TOKEN_OPERATOR) return false;
        if (value && !name.len) kind = value->kind;
        if (value && !given) given = value;
        (name.len ? append_capitalised : buffer_append)(&name, value ? text_of(value->symbol->text) : piece);
    }
    if (given) *joined = token_near(*given, kind, symbol_of(filling->expander->context->symbols, name.bytes));
    return given;
}

static bool is_tight(const Token *token, const char *spelling) {
    return token_is(token, spelling) && !token->spaced && !token[1].spaced;
}

// The arguments of a template's attribute are not parsed until it is filled in, so nothing has marked these.
static bool is_key_or_field(const Token *token) {
    bool opens_item = token_nesting(token[-1].kind) > 0 || token[-1].kind == TOKEN_COMMA;
    return is_tight(token - 1, ".") || (opens_item && token[1].kind == TOKEN_EQUALS);
}

// Returns how many of the template's tokens it has used.
static uint32_t append_for_name(const Filling *filling, const Token *token, Token own) {
    const MacroUse *use = filling->use;
    Symbol subject = use->macro->subject;
    const MacroArgument *argument = token->qualifier ? nullptr : find_argument(use, token->symbol);
    if (token->qualifier && token->qualifier == subject && is_part(filling, token->symbol)) {
        append_part(filling, own, token->symbol);
    } else if (argument) {
        for (const Token *given = argument->value.first; given < argument->value.end; given++)
            append(filling->expander, filling->out, *given, given->spaced);
    } else if (token->qualifier || token->symbol != subject) {
        if (!token->qualifier && !join_pieces(filling, token, &own)
            && (map_get(&use->macro->introduced, token->symbol->id)
                || map_get(&filling->contested, token->symbol->id)))
            own.symbol = marked_name(filling->expander, token->symbol, use->mark);
        append(filling->expander, filling->out, own, true);
    } else if (token + 2 < filling->step->template.end && is_tight(token + 1, ".")
               && token[2].kind == TOKEN_LOWER && is_part(filling, token[2].symbol)) {
        own.end = token[2].end;
        append_part(filling, own, token[2].symbol);
        return 3;
    } else {
        append_name(filling->expander, filling->out, use->subject->name);
    }
    return 1;
}

// A field is never a parameter or a private name, but the variable that a pun stands for may be.
static void append_field(const Filling *filling, const Token *token, Token own) {
    Token field = own;
    if (strchr(token->symbol->text, '\'')) join_pieces(filling, token, &field);
    field.is_field = true;
    field.is_pun = own.is_field = own.is_pun = false;
    append(filling->expander, filling->out, field, true);
    if (!token->is_pun) return;
    append(filling->expander, filling->out, token_near(own, TOKEN_EQUALS, nullptr), true);
    uint32_t value = filling->out->len;
    append_for_name(filling, token, own);
    filling->out->items[value].spaced = true;
}

static bool is_private_operator(const MacroUse *use, const Token *token) {
    return token->kind == TOKEN_OPERATOR && map_get(&use->macro->introduced, token->symbol->id);
}

// A signature's type variables are in scope in the wrapper's body, where the template's must stay its own.
static Map contested_variables(const MacroUse *use, const MacroStep *step) {
    Map named = {}, contested = {};
    const Declaration *head = use->subject->head;
    if (step->kind != MACRO_WRAP || !head) return contested;
    for (const Token *token = head->body; token < head->end; token++)
        if (token->kind == TOKEN_LOWER) map_put(use->expander->arena, &named, token->symbol->id, token);
    for (const Token *token = step->template.first; token < step->template.end; token++)
        if (token->is_generic && map_get(&named, token->symbol->id))
            map_put(use->expander->arena, &contested, token->symbol->id, token);
    return contested;
}

// What is put in takes the column and the spacing of what it replaces, so the layout rule reads it the same.
void instantiate(const MacroUse *use, const MacroStep *step, TokenList *out) {
    Filling filling = {use, step, use->expander, out, contested_variables(use, step)};
    bool in_attribute_name = false;
    int attribute_depth = 0;
    for (const Token *token = step->template.first; token < step->template.end;) {
        Token own = *token;
        own.source = use->source;
        own.column =
            (token->column > step->column ? token->column - step->column : 0) + use->expander->column;
        bool is_name = token->kind == TOKEN_LOWER || token->kind == TOKEN_UPPER;
        in_attribute_name &= (is_name || token->kind == TOKEN_OPERATOR)
                             && (!token->spaced || token[-1].kind == TOKEN_ATTRIBUTE);
        if (attribute_depth > 0 || token->kind == TOKEN_ATTRIBUTE)
            attribute_depth += token_nesting(token->kind);
        bool is_field = token->is_field
                        || (token->kind == TOKEN_LOWER && attribute_depth > 0 && !in_attribute_name
                            && is_key_or_field(token));
        bool is_replaceable = (is_name || is_private_operator(use, token)) && !in_attribute_name && !is_field;
        in_attribute_name |= token->kind == TOKEN_ATTRIBUTE;
        uint32_t first = out->len;
        if (is_field)
            append_field(&filling, token, own);
        else if (!is_replaceable)
            VEC_PUSH(use->expander->arena, out, own);
        token += is_replaceable ? append_for_name(&filling, token, own) : 1;
        out->items[first].starts_line = own.starts_line;
        out->items[first].spaced = own.spaced;
        for (uint32_t i = first; i < out->len; i++)
            out->items[i].column = own.column;
        use->expander->tokens_left -= out->len - first;
    }
}
