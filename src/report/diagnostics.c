#include "report/diagnostics.h"

#include "base/map.h"
#include "report/json.h"

#include <stdlib.h>
#include <string.h>

const char *severity_name(Severity severity) {
    static const char *const NAMES[] = {"error", "warning", "note"};
    return NAMES[severity];
}

typedef struct {
    Diag *diag;
    uint32_t arrival;
} Entry;

// Those without a place come last.
static uint64_t place_key(const Diag *diag) {
    return map_key_pair(diag->primary.span.source - 1, diag->primary.span.start);
}

static int compare_entries(const void *first, const void *second) {
    const Entry *left = first, *right = second;
    uint64_t left_key = place_key(left->diag), right_key = place_key(right->diag);
    if (left_key != right_key) return left_key < right_key ? -1 : 1;
    return left->arrival < right->arrival ? -1 : left->arrival > right->arrival;
}

static bool is_advice_for_library(const Context *context, const Diag *diag) {
    SourceId source = diag->primary.span.source;
    return diag->severity != SEVERITY_ERROR && source && source_get(context->sources, source)->standard;
}

static bool is_repeat(Arena *arena, Map *seen, const Diag *diag) {
    uint64_t key = hash_combine(place_key(diag), hash_string(diag->message));
    const Diag *earlier = map_get(seen, key);
    map_put(arena, seen, key, diag);
    return earlier && earlier->severity == diag->severity && strcmp(earlier->code, diag->code) == 0;
}

void diagnostics_forget_unused(Diags *diags) {
    uint32_t kept = 0;
    VEC_EACH (diag, diags->items)
        if (strcmp((*diag)->code, "unused") != 0) diags->items.items[kept++] = *diag;
    diags->items.len = kept;
}

void diagnostics_tidy(Context *context) {
    Diags *diags = context->diags;
    if (diags->errors) diagnostics_forget_unused(diags);
    diags_trace_expansions(diags, context->sources);
    Entry *entries = ARENA_ARRAY(context->arena, Entry, diags->items.len);
    uint32_t count = 0;
    Map seen = {};
    VEC_EACH (diag, diags->items) {
        if (is_advice_for_library(context, *diag) || is_repeat(context->arena, &seen, *diag)) continue;
        entries[count] = (Entry){*diag, count};
        count++;
    }
    qsort(entries, count, sizeof(Entry), compare_entries);
    diags->items.len = count;
    for (uint32_t i = 0; i < count; i++)
        diags->items.items[i] = entries[i].diag;
}

static void set_range(json_t *object, const Sources *sources, Span span) {
    json_set_place(object, sources, span);
    Position end = span.source ? source_position(sources, span.source, span.end) : (Position){};
    json_object_set_new(object, "end_line", json_integer(end.line));
    json_object_set_new(object, "end_column", json_integer(end.column));
}

static json_t *label_json(const Sources *sources, Label label, const char *text_key) {
    json_t *object = json_pack("{s:o}", text_key, json_text(label.text));
    set_range(object, sources, label.span);
    return object;
}

static json_t *strings_json(const char *const *strings, uint32_t count) {
    json_t *array = json_array();
    for (uint32_t i = 0; i < count; i++)
        json_array_append_new(array, json_text(strings[i]));
    return array;
}

static json_t *diag_json(const Sources *sources, const Diag *diag) {
    json_t *labels = json_array(), *fixes = json_array();
    if (diag->primary.text) json_array_append_new(labels, label_json(sources, diag->primary, "message"));
    VEC_EACH (label, diag->labels) {
        json_array_append_new(labels, label_json(sources, *label, "message"));
    }
    VEC_EACH (fix, diag->fixes) {
        json_array_append_new(fixes, label_json(sources, *fix, "replacement"));
    }
    json_t *object = json_pack("{s:s, s:s, s:o}", "code", diag->code, "severity",
                               severity_name(diag->severity), "message", json_text(diag->message));
    set_range(object, sources, diag->primary.span);
    json_object_set_new(object, "labels", labels);
    json_object_set_new(object, "notes", strings_json(diag->notes.items, diag->notes.len));
    json_object_set_new(object, "helps", strings_json(diag->helps.items, diag->helps.len));
    json_object_set_new(object, "fixes", fixes);
    return object;
}

void diagnostics_json(Buffer *out, const Context *context) {
    VEC_EACH (diag, context->diags->items) {
        json_write(out, diag_json(context->sources, *diag), JSON_COMPACT);
    }
}
