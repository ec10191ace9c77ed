// Completion. The word at the cursor is replaced by a name that nothing has, which makes most half-written
// lines parse, and the checker is asked what could have stood there. The editor filters by what has been
// typed.
#include "lsp/jobs.h"

#include "lsp/position.h"
#include "lsp/workspace.h"
#include "report/json.h"

#include <ctype.h>
#include <string.h>

static const char *const KEYWORDS[] = {
    "assume", "borrow", "break",    "case",      "continue",  "critical", "data",  "decreasing", "deriving",
    "do",     "else",   "exists",   "for",       "forall",    "foreign",  "ghost", "if",         "import",
    "in",     "inout",  "instance", "invariant", "let",       "of",       "proof", "prove",      "pub",
    "record", "region", "return",   "rewrite",   "signature", "sink",     "spawn", "then",       "threads",
    "try",    "type",   "union",    "unique",    "var",       "where",    "while",
};

// The protocol's CompletionItemKind.
enum { ITEM_CLASS = 7, ITEM_KEYWORD = 14 };
static const int ITEM_KINDS[] = {
    [MEANING_FUNCTION] = 3,  [MEANING_CONSTRUCTOR] = 4, [MEANING_FIELD] = 5, [MEANING_LOCAL] = 6,
    [MEANING_SIGNATURE] = 8, [MEANING_MODULE] = 9,      [MEANING_TYPE] = 22,
};

static bool is_in_name(char byte) {
    return isalnum((unsigned char)byte) || byte == '_' || byte == '\'' || byte & 0x80;
}

// Closes what the line has opened before the cursor, as the user is about to.
static void close_line(Buffer *out, Text text, size_t cursor) {
    static const char OPENERS[] = "([{", CLOSERS[] = ")]}";
    const char *line_end = memrchr(text.bytes, '\n', cursor);
    Buffer open = {.arena = out->arena};
    for (const char *at = line_end ? line_end + 1 : text.bytes; at < text.bytes + cursor; at++) {
        bool in_string = open.len && open.bytes[open.len - 1] == '"';
        const char *opener = *at ? strchr(OPENERS, *at) : nullptr;
        if (in_string && *at == '\\') {
            if (*++at == '{') buffer_byte(&open, '}');
        } else if (open.len && *at == open.bytes[open.len - 1]) {
            open.len--;
        } else if (*at == '"') {
            buffer_byte(&open, '"');
        } else if (opener && !in_string) {
            buffer_byte(&open, CLOSERS[opener - OPENERS]);
        }
    }
    while (open.len)
        buffer_byte(out, open.bytes[--open.len]);
}

static Text with_placeholder(Arena *arena, Text text, size_t start, size_t end) {
    Buffer out = {.arena = arena};
    buffer_append(&out, (Text){text.bytes, start});
    buffer_string(&out, start < end && isupper((unsigned char)text.bytes[start]) ? "At'cursor" : "at'cursor");
    const char *after = text.bytes + end + strspn(text.bytes + end, " \t");
    if (strchr("\r\n", *after)) close_line(&out, text, start);
    buffer_append(&out, (Text){text.bytes + end, text.len - end});
    return buffer_text(&out);
}

bool placeholder_put(Arena *arena, const Task *task, Text *text, size_t *start) {
    const char *bytes = task->document->text.bytes;
    if (!position_offset(task->document->text, json_object_get(task->params, "position"), start))
        return false;
    size_t end = *start;
    while (is_in_name(bytes[end]))
        end++;
    while (*start > 0 && is_in_name(bytes[*start - 1]))
        --*start;
    *text = with_placeholder(arena, task->document->text, *start, end);
    return true;
}

static json_t *item_json(Client client, const Context *context, const Meaning *meaning) {
    int kind = meaning->kind == MEANING_TYPE && !client.knows_later_completions ? ITEM_CLASS
                                                                                : ITEM_KINDS[meaning->kind];
    json_t *item = json_pack("{s:o, s:i}", "label", json_text(meaning->name), "kind", kind);
    const char *declaration = meaning->declaration;
    if (declaration)
        json_object_set_new(
            item, "detail",
            json_text(arena_format(context->arena, "%.*s", (int)strcspn(declaration, "\r\n"), declaration)));
    const char *comment = meaning_comment(context, meaning);
    if (*comment)
        json_object_set_new(item, "documentation",
                            client.has_markdown_completions
                                ? json_pack("{s:s, s:o}", "kind", "markdown", "value", json_text(comment))
                                : json_text(comment));
    return item;
}

json_t *job_completion(const Task *task) {
    Text text;
    size_t start;
    json_t *items = json_array();
    if (!placeholder_put(arena_create(), task, &text, &start)) return items;
    Token token;
    const Probe *probe = workspace_probe(task, text, start + 1, &token);
    if (!probe || (token.kind != TOKEN_LOWER && token.kind != TOKEN_UPPER)) return items;

    bool follows_dot = start > 0 && text.bytes[start - 1] == '.';
    MeaningList meanings = probe_fields(probe);
    bool is_field = meanings.len || (follows_dot && !token.qualifier);
    if (!is_field) meanings = probe_names(probe);
    VEC_EACH (meaning, meanings)
        json_array_append_new(items, item_json(task->client, probe_program(probe)->context, meaning));
    for (size_t i = 0; i < sizeof KEYWORDS / sizeof *KEYWORDS && !is_field && !follows_dot; i++)
        json_array_append_new(items, json_pack("{s:s, s:i}", "label", KEYWORDS[i], "kind", ITEM_KEYWORD));
    return items;
}
