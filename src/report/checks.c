#include "report/checks.h"

#include "opt/checks.h"
#include "report/json.h"
#include "report/printable.h"

#include <string.h>

static int compare_sites(const Check *left, const Check *right) {
    if (left->span.source != right->span.source)
        return compare_numbers(left->span.source, right->span.source);
    if (left->span.start != right->span.start) return compare_numbers(left->span.start, right->span.start);
    if (left->span.end != right->span.end) return compare_numbers(left->span.end, right->span.end);
    return compare_numbers(left->trap, right->trap);
}

static int compare_checks(const void *left, const void *right) {
    int order = compare_sites(left, right);
    return order ? order : strcmp(((const Check *)left)->doubt, ((const Check *)right)->doubt);
}

// The solver's reason is added where it was asked too.
static const char *reason_of(Arena *arena, const Proofs *proofs, const Check *check) {
    VEC_EACH (kept, proofs->kept_checks)
        if (kept->span.source == check->span.source && kept->span.start == check->span.start
            && kept->span.end == check->span.end)
            return arena_format(arena, "%s; %s", check->doubt, kept->reason);
    return check->doubt;
}

// In source order. A check that was cloned or inlined stands once, if any of its copies remains.
static CheckList gather(Arena *arena, CoreProgram *program) {
    Layouts *layouts = layouts_create(arena, program->types, program->target);
    CheckList all = {};
    VEC_EACH (function, program->functions) {
        CheckList checks = checks_remaining(arena, program, layouts, *function);
        VEC_EACH (check, checks)
            if (check->span.source && !source_get(program->context->sources, check->span.source)->standard)
                VEC_PUSH(arena, &all, *check);
    }
    VEC_SORT(all, compare_checks);
    CheckList distinct = {};
    VEC_EACH (check, all)
        if (distinct.len == 0 || compare_sites(check, &VEC_LAST(distinct)) != 0)
            VEC_PUSH(arena, &distinct, *check);
    return distinct;
}

void checks_report(Buffer *out, CoreProgram *program, const Proofs *proofs) {
    Arena *arena = arena_create();
    const Sources *sources = program->context->sources;
    CheckList checks = gather(arena, program);
    VEC_EACH (check, checks) {
        Position at = source_position(sources, check->span.source, check->span.start);
        buffer_format(out, "%s:%u:%u: %s: %s\n",
                      printable(arena, source_get(sources, check->span.source)->path), at.line, at.column,
                      trap_text(check->trap), reason_of(arena, proofs, check));
    }
    buffer_format(out, "%u %s\n", checks.len, checks.len == 1 ? "check remains" : "checks remain");
    arena_destroy(arena);
}

void checks_report_json(Buffer *out, CoreProgram *program, const Proofs *proofs) {
    Arena *arena = arena_create();
    CheckList checks = gather(arena, program);
    json_t *rows = json_array();
    VEC_EACH (check, checks) {
        json_t *row =
            json_pack("{ss ss}", "trap", trap_text(check->trap), "reason", reason_of(arena, proofs, check));
        json_set_place(row, program->context->sources, check->span);
        json_array_append_new(rows, row);
    }
    json_write(out, json_pack("{so}", "checks", rows), JSON_INDENT(2));
    arena_destroy(arena);
}
