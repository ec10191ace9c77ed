// Loading modules: each declaration gets a name and an empty shell, and the imports are followed.
#include "types/checker.h"

#include <string.h>

static Definition *new_definition(Checker *checker, Module *module, DefinitionKind kind, Symbol name,
                                  Span span) {
    const MacroExpansion *expansion =
        map_get(&module->scope->ast->expanded, map_key_pair(span.source, span.start));
    if (!expansion) expansion = span_expansion(checker->program->context->sources, span);
    return ARENA_NEW(checker->arena, Definition, .expansion = expansion, .kind = kind, .name = name,
                     .span = span, .module = module, .id = checker->definition_count++,
                     .state = ARENA_NEW(checker->arena, DefinitionState),
                     .scheme = {.type = checker->builtin->error, .effect = checker->builtin->pure});
}

static Definition *module_add_definition(Checker *checker, Module *module, DefinitionKind kind, Symbol name,
                                         Span span) {
    VEC_PUSH(checker->arena, &module->definitions, new_definition(checker, module, kind, name, span));
    return VEC_LAST(module->definitions);
}

Definition *module_add_for(Checker *checker, Module *module, Purpose purpose, Symbol name, Span span) {
    if (purpose == PURPOSE_CODE)
        return module_add_definition(checker, module, DEFINITION_FUNCTION, name, span);
    Definition *definition = new_definition(checker, module, DEFINITION_FUNCTION, name, span);
    definition->purpose = purpose;
    if (purpose >= PURPOSE_PROOF) VEC_PUSH(checker->arena, &module->proofs, definition);
    return definition;
}

static Purpose purpose_of(const AstBinding *binding) {
    return !binding->proof ? PURPOSE_CODE : binding->proof->assumed ? PURPOSE_ASSUMPTION : PURPOSE_PROOF;
}

void definition_set_binding(Definition *definition, const AstBinding *binding) {
    definition->state->binding = binding;
    definition->attributes = binding->attributes;
    definition->is_upgrade = binding->is_upgrade;
    definition->is_generated = binding->name.generated;
    definition->arity = binding->clauses.items[0].patterns.len;
}

void definition_set_scheme(Definition *definition, Scheme scheme) {
    definition->scheme = scheme;
    definition->state->has_scheme = true;
    const AstBinding *binding = definition->state->binding;
    if (definition->arity > 0 || scheme.effect->has_io) return;
    if (!binding) {
        definition->arity = type_arrows(scheme.type);
        return;
    }
    // `f = g` and `f = \x -> e` are functions, not constants that hold one.
    const AstClause *clause = binding->clauses.items;
    const AstExpr *body = clause->guards.items[0].body;
    if (clause->guards.items[0].condition || clause->where.len > 0) return;
    uint32_t arrows = type_arrows(scheme.type);
    if (body->kind == AST_EXPR_VARIABLE || body->kind == AST_EXPR_CONSTRUCTOR) definition->arity = arrows;
    if (body->kind == AST_EXPR_LAMBDA && body->as.lambda.parameters.len <= arrows)
        definition->arity = body->as.lambda.parameters.len;
}

static Definition *give_name(Checker *checker, Module *module, Definition *definition, AstName name,
                             bool is_public, Symbol owner) {
    definition->is_public = is_public;
    names_add(checker, &module->scope->names, SPACE_VALUES,
              (Entity){.kind = ENTITY_DEFINITION,
                       .name = name.symbol,
                       .owner = owner,
                       .span = name.span,
                       .is_public = is_public,
                       .as.definition = definition});
    return definition;
}

static Definition *name_definition(Checker *checker, Module *module, DefinitionKind kind, AstName name,
                                   bool is_public, Symbol owner) {
    return give_name(checker, module, module_add_definition(checker, module, kind, name.symbol, name.span),
                     name, is_public, owner);
}

