#include "report/safety.h"

#include "report/json.h"

#include <string.h>

static const char *const BASES[] = {
    [BASIS_TEXT] = "text",
    [BASIS_CALL_GRAPH] = "call graph",
    [BASIS_STRUCTURAL] = "structural",
    [BASIS_LADDER] = "literal ladder",
    [BASIS_ASSUMED] = "assumed",
};

static const char *subject_name(Arena *arena, const Fact *fact) {
    const char *name = definition_qualified_name(arena, fact->definition);
    return fact->local ? arena_format(arena, "%s.%s", name, fact->local->text) : name;
}

const char *fact_explanation(Arena *arena, const Fact *fact) {
    return arena_format(arena, "%s%s%s%s", BASES[fact->basis], fact->detail ? ": " : "",
                        fact->detail ? fact->detail : "",
                        fact->is_conditional ? "; given the same of the functions and instances passed" : "");
}

typedef struct {
    Vec(const Module *) within, outside; // The user's modules.
    uint32_t definitions, initialisers, assumptions;
    uint64_t complexity, lines; // The greatest.
} Summary;

static Summary summarise(Arena *arena, const Program *program, FactList facts) {
    Summary summary = {};
    VEC_EACH (module, program->modules) {
        if (module_is_jpl(program, *module))
            VEC_PUSH(arena, &summary.within, *module);
        else if (!(*module)->standard)
            VEC_PUSH(arena, &summary.outside, *module);
    }
    VEC_EACH (fact, facts) {
        AssertionKind kind = fact->assertion.kind;
        summary.assumptions += fact->basis == BASIS_ASSUMED;
        if (fact->basis == BASIS_ASSUMED || !module_is_jpl(program, fact->definition->module)) continue;
        summary.definitions += kind == ASSERT_LOOP_BOUNDS;
        summary.initialisers += kind == ASSERT_ALLOC;
        if (kind == ASSERT_MAX_COMPLEXITY && fact->measured > summary.complexity)
            summary.complexity = fact->measured;
        if (kind == ASSERT_MAX_LINES && fact->measured > summary.lines) summary.lines = fact->measured;
    }
    return summary;
}

static void print_summary(Buffer *out, const Summary *summary) {
    buffer_string(out, "\njpl rules: hold in");
    VEC_EACH (module, summary->within)
        buffer_format(out, " %s", (*module)->name->text);
    buffer_string(out,
                  summary->outside.len ? "\n  outside it          " : "\n  outside it           nothing");
    VEC_EACH (module, summary->outside)
        buffer_format(out, " %s", (*module)->name->text);
    buffer_format(out, "\n  definitions          %u\n  greatest complexity  %u\n  longest, in lines    %u\n",
                  summary->definitions, (unsigned)summary->complexity, (unsigned)summary->lines);
    buffer_format(out, "  initialisers         %u\n  assumptions          %u\n", summary->initialisers,
                  summary->assumptions);
}

void safety_report(Buffer *out, const Program *program, FactList facts) {
    const Sources *sources = program->context->sources;
    if (facts.len == 0) buffer_string(out, "The program makes no safety assertion.\n");
    VEC_EACH (fact, facts) {
        if (fact == facts.items || fact[-1].definition != fact->definition || fact[-1].local != fact->local) {
            Span span = fact->definition->span;
            buffer_format(out, "%s%s  %s:%u\n", fact == facts.items ? "" : "\n",
                          subject_name(out->arena, fact), source_get(sources, span.source)->path,
                          source_position(sources, span.source, span.start).line);
        }
        buffer_format(out, "  rule %-2u  %-3s  %-26s %s\n", assertion_rule(fact->assertion.kind),
                      fact->assertion.is_implied ? "jpl" : "", assertion_text(out->arena, &fact->assertion),
                      fact_explanation(out->arena, fact));
    }
    Summary summary = summarise(out->arena, program, facts);
    if (summary.within.len > 0) print_summary(out, &summary);
}

static json_t *fact_json(Arena *arena, const Sources *sources, const Fact *fact) {
    json_t *object = json_pack(
        "{s:o, s:s, s:o, s:i, s:s, s:o, s:b, s:b}", "definition", json_text(subject_name(arena, fact)),
        "attribute", assertion_name(fact->assertion.kind), "assertion",
        json_text(assertion_text(arena, &fact->assertion)), "rule", assertion_rule(fact->assertion.kind),
        "basis", BASES[fact->basis], "detail", json_text(fact->detail), "conditional", fact->is_conditional,
        "implied", fact->assertion.is_implied);
    json_set_place(object, sources, fact->definition->span);
    return object;
}

static json_t *summary_json(const Summary *summary) {
    if (summary->within.len == 0) return json_null();
    json_t *within = json_array(), *outside = json_array();
    VEC_EACH (module, summary->within)
        json_array_append_new(within, json_text((*module)->name->text));
    VEC_EACH (module, summary->outside)
        json_array_append_new(outside, json_text((*module)->name->text));
    return json_pack("{s:o, s:o, s:i, s:I, s:I, s:i, s:i}", "modules", within, "outside", outside,
                     "definitions", summary->definitions, "greatest_complexity",
                     (json_int_t)summary->complexity, "greatest_lines", (json_int_t)summary->lines,
                     "initialisers", summary->initialisers, "assumptions", summary->assumptions);
}

