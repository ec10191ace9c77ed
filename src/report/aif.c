#include "report/aif.h"

#include "base/map.h"
#include "report/json.h"
#include "report/printable.h"

#include <inttypes.h>
#include <string.h>

typedef struct {
    Buffer *out;
    Arena *arena;
    const Sources *sources;
    TierRows rows;
} Report;

static Report report_start(Buffer *out, AifRequest request) {
    return (Report){out, out->arena, request.program->context->sources, tiers_rows(request.plan)};
}

static uint32_t id_of(const Report *report, const TierRow *row) {
    return (uint32_t)(row - report->rows.items) + 1;
}

static const char *name_of(const Report *report, const TierRow *row) {
    return arena_format(report->arena, "%s#%u", row->function, row->number);
}

static const char *place_of(const Report *report, Span span) {
    if (!span.source) return "-";
    Position position = source_position(report->sources, span.source, span.start);
    return arena_format(report->arena, "%s:%u:%u", source_get(report->sources, span.source)->path,
                        position.line, position.column);
}

static const char *contents_of(const Report *report, const TierRow *row) {
    return arena_format(report->arena, "%s%s%s%s", row->type, row->callee ? ", from " : "",
                        row->callee ? row->callee : "", row->pinned ? ", pinned" : "");
}

static json_t *row_json(const Report *report, const TierRow *row, bool with_place) {
    json_t *object =
        json_pack("{s:o,s:s,s:o,s:o,s:o,s:b,s:b}", "site", json_text(name_of(report, row)), "tier",
                  tier_name(row->tier), "placement", json_text(row->placement), "type", json_text(row->type),
                  "callee", json_text(row->callee), "pinned", row->pinned, "imported", row->imported);
    if (!with_place) return object;
    json_object_set_new(object, "id", json_integer(id_of(report, row)));
    json_set_place(object, report->sources, row->span);
    return object;
}

static json_t *rows_json(const Report *report, bool with_places) {
    json_t *array = json_array();
    VEC_EACH (row, report->rows)
        json_array_append_new(array, row_json(report, row, with_places));
    return array;
}

static void write_json(const Report *report, json_t *value) {
    json_write(report->out, value, JSON_INDENT(2));
}

static int wider(int width, const char *text) {
    return (int)strlen(text) > width ? (int)strlen(text) : width;
}

static void print_rows(const Report *report, bool imported, const char *title) {
    int name_width = 0, placement_width = 0, place_width = 0;
    VEC_EACH (row, report->rows) {
        if (row->imported != imported) continue;
        name_width = wider(name_width, name_of(report, row));
        placement_width = wider(placement_width, row->placement);
        place_width = wider(place_width, place_of(report, row->span));
    }
    buffer_format(report->out, "%s\n%s", title, name_width ? "" : "  none\n");
    VEC_EACH (row, report->rows) {
        if (row->imported != imported) continue;
        buffer_format(report->out, "%4u  %-*s  %-3s  %-*s  %-*s  %s\n", id_of(report, row), name_width,
                      name_of(report, row), tier_name(row->tier), placement_width, row->placement,
                      place_width, place_of(report, row->span), contents_of(report, row));
    }
}

static int compare_copies(const void *left, const void *right) {
    const SilentCopy *one = left, *other = right;
    uint64_t first = map_key_pair(one->span.source, one->span.start),
             second = map_key_pair(other->span.source, other->span.start);
    if (first != second) return first < second ? -1 : 1;
    if (one->is_certain != other->is_certain) return one->is_certain ? -1 : 1;
    return one->kind != other->kind ? (int)one->kind - (int)other->kind
                                    : (one->type->id > other->type->id) - (one->type->id < other->type->id);
}

// A string and its bytes are one buffer, and a copy that is certain need not also be called possible.
static bool repeats_copy(const SilentCopy *known, const SilentCopy *copy) {
    return known->span.source == copy->span.source && known->span.start == copy->span.start
           && (known->type == copy->type
               || (!type_is_boxed(known->type) && !type_is_boxed(copy->type) && known->size == copy->size
                   && known->kind == copy->kind && copy->kind == COPY_HANDED_ON));
}

