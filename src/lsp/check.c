// The two checks, and what the editor is shown of them.
#include "lsp/jobs.h"

#include "lsp/position.h"
#include "lsp/workspace.h"
#include "report/diagnostics.h"
#include "report/json.h"

#include <string.h>

enum { MOST_DIAGNOSTICS = 500 };

typedef struct {
    const Task *task;
    const Compilation *compilation;
    const Context *context;
    json_t *diagnostics, *fixes, *sites;
    Map foreign; // The other files whose first error has been shown.
} Findings;

// A module that imports the document's own file reads it a second time.
static bool is_in_document(const Findings *findings, Span span) {
    if (!span.source) return false;
    return strcmp(source_get(findings->context->sources, span.source)->path, findings->task->document->path)
           == 0;
}

static void add_related(const Findings *findings, json_t *related, Label label) {
    json_t *location = workspace_location(findings->task, findings->context, label.span);
    if (!json_is_null(location))
        json_array_append_new(
            related, json_pack("{s:o, s:o}", "location", location, "message", json_text(label.text)));
}

static const char *full_message(Arena *arena, const Diag *diag) {
    Buffer message = {.arena = arena};
    buffer_string(&message, diag->message);
    if (diag->primary.text) buffer_format(&message, "\n%s", diag->primary.text);
    VEC_EACH (note, diag->notes)
        buffer_format(&message, "\nnote: %s", *note);
    VEC_EACH (help, diag->helps)
        buffer_format(&message, "\nhelp: %s", *help);
    return buffer_text(&message).bytes;
}

static json_t *add_diagnostic(const Findings *findings, const Diag *diag, Span span, const char *message,
                              json_t *related) {
    static const int SEVERITIES[] = {[SEVERITY_ERROR] = 1, [SEVERITY_WARNING] = 2, [SEVERITY_NOTE] = 3};
    json_t *diagnostic = json_pack("{s:o, s:i, s:s, s:s, s:o, s:o}", "range",
                                   range_json(findings->task->documents, findings->context->sources, span),
                                   "severity", SEVERITIES[diag->severity], "code", diag->code, "source",
                                   "cinch", "message", json_text(message), "relatedInformation", related);
    // A hint with the tag "unnecessary" is shown faded.
    if (strcmp(diag->code, "unused") == 0)
        json_object_update_new(diagnostic, json_pack("{s:i, s:[i]}", "severity", 4, "tags", 1));
    if (!findings->task->client.shows_related) json_object_del(diagnostic, "relatedInformation");
    json_array_append_new(findings->diagnostics, diagnostic);
    return diagnostic;
}

static void add_fix(const Findings *findings, const Diag *diag, json_t *diagnostic) {
    json_t *edits = json_array();
    VEC_EACH (fix, diag->fixes) {
        if (!is_in_document(findings, fix->span)) return;
        json_array_append_new(
            edits, json_pack("{s:o, s:o}", "range",
                             range_json(findings->task->documents, findings->context->sources, fix->span),
                             "newText", json_text(fix->text)));
    }
    const Label *first = diag->fixes.items;
    const char *verb = first->span.start == first->span.end ? "Insert" : "Change to";
    const char *title =
        *first->text ? arena_format(findings->context->arena, "%s `%s`", verb, first->text) : "Remove this";
    json_array_append_new(
        findings->fixes,
        json_pack("{s:o, s:s, s:o*, s:[O], s:{s:{s:o}}}", "title", json_text(title), "kind", "quickfix",
                  "isPreferred", findings->task->client.prefers_actions ? json_true() : nullptr,
                  "diagnostics", diagnostic, "edit", "changes", findings->task->document->uri, edits));
}

static void add_own(const Findings *findings, const Diag *diag) {
    json_t *related = json_array();
    VEC_EACH (label, diag->labels)
        add_related(findings, related, *label);
    json_t *diagnostic = add_diagnostic(findings, diag, diag->primary.span,
                                        full_message(findings->context->arena, diag), related);
    if (diag->fixes.len) add_fix(findings, diag, diagnostic);
}

static bool reaches(Arena *arena, Map *seen, const Module *module, SourceId source) {
    if (module->source == source) return true;
    if (map_get(seen, module->source)) return false;
    map_put(arena, seen, module->source, module);
    VEC_EACH (import, module->imports)
        if (reaches(arena, seen, *import, source)) return true;
    return false;
}

