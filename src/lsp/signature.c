// Signature help. A call has no brackets of its own, so it is the run of operands that ends at the cursor.
#include "lsp/jobs.h"

#include "lsp/position.h"
#include "lsp/workspace.h"
#include "report/json.h"

#include <string.h>

// How many brackets it steps out of, since each step costs a check.
enum { MOST_TRIES = 3 };

typedef struct {
    const Token *start; // Of the whole call.
    const Token *name;  // The last of its head.
    uint32_t arguments; // Up to the cursor's.
} Call;

static int nesting(const Token *token) {
    return token_nesting(token->kind) + (token->kind == TOKEN_STRING_HEAD)
           - (token->kind == TOKEN_STRING_TAIL);
}

static bool ends_operand(const Token *token) {
    return token->kind == TOKEN_LOWER || token->kind == TOKEN_UPPER || token->kind == TOKEN_UNDERSCORE
           || (token->kind >= TOKEN_INTEGER && token->kind <= TOKEN_STRING) || nesting(token) < 0;
}

// The dot of `r.x`, or the ampersand of `&x`.
static bool is_glue(const Token *token) {
    return token->kind == TOKEN_OPERATOR && !token[1].spaced
           && (symbol_is(token->symbol, "&") ? token->spaced
                                             : symbol_is(token->symbol, ".") && !token->spaced);
}

// The bracket that is open before the token, or null.
static const Token *opener_before(const Token *first, const Token *token) {
    for (int depth = 0; token-- != first;)
        if ((depth += nesting(token)) > 0) return token;
    return nullptr;
}

// Otherwise its line is an item of a block.
static bool continues_line(const Token *first, const Token *token) {
    for (const Token *earlier = token; earlier-- != first;) {
        if (earlier != first && token_opens_block(earlier - 1) && earlier->column == token->column)
            return false;
        if (earlier->starts_line && earlier->column < token->column) return true;
    }
    return false;
}

static const Token *operand_start(const Token *first, const Token *token) {
    for (;; token--) {
        const Token *opener = nesting(token) < 0 ? opener_before(first, token) : nullptr;
        if (opener) token = opener;
        bool is_joined = token->kind == TOKEN_LEFT_BRACE || !token->spaced;
        if (token == first || !is_joined || !(ends_operand(token - 1) || is_glue(token - 1))) return token;
    }
}

static Call call_ending_at(const Token *first, const Token *token) {
    Call call = {operand_start(first, token), token};
    while (call.start != first && ends_operand(call.start - 1)
           && (!call.start->starts_line || continues_line(first, call.start))) {
        // It goes with the operand after it.
        bool is_borrow = call.start[-1].kind == TOKEN_LOWER && symbol_is(call.start[-1].symbol, "borrow");
        call = (Call){operand_start(first, call.start - 1), call.start - 1, call.arguments + !is_borrow};
    }
    return call;
}

static json_int_t units_in(const char *text, uint32_t length) {
    const json_t *end = json_object_get(text_range_json(text_of(text), 0, length), "end");
    return json_integer_value(json_object_get(end, "character"));
}

// Each ends at an arrow that no bracket holds. A `using` parameter is left out, as calls leave it out.
static json_t *parameters_json(Client client, const char *label) {
    Context *context = context_create();
    const Source *source = source_add(context->sources, "", text_of(label), false);
    json_t *parameters = json_array();
    const Token *start = nullptr;
    int depth = 0;
    for (const Token *token = lex(context, context->arena, source->id, source->text, &(SpanList){});
         token->kind != TOKEN_END; token++) {
        depth += nesting(token);
        if (depth) continue;
        if (token->kind == TOKEN_ARROW && start
            && !(start->kind == TOKEN_LOWER && symbol_is(start->symbol, "using")))
            json_array_append_new(parameters,
                                  client.takes_label_offsets
                                      ? json_pack("{s:[I, I]}", "label", units_in(label, start->start),
                                                  units_in(label, token[-1].end))
                                      : json_pack("{s:s%}", "label", label + start->start,
                                                  (size_t)(token[-1].end - start->start)));
        bool ends_forall = token->kind == TOKEN_OPERATOR && symbol_is(token->symbol, ".");
        if (token->kind == TOKEN_ARROW || token->kind == TOKEN_FAT_ARROW || token->kind == TOKEN_HAS_TYPE
            || ends_forall)
            start = token + 1;
    }
    return parameters;
}

static const char *on_one_line(Arena *arena, const char *text) {
    Buffer out = {.arena = arena};
    for (; *text; text += strspn(text, " \t\r\n")) {
        size_t word = strcspn(text, " \t\r\n");
        buffer_format(&out, "%s%.*s", out.len ? " " : "", (int)word, text);
        text += word;
    }
    return buffer_text(&out).bytes;
}

// Null unless it calls a function.
static json_t *help_json(const Task *task, Text text, size_t mark, Call call) {
    if (!call.arguments || (call.name->kind != TOKEN_LOWER && call.name->kind != TOKEN_UPPER)) return nullptr;
    const Probe *probe = workspace_probe(task, text, mark + call.name->start, &(Token){});
    Meaning meaning = probe ? probe_meaning(probe) : (Meaning){};
    if (!meaning.declaration || meaning.kind >= MEANING_TYPE) return nullptr;
    const Context *context = probe_program(probe)->context;
    const char *label = on_one_line(context->arena, meaning.declaration),
               *comment = meaning_comment(context, &meaning);
    json_t *parameters = parameters_json(task->client, label);
    // The protocol would take a parameter past the last for the first.
    if (call.arguments > json_array_size(parameters)) return nullptr;
    json_t *documentation = !*comment ? nullptr
                            : task->client.has_markdown_signatures
                                ? json_pack("{s:s, s:o}", "kind", "markdown", "value", json_text(comment))
                                : json_text(comment);
    return json_pack("{s:[{s:o, s:o*, s:o}], s:i, s:I}", "signatures", "label", json_text(label),
                     "documentation", documentation, "parameters", parameters, "activeSignature", 0,
                     "activeParameter", (json_int_t)call.arguments - 1);
}

json_t *job_signature_help(const Task *task) {
    Context *context = context_create();
    size_t start;
    Text text;
    if (!placeholder_put(context->arena, task, &text, &start)) return json_null();
    const Source *source = source_add(context->sources, "", text, false);
    if (strlen(source->text.bytes) != source->text.len) return json_null();
    size_t mark = text.len - source->text.len;
    const Token *first = lex(context, context->arena, source->id, source->text, &(SpanList){}),
                *token = first;
    while (token->kind != TOKEN_END && mark + token->end <= start)
        token++;
    // Otherwise the cursor is in a comment.
    if (token->kind == TOKEN_END || mark + token->start > start) return json_null();
    for (int tries = 0; token && tries < MOST_TRIES; tries++) {
        Call call = call_ending_at(first, token);
        json_t *help = help_json(task, text, mark, call);
        if (help) return help;
        token = opener_before(first, call.start);
    }
    return json_null();
}
