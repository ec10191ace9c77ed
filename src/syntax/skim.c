#include "syntax/skim.h"

#include "syntax/parse.h"

#include <string.h>

// From the first `=` to the end of the last equation. Empty where more than the body may hang on that text.
static Stretch body_of(const char *text, const AstBinding *binding) {
    if (!binding->signature || binding->proof || !binding->clauses.len) return (Stretch){};
    const AstExpr *first = binding->clauses.items[0].guards.items[0].body;
    // These can decide its arity.
    if (!binding->clauses.items[0].patterns.len
        && (first->kind == AST_EXPR_VARIABLE || first->kind == AST_EXPR_CONSTRUCTOR
            || first->kind == AST_EXPR_LAMBDA))
        return (Stretch){};
    uint32_t start = first->span.start, end = binding->span.end;
    while (start > binding->span.start && strchr("( \t\r\n", text[start - 1]))
        start--;
    // A later equation may carry an attribute of the whole function.
    bool is_plain = start > binding->span.start && start + 1 < end && text[start - 1] == '='
                    && (binding->clauses.len == 1 || !memmem(text + start, end - start, "#[", 2));
    return is_plain ? (Stretch){start, end} : (Stretch){};
}

StretchList skim_plan(Context *context, const AstModule *module) {
    const char *text = source_get(context->sources, module->source)->text.bytes;
    StretchList plan = {};
    VEC_EACH (binding, module->bindings) {
        Stretch body = body_of(text, *binding);
        if (body.end && (!plan.len || VEC_LAST(plan).end <= body.start))
            VEC_PUSH(context->arena, &plan, body);
    }
    return plan;
}

AstModule *skim_module(Context *context, const Source *source, StretchList plan) {
    Arena *scratch = arena_create();
    char *text = arena_copy(scratch, source->text.bytes, source->text.len + 1);
    VEC_EACH (body, plan) {
        memset(text + body->start, ' ', body->end - body->start);
        text[body->end - 1] = '0';
    }
    Source blanked = *source;
    blanked.text.bytes = text;
    AstModule *module = parse_module(context, &blanked);
    arena_destroy(scratch);
    VEC_EACH (binding, module->bindings)
        (*binding)->is_skimmed = (*binding)->signature && !(*binding)->proof;
    return module;
}

void skim_complete(Context *context, const AstModule *module) {
    const AstModule *whole = parse_module(context, source_get(context->sources, module->source));
    if (whole->bindings.len != module->bindings.len) internal_error("skimming changed a module's bindings");
    for (uint32_t i = 0; i < module->bindings.len; i++) {
        AstBinding *binding = module->bindings.items[i];
        if (binding->is_skimmed) binding->clauses = whole->bindings.items[i]->clauses;
        binding->is_skimmed = false;
    }
}