void safety_report_json(Buffer *out, const Program *program, FactList facts) {
    json_t *list = json_array();
    VEC_EACH (fact, facts)
        json_array_append_new(list, fact_json(out->arena, program->context->sources, fact));
    Summary summary = summarise(out->arena, program, facts);
    json_write(out, json_pack("{s:o, s:o}", "facts", list, "jpl", summary_json(&summary)), JSON_INDENT(2));
}

static const char *uri_of(Arena *arena, const char *path) {
    static const char UNRESERVED[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-._~/";
    Buffer uri = {.arena = arena};
    if (*path == '/') buffer_string(&uri, "file://");
    for (; *path; path++)
        buffer_format(&uri, strchr(UNRESERVED, *path) ? "%c" : "%%%02X", (unsigned char)*path);
    return buffer_text(&uri).bytes;
}

// A single brace belongs to a placeholder, and `[text](target)` is a link.
static json_t *message_json(Arena *arena, const char *text) {
    Buffer escaped = {.arena = arena};
    bool has_link = strstr(text, "](");
    for (; *text; text++) {
        if (strchr("{}", *text)) buffer_byte(&escaped, *text);
        if (has_link && strchr("[]\\", *text)) buffer_byte(&escaped, '\\');
        buffer_byte(&escaped, *text);
    }
    return json_pack("{s:o}", "text", json_text(buffer_text(&escaped).bytes));
}

static void add_location(json_t *list, const Context *context, Span span, const char *message) {
    if (!span.source) return;
    Position start = source_position(context->sources, span.source, span.start),
             end = source_position(context->sources, span.source, span.end);
    json_t *location = json_pack(
        "{s:{s:{s:s}, s:{s:i, s:i, s:i, s:i}}}", "physicalLocation", "artifactLocation", "uri",
        uri_of(context->arena, source_get(context->sources, span.source)->path), "region", "startLine",
        start.line, "startColumn", start.column, "endLine", end.line, "endColumn", end.column);
    if (message) json_object_set_new(location, "message", message_json(context->arena, message));
    // The locations of a result must all differ.
    if (message) json_object_set_new(location, "id", json_integer((json_int_t)json_array_size(list)));
    json_array_append_new(list, location);
}

static json_t *result_json(const Context *context, const char *rule, const char *kind, const char *level,
                           const char *message, Span span) {
    json_t *locations = json_array();
    add_location(locations, context, span, nullptr);
    return json_pack("{s:s, s:s, s:s, s:o, s:o}", "ruleId", rule, "kind", kind, "level", level, "message",
                     message_json(context->arena, message), "locations", locations);
}

static json_t *failure_json(const Context *context, const Diag *diag) {
    static const char *const LEVELS[] = {
        [SEVERITY_ERROR] = "error", [SEVERITY_WARNING] = "warning", [SEVERITY_NOTE] = "note"};
    Buffer message = {.arena = context->arena};
    buffer_string(&message, diag->message);
    VEC_EACH (note, diag->notes)
        buffer_format(&message, "\n%s", *note);
    json_t *result =
        result_json(context, diag->code, "fail", LEVELS[diag->severity], message.bytes, diag->primary.span);
    json_t *related = json_array();
    VEC_EACH (label, diag->labels)
        add_location(related, context, label->span, label->text);
    json_object_set_new(result, "relatedLocations", related);
    return result;
}

static json_t *rules_json(Arena *arena) {
    json_t *rules = json_array();
    for (AssertionKind kind = 0; kind <= ASSERT_LOOP_BOUNDS; kind++) {
        uint32_t rule = assertion_rule(kind);
        if (rule)
            json_array_append_new(
                rules, json_pack("{s:s, s:{s:s}}", "id", assertion_name(kind), "shortDescription", "text",
                                 arena_format(arena, "JPL rule %u: %s", rule, rule_summary(rule))));
    }
    return rules;
}

// What is assumed is for a person to review.
void safety_report_sarif(Buffer *out, const Context *context, FactList facts) {
    json_t *results = json_array();
    VEC_EACH (diag, context->diags->items)
        if ((*diag)->severity != SEVERITY_NOTE) json_array_append_new(results, failure_json(context, *diag));
    VEC_EACH (fact, facts) {
        const char *message =
            arena_format(out->arena, "`%s` is `%s` (%s)", subject_name(out->arena, fact),
                         assertion_text(out->arena, &fact->assertion), fact_explanation(out->arena, fact));
        json_array_append_new(results, result_json(context, assertion_name(fact->assertion.kind),
                                                   fact->basis == BASIS_ASSUMED ? "review" : "pass", "none",
                                                   message, fact->definition->span));
    }
    json_t *run = json_pack("{s:{s:{s:s, s:s, s:o}}, s:s, s:o}", "tool", "driver", "name", "cinch", "version",
                            CINCH_VERSION, "rules", rules_json(out->arena), "columnKind", "unicodeCodePoints",
                            "results", results);
    json_write(out, json_pack("{s:s, s:[o]}", "version", "2.1.0", "runs", run), JSON_INDENT(2));
}