SilentCopies aif_distinct_copies(Arena *arena, SilentCopies copies) {
    SilentCopies found = {}, distinct = {};
    VEC_EACH (copy, copies) {
        if (copy->span.source) VEC_PUSH(arena, &found, *copy);
    }
    VEC_SORT(found, compare_copies);
    VEC_EACH (copy, found) {
        bool is_known = false;
        for (uint32_t i = distinct.len; i > 0 && distinct.items[i - 1].span.start == copy->span.start; i--)
            is_known |= repeats_copy(&distinct.items[i - 1], copy);
        if (!is_known) VEC_PUSH(arena, &distinct, *copy);
    }
    return distinct;
}

static bool is_imported(const Report *report, const SilentCopy *copy) {
    return source_get(report->sources, copy->span.source)->standard;
}

const char *aif_describe_copy(Arena *arena, const SilentCopy *copy) {
    const char *type = type_show(arena, copy->type, (NameList){});
    if (copy->kind == COPY_REBUILD)
        return arena_format(arena, "this rebuild of a `%s` cannot reuse a node", type);
    if (copy->kind == COPY_CUT)
        return arena_format(arena, "this cut will copy its `%s`, since its array is then written", type);
    const char *subject = copy->kind == COPY_ON_WRITE ? "this write" : "this";
    if (copy->is_certain)
        return arena_format(arena, "%s will copy the `%s`, which has another owner", subject, type);
    return arena_format(arena, "%s may copy the `%s`, if it is shared", subject, type);
}

static void print_copies(const Report *report, SilentCopies copies, bool imported, const char *title) {
    buffer_format(report->out, "%s\n", title);
    size_t start = report->out->len;
    VEC_EACH (copy, copies) {
        if (is_imported(report, copy) != imported) continue;
        buffer_format(report->out, "  %s: %s (%" PRIu64 " byte%s %s)\n", place_of(report, copy->span),
                      aif_describe_copy(report->arena, copy), copy->size, copy->size == 1 ? "" : "s",
                      type_is_boxed(copy->type) ? "a node" : "an element");
    }
    if (report->out->len == start) buffer_string(report->out, "  none\n");
}

static json_t *copies_json(const Report *report, SilentCopies copies) {
    static const char *const KINDS[] = {[COPY_ON_WRITE] = "write",
                                        [COPY_HANDED_ON] = "argument",
                                        [COPY_CUT] = "cut",
                                        [COPY_REBUILD] = "rebuild"};
    json_t *array = json_array();
    VEC_EACH (copy, copies) {
        json_t *object =
            json_pack("{s:s,s:b,s:I,s:b,s:o}", "kind", KINDS[copy->kind], "certain", copy->is_certain,
                      "bytes", (json_int_t)copy->size, "imported", is_imported(report, copy), "type",
                      json_text(type_show(report->arena, copy->type, (NameList){})));
        json_set_place(object, report->sources, copy->span);
        json_array_append_new(array, object);
    }
    return array;
}

void aif_report(Buffer *out, AifRequest request, SilentCopies copies) {
    Report report = report_start(out, request);
    copies = aif_distinct_copies(report.arena, copies);
    if (request.json) {
        write_json(&report, json_pack("{s:o,s:o}", "sites", rows_json(&report, true), "copies",
                                      copies_json(&report, copies)));
        return;
    }
    print_rows(&report, false, "Application sites");
    print_copies(&report, copies, false, "\nApplication code that may copy");
    print_rows(&report, true, "\nImported sites");
    print_copies(&report, copies, true, "\nImported code that may copy");
}

void aif_summary(Buffer *out, AifRequest request) {
    static const char *const STORAGE[TIER_COUNT] = {"stack",        "arena",       "unique heap",
                                                    "counted heap", "atomic heap", "cycle collected"};
    Report report = report_start(out, request);
    uint32_t counts[TIER_COUNT][2] = {};
    VEC_EACH (row, report.rows)
        counts[row->tier][row->imported]++;
    json_t *tiers = request.json ? json_array() : nullptr;
    if (!tiers) buffer_string(out, "tier  storage          application  imported\n");
    for (int tier = 0; tier < TIER_COUNT; tier++) {
        if (tiers)
            json_array_append_new(tiers, json_pack("{s:s,s:s,s:i,s:i}", "tier", tier_name(tier), "storage",
                                                   STORAGE[tier], "application", counts[tier][false],
                                                   "imported", counts[tier][true]));
        else
            buffer_format(out, "%-4s  %-15s  %11u  %8u\n", tier_name(tier), STORAGE[tier],
                          counts[tier][false], counts[tier][true]);
    }
    if (tiers) write_json(&report, json_pack("{s:o}", "tiers", tiers));
}

