// Describing what a probe found, and what else is in scope there.
#include "types/editor/probing.h"

#include <string.h>

static const char *written_text(const Checker *checker, Span span) {
    Text text = span_text(checker->program->context->sources, span);
    return arena_format(checker->arena, "%.*s", (int)text.len, text.bytes);
}

static const char *has_type(Arena *arena, Symbol name, const char *type) {
    bool is_operator = symbol_is_operator(name);
    return arena_format(arena, "%s%s%s :: %s", is_operator ? "(" : "", name->text, is_operator ? ")" : "",
                        type);
}

// The type as it was written where that says more: refinements and the contracts of C's functions are erased.
static const char *definition_text(Checker *checker, Definition *definition) {
    const DefinitionState *state = definition->state;
    const AstScheme *written = state->foreign && definition->kind == DEFINITION_FOREIGN
                                   ? state->foreign->signature
                               : definition->is_refined || definition->purpose ? state->signature
                                                                               : nullptr;
    if (written) return has_type(checker->arena, definition->name, written_text(checker, written->span));
    if (!state->has_scheme) definition_check(checker, definition);
    if (definition->scheme.type->has_error) return nullptr;
    return has_type(checker->arena, definition->name, scheme_show(checker->arena, definition->scheme));
}

static const char *constructor_text(const Checker *checker, Symbol name, const Constructor *constructor) {
    const DataDecl *data = constructor->data;
    const Type *type = type_data(checker->types, data, type_params(checker->types, data->params.len));
    for (uint32_t i = written_field_count(constructor); i-- > 0;)
        type = type_function(checker->types, MODE_BORROW, constructor->fields.items[i].type, type,
                             checker->builtin->pure);
    return has_type(checker->arena, name, type_show(checker->arena, type, data->params));
}

static const char *headed(Arena *arena, const char *keyword, Symbol name, NameList params) {
    Buffer out = {.arena = arena};
    buffer_format(&out, "%s %s", keyword, name->text);
    VEC_EACH (param, params)
        buffer_format(&out, " %s", (*param)->text);
    return buffer_text(&out).bytes;
}

// The constructors and fields of a private type are its own module's business.
static const char *data_text(const Checker *checker, const DataDecl *data) {
    if (data->written && ((data->is_public && !data->is_abstract) || data->module == checker->program->root))
        return written_text(checker, data->written->span);
    return headed(checker->arena, "type", data->name, data->params);
}

static Meaning entity_meaning(Checker *checker, const Entity *entity) {
    Arena *arena = checker->arena;
    Meaning meaning = {MEANING_TYPE, entity->name->text, .declared = entity->span};
    switch (entity->kind) {
    case ENTITY_DEFINITION:
        meaning.kind = MEANING_FUNCTION;
        meaning.declaration = definition_text(checker, entity->as.definition);
        break;
    case ENTITY_CONSTRUCTOR:
        meaning.kind = MEANING_CONSTRUCTOR;
        meaning.declaration = constructor_text(checker, entity->name, entity->as.constructor);
        break;
    case ENTITY_INTRINSIC:
        meaning.kind = MEANING_FUNCTION;
        break;
    case ENTITY_DATA:
        meaning.data = entity->as.data;
        meaning.declaration = data_text(checker, entity->as.data);
        break;
    case ENTITY_ALIAS: {
        const Alias *alias = entity->as.alias;
        meaning.declaration =
            arena_format(arena, "%s = %s", headed(arena, "type", entity->name, alias->params),
                         alias->written ? written_text(checker, alias->written->span)
                                        : type_show(arena, alias->type, alias->params));
        break;
    }
    case ENTITY_CLASS:
        meaning.kind = MEANING_SIGNATURE;
        meaning.declaration = headed(arena, "signature", entity->name, entity->as.class->params);
        break;
    case ENTITY_IO:
    case ENTITY_BORROW:
        break;
    }
    return meaning;
}

static const char *type_here(const Probe *probe, const Type *type) {
    if (type->has_error || type->has_unknown) return nullptr;
    const Definition *definition = probe->infer ? probe->infer->definition : nullptr;
    return type_show(probe->checker->arena, type, definition ? definition->scheme.params : (NameList){});
}

static Meaning local_meaning(const Probe *probe, const Local *local) {
    const char *type = type_here(probe, local->type);
    Arena *arena = probe->checker->arena;
    const char *declaration = type ? has_type(arena, local->name, type) : nullptr;
    if (type && local->kind == LOCAL_VAR) declaration = arena_format(arena, "var %s", declaration);
    return (Meaning){MEANING_LOCAL, local->name->text, declaration, local->span};
}

static Meaning field_meaning(Arena *arena, const DataDecl *record, const Field *field) {
    return (Meaning){MEANING_FIELD, field->name->text,
                     has_type(arena, field->name, type_show(arena, field->type, record->params)),
                     field->span};
}

static Meaning module_meaning(Arena *arena, const char *name, const Module *module) {
    if (!module) return (Meaning){MEANING_MODULE, name};
    return (Meaning){
        MEANING_MODULE, name, arena_format(arena, "module %s", module->name->text), {module->source}};
}

