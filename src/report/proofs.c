#include "report/proofs.h"

#include "base/digest.h"
#include "prove/vector.h"
#include "report/json.h"
#include "report/table.h"

#include <string.h>

static const char *const VERDICTS[] = {[VERDICT_PROVED] = "proved",
                                       [VERDICT_ASSUMED] = "assumed",
                                       [VERDICT_REFUTED] = "refuted",
                                       [VERDICT_UNKNOWN] = "unknown"};
static const char *const KINDS[] = {
    [CLAIM_REFINEMENTS] = "refinements", [CLAIM_PROOF] = "proof",       [CLAIM_LAW] = "law",
    [CLAIM_REWRITE] = "rewrite",         [CLAIM_ASSUMPTION] = "assume", [CLAIM_FOREIGN] = "foreign"};
enum { VERDICT_COUNT = sizeof VERDICTS / sizeof VERDICTS[0] };

static int compare_claims(const void *first, const void *second) {
    const Claim *left = *(const Claim *const *)first, *right = *(const Claim *const *)second;
    if (left->span.source != right->span.source) return left->span.source < right->span.source ? -1 : 1;
    if (left->span.start != right->span.start) return left->span.start < right->span.start ? -1 : 1;
    return left->kind != right->kind ? (int)left->kind - (int)right->kind : strcmp(left->name, right->name);
}

ClaimList claims_listed(ProofReport report) {
    ClaimList listed = {};
    VEC_EACH (claim, report.proofs->claims)
        if (!(*claim)->is_inherited || (*claim)->kind != CLAIM_REWRITE || (*claim)->fired)
            VEC_PUSH(report.program->context->arena, &listed, *claim);
    VEC_SORT(listed, compare_claims);
    return listed;
}

// Line endings make no difference.
static void append_source(Buffer *out, ProofReport report, Span span) {
    Text text = span.source ? span_text(report.program->context->sources, span) : text_of("");
    for (size_t i = 0; i < text.len; i++)
        if (text.bytes[i] != '\r') buffer_byte(out, text.bytes[i]);
    buffer_byte(out, 0);
}

const char *definition_digest(ProofReport report, const Definition *definition) {
    Buffer said = {.arena = report.program->context->arena};
    buffer_string(&said, type_show(said.arena, definition->scheme.type, definition->scheme.params));
    append_source(&said, report, definition_body_span(definition));
    const Contract *contract = contract_of(report.program, definition);
    for (uint32_t i = 0; contract && i < contract->conditions.len; i++)
        append_source(&said, report, contract->conditions.items[i].span);
    VEC_EACH (proved, report.proofs->rules) {
        if (proved->rule.proof != definition) continue;
        append_source(&said, report, proved->rule.pattern->span);
        append_source(&said, report, proved->rule.replacement->span);
    }
    return digest_of(said.arena, buffer_text(&said));
}

// The assumptions that it rests on, directly or through what it cites.
static ClaimList assumptions_under(Arena *arena, const Claim *root) {
    ClaimList found = {}, waiting = {};
    Map seen = {};
    VEC_PUSH(arena, &waiting, root);
    while (waiting.len) {
        const Claim *claim = VEC_POP(&waiting);
        VEC_EACH (other, claim->rests_on) {
            if (map_get(&seen, map_key(*other))) continue;
            map_put(arena, &seen, map_key(*other), *other);
            ClaimList *list = (*other)->verdict == VERDICT_ASSUMED ? &found : &waiting;
            VEC_PUSH(arena, list, *other);
        }
    }
    return found;
}

static const char *remarks_on(Arena *arena, const Claim *claim) {
    Buffer out = {.arena = arena};
    uint32_t proved = 0, count = claim->obligations.len;
    VEC_EACH (obligation, claim->obligations)
        proved += obligation->verdict == VERDICT_PROVED;
    if (claim->is_inherited) buffer_string(&out, "with the library");
    if (proved < count) buffer_format(&out, "%u of ", proved);
    if (count) buffer_format(&out, "%u obligation%s", count, plural(count));
    if (claim->fired) buffer_format(&out, "%sfired %u", out.len ? ", " : "", claim->fired);
    ClaimList assumed = assumptions_under(arena, claim);
    VEC_EACH (other, assumed)
        buffer_format(&out, "%s%s%s", out.len ? ", " : "", other == assumed.items ? "assuming " : "",
                      (*other)->name);
    return buffer_text(&out).bytes;
}

void proofs_report(Buffer *out, ProofReport report) {
    Arena *arena = out->arena;
    Table table = {arena};
    uint32_t counts[VERDICT_COUNT] = {};
    ClaimList claims = claims_listed(report);
    VEC_EACH (it, claims) {
        const Claim *claim = *it;
        counts[claim->verdict]++;
        TABLE_ROW(&table, claim->name, KINDS[claim->kind], VERDICTS[claim->verdict],
                  place_text(arena, report.program->context->sources, claim->span), remarks_on(arena, claim));
    }
    table_print(out, &table);
    for (int verdict = 0; verdict < VERDICT_COUNT; verdict++)
        buffer_format(out, "%u %s%s", counts[verdict], VERDICTS[verdict],
                      verdict + 1 < VERDICT_COUNT ? ", " : "\n");
}

static json_t *names_json(const Claim *const *claims, uint32_t count) {
    json_t *names = json_array();
    for (uint32_t i = 0; i < count; i++)
        json_array_append_new(names, json_text(claims[i]->name));
    return names;
}

static void add_models(json_t *row, const Claim *claim) {
    json_t *names = json_array();
    VEC_EACH (model, claim->models)
        json_array_append_new(names, json_string(primitive_info(*model)->name));
    json_object_set_new(row, "models",
                        json_pack("{si so s[s]}", "version", VECTOR_MODELS_VERSION, "intrinsics", names,
                                  "profile_fields", "vectors"));
}

json_t *claim_json(ProofReport report, const Claim *claim) {
    ClaimList assumed = assumptions_under(report.program->context->arena, claim);
    json_t *row =
        json_pack("{so ss ss ss so so}", "name", json_text(claim->name), "kind", KINDS[claim->kind],
                  "verdict", VERDICTS[claim->verdict], "hash", definition_digest(report, claim->definition),
                  "rests_on", names_json(claim->rests_on.items, claim->rests_on.len), "assuming",
                  names_json(assumed.items, assumed.len));
    if (claim->models.len) add_models(row, claim);
    if (claim->kind == CLAIM_REWRITE) json_object_set_new(row, "fired", json_integer(claim->fired));
    json_set_place(row, report.program->context->sources, claim->span);
    return row;
}

static json_t *obligations_json(ProofReport report, const Claim *claim) {
    json_t *rows = json_array();
    VEC_EACH (obligation, claim->obligations) {
        json_t *row = json_pack("{so ss}", "what", json_text(obligation->what), "verdict",
                                VERDICTS[obligation->verdict]);
        json_set_place(row, report.program->context->sources, obligation->span);
        json_array_append_new(rows, row);
    }
    return rows;
}

json_t *proofs_json(ProofReport report) {
    json_t *rows = json_array();
    ClaimList claims = claims_listed(report);
    VEC_EACH (claim, claims) {
        json_t *row = claim_json(report, *claim);
        json_object_set_new(row, "obligations", obligations_json(report, *claim));
        json_array_append_new(rows, row);
    }
    return json_pack("{si ss si so}", "version", 1, "solver",
                     prove_solver_version(report.program->context->arena), "queries", report.proofs->queries,
                     "claims", rows);
}
