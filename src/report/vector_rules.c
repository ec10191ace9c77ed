#include "report/vector_rules.h"

#include "core/vector.h"
#include "report/json.h"
#include "report/table.h"

enum { ROWS = 8 };

typedef struct {
    const char *name, *verdict;
    uint32_t obligations;
    const char *basis;
} Row;

typedef struct {
    Arena *arena;
    ClaimList claims; // The rule's is first.
    Vec(Primitive) models;
} Basis;

ProvedRuleList vector_rules_listed(ProofReport report) {
    ProvedRuleList listed = {};
    ClaimList claims = claims_listed(report);
    VEC_EACH (claim, claims)
        VEC_EACH (proved, report.proofs->rules)
            if (proved->claim == *claim && proved->rule.is_for_target)
                VEC_PUSH(report.program->context->arena, &listed, *proved);
    return listed;
}

static void include(Basis *basis, Map *seen, const Claim *claim) {
    if (!claim || map_get(seen, map_key(claim))) return;
    map_put(basis->arena, seen, map_key(claim), claim);
    VEC_PUSH(basis->arena, &basis->claims, claim);
    VEC_EACH (model, claim->models) {
        if (map_get(seen, map_key(primitive_info(*model)))) continue;
        map_put(basis->arena, seen, map_key(primitive_info(*model)), claim);
        VEC_PUSH(basis->arena, &basis->models, *model);
    }
}

static Basis basis_of(Arena *arena, const Proofs *whole, const Definition *justification) {
    Basis basis = {arena};
    Map by_definition = {}, seen = {};
    VEC_EACH (claim, whole->claims)
        map_put(arena, &by_definition, map_key((*claim)->definition), *claim);
    include(&basis, &seen, map_get(&by_definition, map_key(justification)));
    for (uint32_t i = 0; i < basis.claims.len; i++) {
        const Claim *claim = basis.claims.items[i];
        VEC_EACH (other, claim->rests_on)
            include(&basis, &seen, *other);
        VEC_EACH (definition, claim->unfolded)
            include(&basis, &seen, map_get(&by_definition, map_key(*definition)));
    }
    return basis;
}

static bool is_access(Primitive primitive) {
    return primitive >= PRIM_LANES_AT && primitive <= PRIM_LANES_STORE_FIRST;
}

static bool is_reduction(Primitive primitive) {
    return primitive >= PRIM_LANES_SUM && primitive <= PRIM_LANES_FIRST_TRUE;
}

static bool is_lanewise(Primitive primitive) {
    return !is_access(primitive) && !is_reduction(primitive) && primitive != PRIM_LANES_COUNT
           && primitive != PRIM_LANES_MISALIGNMENT && primitive < PRIM_CAPABILITY;
}

// `lead` and the names of the models of one kind; or `otherwise`, if it uses none.
static const char *naming(const Basis *basis, bool (*is_of_kind)(Primitive), const char *lead,
                          const char *otherwise) {
    Buffer names = {.arena = basis->arena};
    VEC_EACH (model, basis->models)
        if (is_of_kind(*model))
            buffer_format(&names, "%s %s", names.len ? "," : lead, primitive_info(*model)->name);
    return names.len ? buffer_text(&names).bytes : otherwise;
}

static Row counted(const Basis *basis, const char *name, Concern concern, const char *how) {
    Row row = {name, "proved", 0, how};
    VEC_EACH (claim, basis->claims) {
        if ((*claim)->verdict == VERDICT_ASSUMED) row.verdict = "assumed";
        VEC_EACH (obligation, (*claim)->obligations)
            row.obligations += obligation->concern == concern;
    }
    return row;
}

static void fill_rows(const Basis *basis, Row rows[static ROWS]) {
    rows[0] =
        counted(basis, "lane computation", CONCERN_CLAIM,
                naming(basis, is_lanewise, "claims, by the models of", "claims; it computes in no lane"));
    rows[1] = counted(basis, "memory access", CONCERN_ACCESS,
                      naming(basis, is_access, "the bounds of", "it loads and stores no vector"));
    rows[2] =
        counted(basis, "remainders", CONCERN_RESULT, "each return meets its specification, at every length");
    rows[3] = counted(basis, "aliasing", CONCERN_ALIASING,
                      "both sides leave the same values in each `inout` place");
    if (rows[3].obligations == 0)
        rows[3] = (Row){"aliasing", "structural", 0,
                        naming(basis, primitive_stores_lanes, "an `inout` place is exclusive, for",
                               "it stores no vector")};
    rows[4] = counted(basis, "control and effects", CONCERN_TERMINATION, "both sides are pure, and both end");
    rows[5] = counted(
        basis, "reduction", CONCERN_INVARIANT,
        naming(basis, is_reduction, "invariants, by the models of", "invariants; it reduces no vector"));
    rows[6] = (Row){"representation", "trusted", 0,
                    "proved at every width; that the instructions match their models is tested"};
    rows[7] = counted(basis, "exceptional behaviour", CONCERN_TRAP,
                      "both sides trap or neither does, and floats agree bit for bit");
}

void vector_rule_report(Buffer *out, const Proofs *whole, const Definition *justification) {
    Basis basis = basis_of(out->arena, whole, justification);
    Row rows[ROWS];
    fill_rows(&basis, rows);
    buffer_format(out, "\n%s, for every length and every vector of %d to %d bytes:\n",
                  basis.claims.items[0]->name, VECTOR_GRANULE, LARGEST_VECTOR);
    Table table = {out->arena};
    for (const Row *row = rows; row < rows + ROWS; row++)
        TABLE_ROW(&table, arena_format(out->arena, "  %s", row->name), row->verdict,
                  row->obligations ? arena_format(out->arena, "%u", row->obligations) : "", row->basis);
    table_print(out, &table);
}

json_t *vector_rule_json(Arena *arena, const Proofs *whole, const Definition *justification) {
    Basis basis = basis_of(arena, whole, justification);
    Row rows[ROWS];
    fill_rows(&basis, rows);
    json_t *obligations = json_array();
    for (const Row *row = rows; row < rows + ROWS; row++)
        json_array_append_new(obligations,
                              json_pack("{ss ss si ss}", "name", row->name, "verdict", row->verdict, "count",
                                        row->obligations, "basis", row->basis));
    return json_pack("{so so}", "name", json_text(basis.claims.items[0]->name), "obligations", obligations);
}
