// The report of an assertion that does not hold: the attribute, its rule, the site and the calls that lead
// there.
#include "safety/judge.h"

#include <assert.h>
#include <string.h>

enum { MAX_LABELLED_CALLS = 6, MAX_NAMED_CALLS = 40 };

const char *function_name(Arena *arena, const Function *function) {
    const char *name = function->name->text;
    if (function->definition && !function->is_lifted)
        return definition_qualified_name(arena, function->definition);
    const char *clone = strstr(name, "__");
    return clone ? arena_format(arena, "%.*s", (int)(clone - name), name) : name;
}

Diag *judge_fail(const Judge *judge, Span span, const char *format, ...) {
    va_list arguments;
    va_start(arguments);
    const char *reason = arena_vformat(judge->arena, format, arguments);
    va_end(arguments);

    const AstAssertion *assertion = &judge->fact.assertion;
    Symbol name = judge->fact.local ? judge->fact.local : judge->fact.definition->name;
    Diag *diag = diag_error(judge->diags, assertion_name(assertion->kind), span, "`%s` breaks `%s`: %s",
                            name->text, assertion_text(judge->arena, assertion), reason);
    if (assertion->span.source)
        diag_label(diag, assertion->span,
                   assertion->is_implied ? "required by the jpl rules" : "asserted here");
    uint32_t rule = assertion_rule(assertion->kind);
    diag_note(diag, "JPL rule %u: %s%s", rule, rule_summary(rule),
              assertion->span.source ? "" : "; the target `jpl` requires it");
    return diag;
}

void note_chain(const Judge *judge, Diag *diag, const Violation *violation) {
    Buffer chain = {.arena = judge->arena};
    for (uint32_t count = 0; violation; violation = violation->next, count++) {
        if (count == MAX_NAMED_CALLS && violation->next) buffer_string(&chain, " -> ...");
        if (count < MAX_NAMED_CALLS || !violation->next)
            buffer_format(&chain, "%s%s", count ? " -> " : "",
                          function_name(judge->arena, violation->function));
    }
    diag_note(diag, "call chain: %s", buffer_text(&chain).bytes);
}

Diag *judge_fail_by(const Judge *judge, const Violation *violation) {
    assert(violation);
    const Violation *site = violation, *last = violation;
    for (const Violation *step = violation; step; last = step, step = step->next)
        if (step->function->definition == judge->fact.definition) site = step;
    if (site == last) {
        Diag *diag = judge_fail(judge, site->instr->span, "this %s", last->what);
        if (violation != last) note_chain(judge, diag, violation);
        return diag;
    }
    Diag *diag = judge_fail(judge, site->instr->span, "it reaches code that %s", last->what);
    diag_primary(diag, "through `%s`", function_name(judge->arena, site->next->function));
    uint32_t labels = 0;
    for (const Violation *step = site->next; step->next && labels++ < MAX_LABELLED_CALLS; step = step->next)
        if (step->function->definition && !step->function->definition->module->standard)
            diag_label(diag, step->instr->span, "which calls `%s`",
                       function_name(judge->arena, step->next->function));
    if (last->instr->span.source) diag_label(diag, last->instr->span, "this %s", last->what);
    note_chain(judge, diag, violation);
    return diag;
}
