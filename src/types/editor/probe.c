// Running a probe. meaning.c describes what it found.
#include "types/editor/probing.h"

static bool holds(Span outer, Span inner) {
    return outer.source == inner.source && outer.start <= inner.start && inner.end <= outer.end;
}

// Null unless the span holds the probe's token. A derived instance's code has the place of its `deriving`.
static Probe *probe_at(const Infer *infer, Span span) {
    Probe *probe = infer->checker->probe;
    if (!probe || !holds(span, probe->token.span)) return nullptr;
    const Instance *instance = infer->definition ? infer->definition->instance : nullptr;
    return instance && instance->derived ? nullptr : probe;
}

void probe_see_entity(const Checker *checker, const AstName *name, const Entity *entity) {
    mention_entity(checker, name, entity);
    Probe *probe = checker->probe;
    if (probe && entity && name->symbol == probe->token.symbol && holds(name->span, probe->token.span))
        probe->entity = entity;
}

void probe_see_local(const Infer *infer, Span span, const Local *local) {
    mention_local(infer, span, local);
    Probe *probe = probe_at(infer, span);
    if (probe && local->name == probe->token.symbol) probe->local = local;
}

void probe_see_field(const Infer *infer, Span span, const Constructor *record) {
    Probe *probe = probe_at(infer, span);
    if (probe && has_named_fields(record)) probe->record = record;
}

void probe_see_scope(const Infer *infer, Span span) {
    Probe *probe = probe_at(infer, span);
    if (!probe || probe->in_scope.len) return;
    VEC_EACH (binding, infer->in_scope)
        if (find_local(infer, &(AstName){.symbol = (*binding)->name}) == *binding)
            VEC_PUSH(infer->arena, &probe->in_scope, (*binding)->local);
}

// Of two with one span the first is kept: the others are what the checker spelt it out as.
static void see_typed(const Infer *infer, Span span, const Type *type) {
    Probe *probe = probe_at(infer, span);
    if (!probe || (probe->type && span.end - span.start >= probe->typed.end - probe->typed.start)) return;
    probe->infer = infer;
    probe->type = type;
    probe->typed = span;
}

void probe_see_body(const Infer *infer) {
    mention_body(infer);
    if (!infer->checker->probe) return;
    VEC_EACH (local, infer->locals) {
        probe_see_local(infer, (*local)->span, *local);
        see_typed(infer, (*local)->span, (*local)->type);
    }
    VEC_EACH (expr, infer->exprs)
        see_typed(infer, (*expr)->span, (*expr)->type);
    VEC_EACH (pattern, infer->patterns)
        see_typed(infer, (*pattern)->span, (*pattern)->type);
}

static bool check_around(Checker *checker, Definition *const *definitions, uint32_t count, Span token) {
    bool found = false;
    for (uint32_t i = 0; i < count; i++) {
        const DefinitionState *state = definitions[i]->state;
        bool is_around = (state->binding && holds(state->binding->span, token))
                         || (state->global && holds(state->global->span, token));
        if (is_around) definition_check(checker, definitions[i]);
        found |= is_around;
    }
    return found;
}

Probe *probe_run(Context *context, const Target *target, const AstModule *root, ModuleLoader loader,
                 AstName token) {
    Probe *probe = ARENA_NEW(context->arena, Probe, .token = token);
    const Program *program = program_declare_probed(context, target, root, loader, probe, nullptr);
    Checker *checker = probe->checker = program->checker;
    const Module *module = program->root;
    if (!check_around(checker, module->definitions.items, module->definitions.len, token.span)
        && !check_around(checker, module->proofs.items, module->proofs.len, token.span))
        contracts_check(checker, module);
    return probe;
}

Program *probe_program(const Probe *probe) {
    return probe->checker->program;
}