static void name_parameters(Checker *checker, AstNameList written, NameList *params, ArityList *arities) {
    Map seen = {};
    VEC_EACH (param, written) {
        const AstName *first = map_get(&seen, param->symbol->id);
        if (first)
            report_duplicate(checker->diags, "type parameter", param->symbol, first->span, param->span);
        map_put(checker->arena, &seen, param->symbol->id, param);
        VEC_PUSH(checker->arena, params, param->symbol);
        VEC_PUSH(checker->arena, arities, ARITY_UNKNOWN);
    }
}

static void name_constructors(Checker *checker, Module *module, const AstTypeDecl *written, DataDecl *data) {
    VEC_EACH (source, written->constructors) {
        Constructor constructor = {.name = source->name.symbol,
                                   .span = source->name.span,
                                   .data = data,
                                   .tag = data->constructors.len};
        constructor.value = source->value;
        VEC_EACH (field, source->fields)
            VEC_PUSH(checker->arena, &constructor.fields,
                     (Field){.name = field->name.symbol,
                             .span = field->span,
                             .type = checker->builtin->error,
                             .attributes = field->attributes});
        if (written->attributes.repr.word_bits || written->attributes.repr.is_union)
            VEC_PUSH(checker->arena, &constructor.fields,
                     (Field){checker_symbol(checker, "(rest)"), source->name.span, checker->builtin->u64});
        VEC_PUSH(checker->arena, &data->constructors, constructor);
    }
    // A record that shares its name has been reported as a type.
    if (data->is_record && data->broken) return;
    VEC_EACH (constructor, data->constructors)
        names_add(checker, &module->scope->names, SPACE_VALUES,
                  (Entity){.kind = ENTITY_CONSTRUCTOR,
                           .name = constructor->name,
                           .owner = data->name,
                           .span = constructor->span,
                           .is_public = data->is_public && !data->is_abstract,
                           .as.constructor = constructor});
}

static void name_type(Checker *checker, Module *module, const AstTypeDecl *written) {
    ModuleScope *scope = module->scope;
    Entity entity = {
        .name = written->name.symbol, .span = written->name.span, .is_public = written->is_public};
    DataDecl *data = nullptr;
    Alias *alias = nullptr;
    if (written->kind == AST_ALIAS) {
        entity.kind = ENTITY_ALIAS;
        entity.as.alias = alias =
            ARENA_NEW(checker->arena, Alias, .written = written->aliased, .module = module);
        name_parameters(checker, written->parameters, &alias->params, &alias->arities);
    } else {
        entity.kind = ENTITY_DATA;
        entity.as.data = data =
            ARENA_NEW(checker->arena, DataDecl, .name = entity.name, .span = entity.span, .module = module,
                      .written = written, .attributes = written->attributes,
                      .builtin = written->kind == AST_OPAQUE ? BUILTIN_OPAQUE : BUILTIN_NONE,
                      .is_public = written->is_public, .is_record = written->kind == AST_RECORD,
                      .is_unique = written->is_unique, .is_abstract = written->is_abstract);
        name_parameters(checker, written->parameters, &data->params, &data->arities);
    }
    bool is_named = names_add(checker, &scope->names, SPACE_TYPES, entity);
    if (data) {
        data->broken = !is_named;
        checker->has_ghost_types |= data->attributes.ghost.present;
        name_constructors(checker, module, written, data);
        data->broken |= written->broken;
    }
    VEC_PUSH(checker->arena, &scope->data, data);
    VEC_PUSH(checker->arena, &scope->aliases, alias);
}

static void name_class(Checker *checker, Module *module, const AstSignatureDecl *written) {
    Class *class = ARENA_NEW(checker->arena, Class, .name = written->name.symbol, .span = written->name.span,
                             .module = module, .is_public = written->is_public, .broken = written->broken);
    name_parameters(checker, written->parameters, &class->params, &class->arities);
    names_add(checker, &module->scope->names, SPACE_TYPES,
              (Entity){.kind = ENTITY_CLASS,
                       .name = class->name,
                       .span = class->span,
                       .is_public = class->is_public,
                       .as.class = class});
    VEC_EACH (binding, written->methods) {
        Definition *method = name_definition(checker, module, DEFINITION_METHOD, (*binding)->name,
                                             class->is_public, class->name);
        method->attributes = (*binding)->attributes;
        method->purpose = purpose_of(*binding);
        method->class = class;
        method->method_index = class->methods.len;
        VEC_PUSH(checker->arena, &class->methods, method);
    }
    VEC_PUSH(checker->arena, &module->scope->classes, class);
}

