// What is under the cursor: its description, and where it is declared.
#include "lsp/jobs.h"

#include "lsp/position.h"
#include "lsp/workspace.h"
#include "report/json.h"
#include "report/layout.h"

#include <string.h>

enum { MOST_LINES = 40 };

static Probe *probe_cursor(const Task *task, Token *token) {
    Text text = task->document->text;
    size_t offset;
    if (!position_offset(text, json_object_get(task->params, "position"), &offset)) return nullptr;
    return workspace_probe(task, text, offset, token);
}

static void start_paragraph(Buffer *out) {
    if (out->len) buffer_byte(out, '\n');
}

// The fence is longer than any run of backticks within, so the text cannot end it.
static void add_code(Buffer *out, const Task *task, const char *language, const char *text) {
    bool is_fenced = task->client.has_markdown_hovers;
    size_t fence = strlen("```");
    for (const char *run = text; (run = strchr(run, '`')); run += strspn(run, "`"))
        if (strspn(run, "`") >= fence) fence = strspn(run, "`") + 1;
    start_paragraph(out);
    if (is_fenced) {
        buffer_repeat(out, '`', fence);
        buffer_format(out, "%s\n", language);
    }
    for (int lines = 0; *text && lines < MOST_LINES; lines++) {
        size_t length = strcspn(text, "\r\n");
        buffer_format(out, "%.*s\n", (int)length, text);
        text += length + (text[length] == '\r');
        text += *text == '\n';
    }
    if (*text) buffer_string(out, "...\n");
    if (!is_fenced) return;
    buffer_repeat(out, '`', fence);
    buffer_byte(out, '\n');
}

static void describe(Buffer *out, const Task *task, const Program *program, const Meaning *meaning) {
    add_code(out, task, "cinch", meaning->declaration);
    const char *comment = meaning_comment(program->context, meaning);
    if (*comment) buffer_format(out, "\n%s", comment);
    if (!meaning->data || !meaning->data->written || meaning->data->broken || meaning->data->params.len)
        return;
    Buffer layout = {.arena = out->arena};
    layout_report_type(&layout, program, meaning->data);
    add_code(out, task, "text", buffer_text(&layout).bytes);
}

static size_t site_edge(const json_t *site, const char *key) {
    return (size_t)json_integer_value(json_object_get(site, key));
}

// A site of several lines, such as a lambda, is described only at its start.
static bool concerns(Text text, const json_t *site, const Token *token) {
    size_t start = site_edge(site, "start"), end = site_edge(site, "end");
    if (start > token->start || end < token->end) return false;
    return start == token->start || !memchr(text.bytes + start, '\n', end - start);
}

// Of the sites around the token, the innermost. One place has several where its callers differ.
static void add_sites(Buffer *out, const Document *document, const Token *token) {
    const json_t *sites = json_object_get(document->findings, "sites");
    size_t shortest = SIZE_MAX;
    for (size_t i = 0; i < json_array_size(sites); i++) {
        const json_t *site = json_array_get(sites, i);
        size_t length = site_edge(site, "end") - site_edge(site, "start");
        if (length < shortest && concerns(document->text, site, token)) shortest = length;
    }
    for (size_t i = 0; i < json_array_size(sites); i++) {
        const json_t *site = json_array_get(sites, i);
        if (site_edge(site, "end") - site_edge(site, "start") != shortest
            || !concerns(document->text, site, token))
            continue;
        start_paragraph(out);
        buffer_format(out, "%s\n", json_string_value(json_object_get(site, "text")));
    }
}

json_t *job_hover(const Task *task) {
    Token token;
    const Probe *probe = probe_cursor(task, &token);
    if (!probe) return json_null();
    const Program *program = probe_program(probe);
    Buffer out = {.arena = program->context->arena};
    Meaning meaning = probe_meaning(probe);
    Span span = {program->root->source, token.start, token.end}, typed;
    const char *type = probe_type(probe, &typed);
    if (meaning.declaration) {
        describe(&out, task, program, &meaning);
    } else if (type && !meaning.kind && (typed.start == token.start || typed.end == token.end)) {
        add_code(&out, task, "cinch", type);
        span = typed;
    }
    add_sites(&out, task->document, &token);
    if (!out.len) return json_null();
    return json_pack("{s:{s:s, s:o}, s:o}", "contents", "kind",
                     task->client.has_markdown_hovers ? "markdown" : "plaintext", "value",
                     json_text(buffer_text(&out).bytes), "range",
                     range_json(task->documents, program->context->sources, span));
}

json_t *job_definition(const Task *task) {
    Token token;
    const Probe *probe = probe_cursor(task, &token);
    if (!probe) return json_null();
    return workspace_location(task, probe_program(probe)->context, probe_meaning(probe).declared);
}
