#include "types/advice/unused.h"

static bool is_within(Span inner, Span outer) {
    return inner.source == outer.source && inner.start >= outer.start && inner.end <= outer.end;
}

static bool is_recursion(const AstName *name, const Entity *entity) {
    if (entity->kind == ENTITY_DEFINITION)
        return is_within(name->span, definition_body_span(entity->as.definition));
    return entity->kind == ENTITY_DATA && entity->as.data->written
           && is_within(name->span, entity->as.data->written->span);
}

static uint64_t use_key(const Module *source, Symbol name) {
    return map_key_pair(source->source, name ? name->id + 1 : 0);
}

void unused_see_name(Checker *checker, const Module *module, const AstName *name, const Entity *entity,
                     const Module *source) {
    if (module->standard || !source || is_recursion(name, entity)) return;
    Symbol names[] = {nullptr, entity->name, entity->owner};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        map_put(checker->arena, &module->scope->named, use_key(source, names[i]), entity);
}

static bool is_named(const Module *module, const Module *source, Symbol name) {
    return map_get(&module->scope->named, use_key(source, name));
}

static bool is_users_choice(const Checker *checker, Symbol name, Span span) {
    return name && name->text[0] != '_' && !span_expansion(checker->program->context->sources, span);
}

void unused_report_locals(const Infer *infer) {
    const Definition *definition = infer->definition;
    if (infer->failed || infer->module->standard || definition->purpose || definition->is_generated
        || definition->expansion || definition->is_replacement
        || (definition->instance && definition->instance->derived))
        return;
    VEC_EACH (it, infer->locals) {
        const Local *local = *it;
        // A rule may take a capability without a name for it.
        if (local->is_named || !is_users_choice(infer->checker, local->name, local->span)
            || type_builtin(local->type) == BUILTIN_CAPABILITY)
            continue;
        Diag *diag = diag_remark(infer->checker->diags, "unused", local->span, "nothing names `%s`",
                                 local->name->text);
        diag_help(diag, "remove it, or start its name with `_`");
    }
}

static bool is_entry(const Module *module, const Definition *definition) {
    return definition->purpose >= PURPOSE_PROOF || definition->is_generated || definition->expansion
           || definition->is_upgrade || definition->attributes.test.present
           || definition->attributes.interrupt.present || definition->attributes.on_trap.present
           || definition->attributes.section || symbol_is(definition->name, "main")
           || (definition->kind == DEFINITION_FUNCTION && definition->symbol)
           || module->scope->ast->containers.len > 0;
}

static void report_private(Checker *checker, const Module *module, const Entity *entity) {
    if (entity->is_public || entity->owner || is_named(module, module, entity->name)
        || !is_users_choice(checker, entity->name, entity->span) || entity->span.source != module->source
        || (entity->kind == ENTITY_DEFINITION && is_entry(module, entity->as.definition)))
        return;
    Diag *diag = diag_remark(checker->diags, "unused", entity->span, "nothing names `%s`, which is private",
                             entity->name->text);
    diag_help(diag, "remove it, or make it `pub`");
}

// Instances and rules serve without being named, and macros and containers are found by other means.
static bool offers_more_than_names(const Module *module) {
    const AstModule *ast = module->scope->ast;
    VEC_EACH (instance, module->scope->instances) {
        const DataDecl *data = (*instance)->head.args.items[0]->data;
        if ((*instance)->head.class->module != module && !(data && data->module == module))
            return !module->standard;
    }
    return ast->macros.len > 0 || ast->containers.len > 0 || module->scope->relayed.len > 0
           || (ast->rewrites.len > 0 && !module->standard);
}

static void report_import(Checker *checker, const Module *module, const Import *import) {
    const AstImport *written = import->written;
    const Module *source = import->module;
    if (!source || written->is_public || offers_more_than_names(source)) return;
    if (!written->has_list || written->hiding) {
        if (!is_named(module, source, nullptr))
            diag_help(diag_remark(checker->diags, "unused", written->span, "nothing of `%s` is named",
                                  source->name->text),
                      "remove the import");
        return;
    }
    VEC_EACH (name, written->names)
        if (!is_named(module, source, name->symbol)
            && names_get(&checker->prelude, SPACE_TYPES, name->symbol) == nullptr)
            diag_help(
                diag_remark(checker->diags, "unused", name->span, "nothing names `%s`", name->symbol->text),
                "remove it from the import");
}

void unused_report_module(Checker *checker, const Module *module) {
    const ModuleScope *scope = module->scope;
    // A name in a macro's template is met only where the macro is used.
    if (module->standard || checker->diags->errors > 0 || scope->ast->macros.len > 0) return;
    VEC_EACH (definition, module->definitions)
        if ((*definition)->is_recalled) return;
    for (Space space = 0; space < SPACE_COUNT; space++)
        VEC_EACH (entity, scope->names.in_order[space])
            report_private(checker, module, *entity);
    VEC_EACH (import, scope->imports)
        report_import(checker, module, import);
}
