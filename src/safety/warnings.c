// `deny-warnings`. A warning keeps its code, which is what explains it.
#include "safety/safety.h"

#include <string.h>

static bool contains(Span outer, Span inner) {
    return outer.source == inner.source && outer.start <= inner.start && inner.start < outer.end;
}

static const AstAssertion *denial_by_definition(const Module *module, Span span) {
    VEC_EACH (definition, module->definitions) {
        const AstAssertion *denial =
            assertion_find((*definition)->attributes.assertions, ASSERT_DENY_WARNINGS);
        if (denial
            && (contains(definition_body_span(*definition), span) || contains((*definition)->span, span)))
            return denial;
    }
    return nullptr;
}

// These guess at what was meant, so a right program may have them.
static bool is_guess(const Diag *warning) {
    static const char *const CODES[] = {"replaces-libc",       "endless-recursion", "idle-statement",
                                        "misleading-variable", "tab-width",         "leading-zero"};
    for (size_t i = 0; i < sizeof CODES / sizeof *CODES; i++)
        if (strcmp(warning->code, CODES[i]) == 0) return true;
    return false;
}

static void deny(Program *program, const Module *module, Diag *warning) {
    if (is_guess(warning)) return;
    bool is_jpl = module_is_jpl(program, module);
    if (is_jpl && strcmp(warning->code, "could-reorder") == 0) {
        warning->severity = SEVERITY_NOTE;
        return;
    }
    const AstAssertion *denial = denial_by_definition(module, warning->primary.span);
    if (!denial) denial = assertion_find(module->attributes.assertions, ASSERT_DENY_WARNINGS);
    if (!denial && !is_jpl) return;
    warning->severity = SEVERITY_ERROR;
    program->context->diags->errors++;
    if (denial) diag_label(warning, denial->span, "this makes it an error");
    uint32_t rule = assertion_rule(ASSERT_DENY_WARNINGS);
    diag_note(warning, "this warning breaks `deny-warnings`%s; JPL rule %u: %s",
              denial ? "" : ", which the jpl rules require", rule, rule_summary(rule));
}

void safety_deny_warnings(Program *program) {
    diags_trace_expansions(program->context->diags, program->context->sources);
    VEC_EACH (diag, program->context->diags->items)
        for (uint32_t i = 0; i < program->modules.len && (*diag)->severity == SEVERITY_WARNING; i++)
            if (program->modules.items[i]->source == (*diag)->primary.span.source)
                deny(program, program->modules.items[i], *diag);
}
