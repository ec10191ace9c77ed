// Expanded tokens as text, for people to read.
#include "syntax/expand.h"

static void write_token(Buffer *out, const Sources *sources, SourceId source, const Token *token) {
    if (token->kind == TOKEN_LOWER || token->kind == TOKEN_UPPER || token->kind == TOKEN_OPERATOR) {
        if (token->qualifier) buffer_format(out, "%s.", token->qualifier->text);
        buffer_string(out, token->symbol->text);
    } else if (!token->is_made) {
        buffer_append(out, span_text(sources, (Span){token->source ? token->source : source, token->start,
                                                     token->end}));
    } else if (token->kind != TOKEN_STRING) {
        buffer_string(out, token_spelling(token->kind));
    } else {
        buffer_byte(out, '"');
        for (const char *letter = token->string.bytes; *letter; letter++)
            buffer_format(out, *letter == '\\' ? "\\%c" : "%c", *letter);
        buffer_byte(out, '"');
    }
}

// The word that tells which declaration a line at the margin belongs to. Null for a line of attributes.
static Symbol topic_of(const Token *line) {
    for (int depth = 0; depth > 0 || line->kind == TOKEN_ATTRIBUTE; line++) {
        depth += token_nesting(line->kind);
        if (line->kind == TOKEN_END || (depth == 0 && line[1].starts_line)) return nullptr;
    }
    bool is_public = line->kind == TOKEN_LOWER && symbol_is(line->symbol, "pub");
    line += is_public;
    line += line->kind == TOKEN_LEFT_PAREN;
    return line->kind >= TOKEN_LOWER && line->kind <= TOKEN_OPERATOR ? line->symbol : nullptr;
}

Text tokens_text(Context *context, SourceId source, const Token *tokens) {
    Buffer out = {.arena = context->arena};
    Symbol topic = nullptr;
    size_t line_start = 0;
    for (const Token *token = tokens; token->kind != TOKEN_END; token++) {
        if (token->starts_line && token != tokens) buffer_byte(&out, '\n');
        if (token->starts_line && token->column == 1) {
            Symbol next = topic_of(token);
            bool is_type = next
                           && (symbol_is(next, "data") || symbol_is(next, "record")
                               || symbol_is(next, "macro") || symbol_is(next, "instance"));
            if (topic && (next != topic || is_type)) buffer_byte(&out, '\n');
            topic = next;
        }
        if (token->starts_line) line_start = out.len;
        size_t column = out.len - line_start + 1;
        bool aligns = token->starts_line
                      || (token->spaced && !token->source && !token->is_made && column < token->column);
        buffer_repeat(&out, ' ', aligns ? token->column - column : token->spaced);
        write_token(&out, context->sources, source, token);
    }
    buffer_byte(&out, '\n');
    return buffer_text(&out);
}
