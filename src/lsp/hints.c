// Inlay hints: the types that are inferred, and the copies that nothing shows.
#include "lsp/jobs.h"

#include "lsp/position.h"
#include "lsp/workspace.h"
#include "report/aif.h"
#include "report/json.h"
#include "types/editor/mentions.h"

#include <string.h>

enum { HINT_TYPE = 1 };

static json_t *position_of(const Task *task, const Sources *sources, SourceId source, uint32_t offset) {
    return json_object_get(range_json(task->document, sources, (Span){source, offset, offset}), "start");
}

json_t *job_copies(const Task *task) {
    Compilation *compilation = workspace_open(task, task->document->text);
    const Context *context = compilation->context;
    json_t *copies = json_array();
    if (compilation->loader.library || !compile(compilation, GOAL_COPIES)) return copies;
    SilentCopies found = aif_distinct_copies(context->arena, compilation->copies);
    uint32_t last = UINT32_MAX;
    VEC_EACH (copy, found) {
        Span span = copy->span;
        if (span.source != compilation->loader.root->source || copy->kind == COPY_REBUILD
            || span.start == last)
            continue;
        last = span.start;
        json_array_append_new(
            copies,
            json_pack("{s:I, s:{s:O, s:s, s:o, s:b}}", "offset", (json_int_t)span.start, "hint", "position",
                      position_of(task, context->sources, span.source, span.start), "label",
                      copy->is_certain || copy->kind == COPY_CUT ? "copies" : "may copy", "tooltip",
                      json_text(aif_describe_copy(context->arena, copy)), "paddingRight", true));
    }
    return copies;
}

json_t *job_inlay_hints(const Task *task) {
    Text text = task->document->text;
    size_t start, end;
    if (!range_offsets(text, json_object_get(task->params, "range"), &start, &end)) return json_null();
    Compilation *compilation = workspace_open(task, text);
    Context *context = compilation->context;
    const AstModule *root = compilation->loader.root;
    size_t mark = text.len - source_get(context->sources, root->source)->text.len;
    Span within = {root->source, (uint32_t)(start > mark ? start - mark : 0),
                   (uint32_t)(end > mark ? end - mark : 0)};
    Mentions *mentions = mentions_declare(context, task->options->target, root,
                                          loader_interface(&compilation->loader), nullptr, nullptr);
    InferredList types = mentions_infer(mentions, within);
    json_t *hints = json_array();
    VEC_EACH (inferred, types)
        if (inferred->name.end <= within.end)
            json_array_append_new(
                hints, json_pack("{s:O, s:o, s:i, s:b}", "position",
                                 position_of(task, context->sources, root->source, inferred->name.end),
                                 "label", json_text(arena_format(context->arena, ":: %s", inferred->type)),
                                 "kind", HINT_TYPE, "paddingLeft", true));
    const json_t *copies = json_object_get(task->document->findings, "copies");
    for (size_t i = 0; i < json_array_size(copies); i++) {
        const json_t *copy = json_array_get(copies, i);
        json_int_t offset = json_integer_value(json_object_get(copy, "offset"));
        if (offset >= within.start && offset <= within.end)
            json_array_append(hints, json_object_get(copy, "hint"));
    }
    return hints;
}