void aif_manifest(Buffer *out, AifRequest request) {
    Report report = report_start(out, request);
    if (request.json) {
        write_json(&report, json_pack("{s:o}", "sites", rows_json(&report, false)));
        return;
    }
    VEC_EACH (row, report.rows)
        buffer_format(out, "%s %s %s %s\n", name_of(&report, row), tier_name(row->tier), row->placement,
                      contents_of(&report, row));
}

// Shows the line of source, unless it is that of `previous`.
static void print_cause(const Report *report, Label cause, Span previous) {
    enum { LONGEST_LINE = 160 };
    buffer_format(report->out, "  %s: %s\n", place_of(report, cause.span), cause.text);
    if (!cause.span.source) return;
    uint32_t number = source_position(report->sources, cause.span.source, cause.span.start).line;
    if (previous.source == cause.span.source
        && source_position(report->sources, previous.source, previous.start).line == number)
        return;
    Text line = source_line(report->sources, cause.span.source, number);
    if (line.len > LONGEST_LINE) return;
    buffer_format(report->out, "  %6u | ", number);
    printable_append(report->out, line);
    buffer_byte(report->out, '\n');
}

static void print_explanation(const Report *report, const TierRow *row, const Explanation *why) {
    buffer_format(report->out, "%s is %s (%s): %s\n", name_of(report, row), tier_name(row->tier),
                  row->placement, why->verdict);
    print_cause(report, (Label){row->span, arena_format(report->arena, "this allocates `%s`", row->type)},
                (Span){});
    Span previous = row->span;
    VEC_EACH (cause, why->causes) {
        print_cause(report, *cause, previous);
        previous = cause->span;
    }
    if (why->declined.text) {
        buffer_string(report->out, "An arena was declined:\n");
        print_cause(report, why->declined, previous);
    }
    if (why->repairs.len) buffer_string(report->out, "Repairs, cheapest first:\n");
    for (uint32_t i = 0; i < why->repairs.len; i++)
        buffer_format(report->out, "  %u. %s\n", i + 1, why->repairs.items[i]);
}

static json_t *cause_json(const Report *report, Label cause) {
    if (!cause.text) return json_null();
    json_t *object = json_pack("{s:o}", "message", json_text(cause.text));
    json_set_place(object, report->sources, cause.span);
    return object;
}

static json_t *explanation_json(const Report *report, const TierRow *row, const Explanation *why) {
    json_t *object = row_json(report, row, true), *causes = json_array(), *repairs = json_array();
    VEC_EACH (cause, why->causes)
        json_array_append_new(causes, cause_json(report, *cause));
    VEC_EACH (repair, why->repairs)
        json_array_append_new(repairs, json_text(*repair));
    json_object_update_new(object,
                           json_pack("{s:o,s:o,s:o,s:o}", "reason", json_text(why->verdict), "causes", causes,
                                     "declined", cause_json(report, why->declined), "repairs", repairs));
    return object;
}

bool aif_why(Buffer *out, AifRequest request, const char *site) {
    Report report = report_start(out, request);
    Vec(const TierRow *) wanted = {};
    VEC_EACH (row, report.rows) {
        const char *id = arena_format(report.arena, "%u", id_of(&report, row));
        if (strcmp(site, id) == 0 || strcmp(site, name_of(&report, row)) == 0)
            VEC_PUSH(report.arena, &wanted, row);
    }
    if (wanted.len == 0) return false;
    json_t *sites = request.json ? json_array() : nullptr;
    VEC_EACH (row, wanted) {
        Explanation why = tiers_explain(request.plan, *row);
        if (!sites && row != wanted.items) buffer_byte(out, '\n');
        if (sites)
            json_array_append_new(sites, explanation_json(&report, *row, &why));
        else
            print_explanation(&report, *row, &why);
    }
    if (sites) write_json(&report, json_pack("{s:o}", "sites", sites));
    return true;
}