static bool starts_at(Span span, Span token) {
    return span.source == token.source && span.start == token.start;
}

// The checker resolves no name that is being declared, or that stands in an import.
static Meaning declared_meaning(const Probe *probe) {
    Checker *checker = probe->checker;
    const Module *root = checker->program->root;
    const AstName *token = &probe->token;
    VEC_EACH (import, root->scope->imports)
        if (starts_at(import->written->module.span, token->span)
            || starts_at(import->written->alias.span, token->span))
            return module_meaning(checker->arena, import->written->module.symbol->text, import->module);
    VEC_EACH (data, root->data)
        VEC_EACH (constructor, (*data)->constructors)
            VEC_EACH (field, constructor->fields)
                if (field->name && starts_at(field->span, token->span))
                    return field_meaning(checker->arena, *data, field);
    if (!token->symbol) return (Meaning){};
    const Entity *value = names_find(checker, root, SPACE_VALUES, token);
    const Entity *type = names_find(checker, root, SPACE_TYPES, token);
    // A record's name is also its constructor's.
    bool is_value =
        value && (!type || (starts_at(value->span, token->span) && !starts_at(type->span, token->span)));
    return is_value ? entity_meaning(checker, value) : type ? entity_meaning(checker, type) : (Meaning){};
}

Meaning probe_meaning(const Probe *probe) {
    if (probe->local && probe->local->name) return local_meaning(probe, probe->local);
    if (!probe->record)
        return probe->entity ? entity_meaning(probe->checker, probe->entity) : declared_meaning(probe);
    VEC_EACH (field, probe->record->fields)
        if (field->name == probe->token.symbol)
            return field_meaning(probe->checker->arena, probe->record->data, field);
    return (Meaning){};
}

const char *probe_type(const Probe *probe, Span *span) {
    *span = probe->typed;
    return probe->type ? type_here(probe, probe->type) : nullptr;
}

MeaningList probe_fields(const Probe *probe) {
    MeaningList fields = {};
    const DataDecl *record = probe->record ? probe->record->data : nullptr;
    if (!record
        || ((!record->is_public || record->is_abstract) && record->module != probe->checker->program->root))
        return fields;
    for (uint32_t i = 0; i < written_field_count(probe->record); i++)
        VEC_PUSH(probe->checker->arena, &fields,
                 field_meaning(probe->checker->arena, record, &probe->record->fields.items[i]));
    return fields;
}

typedef struct {
    const Probe *probe;
    MeaningList found;
    Map seen; // Entities, and the symbols of locals.
} Gathering;

// Adds those of `names` that would mean the same where the token stands.
static void gather(Gathering *gathering, const Names *names) {
    Checker *checker = gathering->probe->checker;
    for (Space space = 0; space < SPACE_COUNT; space++)
        VEC_EACH (entity, names->in_order[space]) {
            AstName name = {gathering->probe->token.qualifier, (*entity)->name};
            if (map_get(&gathering->seen, map_key(*entity)) || map_get(&gathering->seen, map_key(name.symbol))
                || symbol_is_operator(name.symbol)
                || names_find(checker, checker->program->root, space, &name) != *entity)
                continue;
            map_put(checker->arena, &gathering->seen, map_key(*entity), *entity);
            VEC_PUSH(checker->arena, &gathering->found, entity_meaning(checker, *entity));
        }
}

static void gather_modules(Gathering *gathering) {
    const Checker *checker = gathering->probe->checker;
    Arena *arena = checker->arena;
    VEC_EACH (import, checker->program->root->scope->imports) {
        const AstImport *written = import->written;
        Symbol name = (written->alias.symbol ? written->alias : written->module).symbol;
        if (import->module && (written->alias.symbol || !import->module->standard))
            VEC_PUSH(arena, &gathering->found, module_meaning(arena, name->text, import->module));
    }
    const char *name;
    for (size_t i = 0; (name = checker->loader.standard_name(checker->loader.user, i)); i++)
        if (!strchr(name, '.') && strcmp(name, "Primitive") != 0)
            VEC_PUSH(arena, &gathering->found, module_meaning(arena, name, nullptr));
}

MeaningList probe_names(const Probe *probe) {
    Checker *checker = probe->checker;
    const ModuleScope *scope = checker->program->root->scope;
    Gathering gathering = {probe};
    Symbol qualifier = probe->token.qualifier;
    VEC_EACH (local, probe->in_scope) {
        if (qualifier || !(*local)->name) continue;
        map_put(checker->arena, &gathering.seen, map_key((*local)->name), *local);
        VEC_PUSH(checker->arena, &gathering.found, local_meaning(probe, *local));
    }
    gather(&gathering, &scope->names);
    VEC_EACH (import, scope->imports) {
        if (!import->module) continue;
        gather(&gathering, &import->module->scope->names);
        gather(&gathering, &import->module->scope->reexports);
    }
    const Module *standard = qualifier ? module_standard(checker, qualifier) : nullptr;
    if (standard) gather(&gathering, &standard->scope->names);
    gather(&gathering, &checker->prelude);
    if (!qualifier) gather_modules(&gathering);
    return gathering.found;
}