static void name_values(Checker *checker, Module *module) {
    const AstModule *ast = module->scope->ast;
    VEC_EACH (it, ast->foreign_imports)
        name_definition(checker, module, DEFINITION_FOREIGN, (*it)->name, (*it)->is_public, nullptr)
            ->state->foreign = *it;
    VEC_EACH (it, ast->globals) {
        DefinitionKind kind = (*it)->kind == AST_GLOBAL_STATIC ? DEFINITION_STATIC : DEFINITION_REGISTER;
        name_definition(checker, module, kind, (*it)->name, (*it)->is_public, nullptr)->state->global = *it;
    }
    VEC_EACH (it, ast->bindings) {
        AstName name = (*it)->name;
        Definition *definition = module_add_for(checker, module, purpose_of(*it), name.symbol, name.span);
        definition_set_binding(give_name(checker, module, definition, name, (*it)->is_public, nullptr), *it);
        if (!definition->purpose && definition->attributes.ghost.present)
            definition->purpose = PURPOSE_PREDICATE;
    }
}

static void apply_fixities(Checker *checker, const Module *module) {
    const ModuleScope *scope = module->scope;
    VEC_EACH (declared, scope->ast->fixities) {
        Entity *entity = names_get(&scope->names, SPACE_VALUES, declared->name.symbol);
        if (entity) {
            entity->fixity = declared->fixity;
        } else if (!scope->ast->incomplete) {
            Diag *diag = diag_error(checker->diags, "unknown-name", declared->name.span,
                                    "this module does not define `%s`", declared->name.symbol->text);
            diag_help(diag, "a fixity declaration stands in the module that defines its operator");
        }
    }
}

// Imports

static void report_cycle(Checker *checker, const AstImport *import, const Module *again) {
    Buffer chain = {.arena = checker->arena};
    VEC_EACH (module, checker->loading)
        if (*module == again || chain.len > 0) buffer_format(&chain, "`%s` imports ", (*module)->name->text);
    Diag *diag = diag_error(checker->diags, "import-cycle", import->module.span,
                            "the module `%s` imports itself", again->name->text);
    diag_note(diag, "%s`%s`", buffer_text(&chain).bytes, again->name->text);
    diag_help(diag, "move what both sides need into a module of its own");
}

static void report_missing(Checker *checker, const AstImport *import) {
    Symbol name = import->module.symbol;
    char *path = arena_format(checker->arena, "%s", name->text);
    for (char *letter = path; *letter; letter++)
        if (*letter == '.') *letter = '/';
    Diag *diag = diag_error(checker->diags, "unknown-module", import->module.span, "there is no module `%s`",
                            name->text);
    diag_note(diag,
              "it would be the file `%s.cinch`, beside the root file or in a source folder of its project",
              path);
    // Haskell's `Data.List` is `List`.
    const char *dot = strrchr(name->text, '.');
    if (dot && checker->loader.load_standard(checker->loader.user, checker_symbol(checker, dot + 1)))
        diag_suggest(diag, import->module.span, dot + 1);
    else
        diag_suggest(diag, import->module.span,
                     module_nearest_standard(checker, (Suggestion){.wanted = name->text}));
}

const char *module_nearest_standard(const Checker *checker, Suggestion nearest) {
    const char *name;
    for (size_t i = 0; (name = checker->loader.standard_name(checker->loader.user, i)); i++)
        suggestion_offer(&nearest, name);
    return nearest.best;
}

static const Module *find_standard(Checker *checker, Symbol name) {
    const Module *known = map_get(&checker->standard_modules, name->id);
    if (known) return known;
    const AstModule *ast = checker->loader.load_standard(checker->loader.user, name);
    return ast ? module_load(checker, ast, name, true) : nullptr;
}

