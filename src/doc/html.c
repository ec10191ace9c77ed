#include "doc/html.h"

#include "syntax/token.h"

#include <cmark.h>
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static void append_escaped(Buffer *out, Text text) {
    for (size_t i = 0; i < text.len; i++) {
        if (strchr("&<>\"'", text.bytes[i]))
            buffer_format(out, "&#%d;", text.bytes[i]);
        else if (text.bytes[i] != '\r')
            buffer_byte(out, text.bytes[i]);
    }
}

const char *html_escape(Arena *arena, const char *text) {
    Buffer out = {.arena = arena};
    append_escaped(&out, text_of(text));
    return buffer_text(&out).bytes;
}

const char *html_anchor(Arena *arena, Symbol name) {
    Buffer out = {.arena = arena};
    for (const unsigned char *byte = (const unsigned char *)name->text; *byte; byte++)
        buffer_format(&out, *byte < 0x80 && (isalnum(*byte) || *byte == '_') ? "%c" : "-%02x", *byte);
    return buffer_text(&out).bytes;
}

// Comments

// Raw HTML becomes text, and an image becomes a link to it.
static void disarm(cmark_node *node) {
    cmark_node_type type = cmark_node_get_type(node);
    if (type != CMARK_NODE_HTML_INLINE && type != CMARK_NODE_HTML_BLOCK && type != CMARK_NODE_IMAGE) return;
    cmark_node *harmless = cmark_node_new(type == CMARK_NODE_IMAGE        ? CMARK_NODE_LINK
                                          : type == CMARK_NODE_HTML_BLOCK ? CMARK_NODE_CODE_BLOCK
                                                                          : CMARK_NODE_TEXT);
    if (type == CMARK_NODE_IMAGE)
        cmark_node_set_url(harmless, cmark_node_get_url(node));
    else
        cmark_node_set_literal(harmless, cmark_node_get_literal(node));
    while (cmark_node_first_child(node))
        cmark_node_append_child(harmless, cmark_node_first_child(node));
    cmark_node_replace(node, harmless);
    cmark_node_free(node);
}

static cmark_node *parse_comment(Text comment) {
    cmark_node *document = cmark_parse_document(comment.bytes, comment.len, CMARK_OPT_DEFAULT);
    cmark_iter *walk = cmark_iter_new(document);
    for (cmark_event_type event; (event = cmark_iter_next(walk)) != CMARK_EVENT_DONE;) {
        cmark_node *node = cmark_iter_get_node(walk);
        if (event == CMARK_EVENT_EXIT || cmark_node_get_type(node) != CMARK_NODE_IMAGE) disarm(node);
    }
    cmark_iter_free(walk);
    return document;
}

static void append_rendered(Buffer *out, cmark_node *node) {
    char *html = cmark_render_html(node, CMARK_OPT_DEFAULT);
    buffer_string(out, html);
    free(html);
}

void html_comment(Buffer *out, Text comment) {
    cmark_node *document = parse_comment(comment);
    append_rendered(out, document);
    cmark_node_free(document);
}

void html_summary(Buffer *out, Text comment) {
    cmark_node *document = parse_comment(comment), *first = cmark_node_first_child(document);
    bool has_paragraph = first && cmark_node_get_type(first) == CMARK_NODE_PARAGRAPH;
    for (cmark_node *part = has_paragraph ? cmark_node_first_child(first) : nullptr; part;
         part = cmark_node_next(part))
        append_rendered(out, part);
    cmark_node_free(document);
}

// Code

static bool is_keyword(Arena *arena, const Token *token) {
    static const char WORDS[] =
        " alias app assume at borrow ccall consume data export forall foreign fsm import inout macro "
        "instance opaque produce proof record register retain signature sink static sup type unique var ";
    if (token_is_reserved_word(token->kind)) return true;
    return token->kind == TOKEN_LOWER && token[1].kind != TOKEN_HAS_TYPE
           && strstr(WORDS, arena_format(arena, " %s ", token->symbol->text));
}

static void append_marked(Buffer *out, const char *class, Text text) {
    if (class) buffer_format(out, "<span class=\"%s\">", class);
    append_escaped(out, text);
    if (class) buffer_string(out, "</span>");
}

static void append_token(Buffer *out, const Token *token, Text text, TypeLinks links) {
    bool is_upper = token->kind == TOKEN_UPPER,
         is_literal = token->kind >= TOKEN_INTEGER && token->kind <= TOKEN_STRING_TAIL;
    const char *address =
        is_upper ? links.find(links.user, &(AstName){token->qualifier, token->symbol}) : nullptr;
    if (address) buffer_format(out, "<a href=\"%s\">", html_escape(out->arena, address));
    append_marked(out,
                  is_upper                        ? "type"
                  : is_literal                    ? "literal"
                  : is_keyword(out->arena, token) ? "keyword"
                                                  : nullptr,
                  text);
    if (address) buffer_string(out, "</a>");
}

// A signature that is too wide for the page gets a line for each parameter.
static bool is_long_signature(const char *code) {
    enum { WIDEST = 88 };
    size_t width = 0;
    for (const char *at = code; *at; at++)
        width += (*at & 0xC0) != 0x80;
    return width > WIDEST && !strchr(code, '\n');
}

void html_code(Buffer *out, Context *context, const char *code, TypeLinks links) {
    Arena *scratch = arena_create();
    buffer_string(out, "<pre class=\"code\">");
    uint32_t done = 0;
    int depth = 0;
    bool breaks = is_long_signature(code), is_in_type = false;
    for (const Token *token = lex(context, scratch, 0, text_of(code), &(SpanList){});; token++) {
        Text gap = {code + done, (token->kind == TOKEN_END ? strlen(code) : token->start) - done};
        bool is_comment = strspn(gap.bytes, " \t\r\n") < gap.len;
        depth += token_nesting(token->kind);
        is_in_type |= depth == 0 && token->kind == TOKEN_HAS_TYPE;
        bool is_joint =
            token->kind == TOKEN_HAS_TYPE || token->kind == TOKEN_ARROW || token->kind == TOKEN_FAT_ARROW;
        if (breaks && is_in_type && is_joint && depth == 0 && !is_comment) gap = text_of("\n  ");
        append_marked(out, is_comment ? "comment" : nullptr, gap);
        if (token->kind == TOKEN_END) break;
        append_token(out, token, (Text){code + token->start, token->end - token->start}, links);
        done = token->end;
    }
    buffer_string(out, "</pre>\n");
    arena_destroy(scratch);
}
