// Expanded tokens as text that parses as they do.
#include "syntax/expand.h"
#include "syntax/parser.h"

static bool is_name(const Token *token) {
    return token->kind == TOKEN_LOWER || token->kind == TOKEN_UPPER || token->kind == TOKEN_OPERATOR;
}

// The number that a wrapped operator's equations go by is spelt in symbols.
static void write_operator(Buffer *out, const char *name) {
    for (; *name; name++)
        buffer_byte(out, *name == '\''                  ? '?'
                         : *name >= '0' && *name <= '9' ? "!%&*+/<>^~"[*name - '0']
                                                        : *name);
}

static void write_token(Buffer *out, const Sources *sources, SourceId source, const Token *token) {
    if (is_name(token)) {
        if (token->qualifier) buffer_format(out, "%s.", token->qualifier->text);
        (token->kind == TOKEN_OPERATOR ? write_operator : buffer_string)(out, token->symbol->text);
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

// A token by which the layout rule may place later lines.
typedef struct {
    uint32_t column, printed;
} Anchor;

typedef struct {
    Context *context;
    SourceId source;
    Speller speller;
    Buffer out;
    size_t measured; // The place in `out` whose column is `column`.
    uint32_t column;
    Vec(Anchor) anchors;
    Map authors; // Of the declaration in hand: from a name to its first use, or to the printer if it has two
                 // authors.
} Printer;

static void find_authors(Printer *printer, const Token *start) {
    printer->authors = (Map){};
    for (const Token *token = start; token->kind != TOKEN_END; token++) {
        if (token > start && token->starts_line && token->column <= start->column) break;
        if (!is_name(token) || token->qualifier) continue;
        const void *first = map_get(&printer->authors, token->symbol->id);
        bool has_two = first && (first == printer || ((const Token *)first)->source != token->source);
        map_put(printer->context->arena, &printer->authors, token->symbol->id,
                has_two ? (const void *)printer : token);
    }
}

static void write_name(Printer *printer, const Token *token) {
    bool is_contested = !token->qualifier && map_get(&printer->authors, token->symbol->id) == printer;
    const char *text = printer->speller.spell(printer->speller.user, token, is_contested);
    if (text)
        buffer_string(&printer->out, text);
    else
        write_token(&printer->out, printer->context->sources, printer->source, token);
}

static bool is_anchor(const Token *token) {
    TokenKind before = token[-1].kind;
    return before == TOKEN_DO || before == TOKEN_OF || before == TOKEN_WHERE || before == TOKEN_LET
           || token->kind == TOKEN_IF;
}

// Names grow and shrink, so a block that starts within a line moves, and its other lines must move with it.
static void write_space(Printer *printer, const Token *token) {
    while (token->starts_line && printer->anchors.len && VEC_LAST(printer->anchors).column > token->column)
        printer->anchors.len--;
    Anchor anchor = printer->anchors.len ? VEC_LAST(printer->anchors) : (Anchor){1, 1};
    for (; printer->measured < printer->out.len; printer->measured++)
        printer->column += (printer->out.bytes[printer->measured] & 0xC0) != 0x80;
    if (token->starts_line) printer->column = 1;
    uint32_t column = printer->column;
    bool anchors = !token->starts_line && is_anchor(token) && token->column > anchor.column;
    bool aligns = token->starts_line || anchors || (token->spaced && !token->source && !token->is_made);
    uint32_t wanted =
        aligns && token->column >= anchor.column ? anchor.printed + token->column - anchor.column : 0;
    uint32_t spaces = wanted > column ? wanted - column : token->spaced && !token->starts_line;
    buffer_repeat(&printer->out, ' ', spaces);
    if (anchors)
        VEC_PUSH(printer->context->arena, &printer->anchors, (Anchor){token->column, column + spaces});
}

Text tokens_text(Context *context, const AstModule *module, Speller speller) {
    Printer printer = {context, module->source, speller, .out.arena = context->arena};
    const Token *tokens = module->expanded_tokens;
    Symbol topic = nullptr;
    size_t imports = SIZE_MAX;
    uint32_t margin = UINT32_MAX;
    for (const Token *token = tokens; token->kind != TOKEN_END; token++) {
        if (token->starts_line && token != tokens) buffer_byte(&printer.out, '\n');
        if (token->starts_line && token->column <= margin) {
            Symbol next = topic_of(token);
            bool is_type =
                next
                && (symbol_is(next, "data") || symbol_is(next, "record") || symbol_is(next, "union")
                    || symbol_is(next, "macro") || symbol_is(next, "instance"));
            if (topic && (next != topic || is_type)) buffer_byte(&printer.out, '\n');
            if (imports == SIZE_MAX && token_is(token, "import")) imports = printer.out.len;
            topic = next;
            margin = token->column;
            find_authors(&printer, token);
        }
        write_space(&printer, token);
        if (token->source && token != tokens && is_name(token) && !token->is_field)
            write_name(&printer, token);
        else
            write_token(&printer.out, context->sources, module->source, token);
    }
    Text text = buffer_text(&printer.out);
    if (imports == SIZE_MAX) imports = 0;
    return text_of(arena_format(context->arena, "%.*s%s%s\n", (int)imports, text.bytes,
                                buffer_text(speller.preface).bytes, text.bytes + imports));
}