// The root is known by its name, whatever its file is called.
static const Module *find_users(Checker *checker, const Module *importer, Symbol name) {
    const Module *known = map_get(&checker->user_modules, name->id);
    if (known && known->package == importer->package) return known;
    FoundModule found = checker->loader.find(checker->loader.user, importer->source, name);
    if (!found.ast) return nullptr;
    known = map_get(&checker->user_modules, found.name->id);
    return known ? known : module_load(checker, found.ast, found.name, false);
}

static const Module *load_import(Checker *checker, const Module *importer, const AstImport *import) {
    Symbol name = import->module.symbol;
    const Module *module = importer->standard ? nullptr : find_users(checker, importer, name);
    if (module && module->scope->loading) {
        report_cycle(checker, import, module);
        return nullptr;
    }
    if (!module && (importer->standard || !symbol_is(name, "Primitive")))
        module = find_standard(checker, name);
    if (!module) report_missing(checker, import);
    return module;
}

static void load_imports(Checker *checker, Module *module) {
    ModuleScope *scope = module->scope;
    scope->loading = true;
    VEC_PUSH(checker->arena, &checker->loading, module);
    VEC_EACH (written, scope->ast->imports) {
        // It is in scope already, and its names are not its own module's.
        if (symbol_is(written->module.symbol, "Prelude")) continue;
        Import import = {.written = written, .module = load_import(checker, module, written)};
        VEC_EACH (name, written->names)
            map_put(checker->arena, &import.listed, name->symbol->id, name);
        if (import.module && !module->standard) names_check_import(checker, &import);
        if (import.module && written->is_public) names_add_reexports(checker, module, &import);
        VEC_PUSH(checker->arena, &scope->imports, import);
        if (import.module) VEC_PUSH(checker->arena, &module->imports, import.module);
    }
    checker->loading.len--;
    scope->loading = false;
}

static void check_header(Checker *checker, const AstModule *ast, Symbol name) {
    if (!ast->name.symbol || ast->name.symbol == name) return;
    Diag *diag = diag_error(checker->diags, "module-name", ast->name.span,
                            "this file is imported as `%s`, but calls itself `%s`", name->text,
                            ast->name.symbol->text);
    diag_help(diag, "a module's name is its file's path: write `module %s where`", name->text);
    diag_fix(diag, ast->name.span, name->text);
}

Module *module_load(Checker *checker, const AstModule *ast, Symbol name, bool standard) {
    Module *module =
        ARENA_NEW(checker->arena, Module, .name = name, .source = ast->source, .standard = standard,
                  .attributes = ast->attributes, .scope = ARENA_NEW(checker->arena, ModuleScope, .ast = ast));
    map_put(checker->arena, standard ? &checker->standard_modules : &checker->user_modules, name->id, module);
    map_put(checker->arena, &checker->modules_by_source, ast->source, module);
    module->package = standard ? nullptr : checker->loader.package_of(checker->loader.user, ast->source);
    const char *label = module->package && module->package->index
                            ? arena_format(checker->arena, "%s.", module->package->label)
                            : nullptr;
    module->own_name =
        label && has_prefix(name->text, label) ? checker_symbol(checker, name->text + strlen(label)) : name;
    if (!standard && ast->name.symbol != name) check_header(checker, ast, module->own_name);
    VEC_EACH (type, ast->types)
        name_type(checker, module, *type);
    VEC_EACH (class, ast->signatures)
        name_class(checker, module, *class);
    name_values(checker, module);
    apply_fixities(checker, module);
    load_imports(checker, module);
    VEC_PUSH(checker->arena, &checker->undeclared, module);
    VEC_PUSH(checker->arena, &checker->program->modules, module);
    return module;
}

const Module *module_standard(Checker *checker, Symbol name) {
    const Module *module = find_standard(checker, name);
    if (!checker->gathering && checker->undeclared.len > 0) declare_modules(checker);
    return module;
}