// The import that leads to that file, or else the start of the document.
static Span way_to(const Findings *findings, SourceId source) {
    const AstModule *root = findings->compilation->loader.root;
    const Program *program = findings->compilation->program;
    Map seen = {};
    VEC_EACH (import, root->imports)
        VEC_EACH (module, program->root->imports)
            if ((*module)->own_name == import->module.symbol
                && reaches(findings->context->arena, &seen, *module, source))
                return import->module.span;
    return (Span){root->source};
}

// The first error of each other file is shown, since it may explain those in this one.
static void add_foreign(Findings *findings, const Diag *diag) {
    Arena *arena = findings->context->arena;
    Span span = diag->primary.span;
    if (diag->severity != SEVERITY_ERROR || map_get(&findings->foreign, span.source)) return;
    map_put(arena, &findings->foreign, span.source, diag);
    json_t *related = json_array();
    add_related(findings, related, (Label){span, diag->message});
    const char *message = full_message(arena, diag);
    if (span.source)
        message = arena_format(arena, "in %s: %s",
                               basename(source_get(findings->context->sources, span.source)->path), message);
    add_diagnostic(findings, diag, way_to(findings, span.source), message, related);
}

static void add_sites(const Findings *findings, const TierPlan *plan) {
    TierRows rows = tiers_rows(plan);
    VEC_EACH (row, rows) {
        if (!is_in_document(findings, row->span)) continue;
        const char *text =
            arena_format(findings->context->arena,
                         findings->task->client.has_markdown_hovers ? "Allocates `%s` in **%s** (%s): %s"
                                                                    : "Allocates `%s` in %s (%s): %s",
                         row->type, tier_name(row->tier), row->placement, tiers_explain(plan, row).verdict);
        json_array_append_new(findings->sites,
                              json_pack("{s:I, s:I, s:o}", "start", (json_int_t)row->span.start, "end",
                                        (json_int_t)row->span.end, "text", json_text(text)));
    }
}

static json_t *findings_json(const Task *task, Compilation *compilation) {
    Context *context = compilation->context;
    Findings findings = {task, compilation, context, json_array(), json_array(), json_array()};
    diagnostics_tidy(context);
    VEC_EACH (diag, context->diags->items) {
        if (json_array_size(findings.diagnostics) == MOST_DIAGNOSTICS) break;
        if (is_in_document(&findings, (*diag)->primary.span))
            add_own(&findings, *diag);
        else
            add_foreign(&findings, *diag);
    }
    if (compilation->tiers) add_sites(&findings, compilation->tiers);
    return json_pack("{s:o, s:o, s:o}", "diagnostics", findings.diagnostics, "fixes", findings.fixes, "sites",
                     findings.sites);
}

static bool has_mark(const char *marks, Span span) {
    return memchr(marks + span.start, true, span.end - span.start + 1);
}

// An error with no place in the document may be any body's, so then none has passed.
static json_t *passed_json(const Compilation *compilation, KeyedBodyList bodies) {
    const Context *context = compilation->context;
    const Source *root = source_get(context->sources, compilation->loader.root->source);
    char *marks = arena_alloc(context->arena, root->text.len + 1);
    json_t *passed = json_array();
    VEC_EACH (diag, context->diags->items) {
        Span span = (*diag)->primary.span;
        if (span.source == root->id)
            marks[span.start] = true;
        else if ((*diag)->severity == SEVERITY_ERROR)
            return passed;
    }
    VEC_EACH (body, bodies)
        if (!has_mark(marks, body->signature) && !has_mark(marks, body->equations))
            json_array_append_new(passed, json_integer((json_int_t)body->key));
    return passed;
}

json_t *job_quick_check(const Task *task) {
    Compilation *compilation = workspace_open(task, task->document->text);
    Map passed = {};
    for (size_t i = 0; i < json_array_size(task->document->passed); i++) {
        const json_t *key = json_array_get(task->document->passed, i);
        map_put(compilation->context->arena, &passed, (uint64_t)json_integer_value(key), key);
    }
    KeyedBodyList bodies = compile_root_quickly(compilation, &passed);
    json_t *findings = findings_json(task, compilation);
    json_object_set_new(findings, "passed", passed_json(compilation, bodies));
    return findings;
}

// A standard module is no program, so it has no verdicts but those of its definitions.
json_t *job_full_check(const Task *task) {
    Compilation *compilation = workspace_open(task, task->document->text);
    compile(compilation, compilation->loader.library ? GOAL_MODULES : GOAL_VERDICTS);
    return findings_json(task, compilation);
}
