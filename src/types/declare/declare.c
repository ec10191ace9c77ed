// Declaring a batch of modules: the kinds of parameters first, then types, then all that mentions types.
#include "types/declare/written.h"
#include "types/hidden.h"

// A parameter's kind may come from another declaration's, so the batch is read until nothing more is learnt.
typedef struct {
    Checker *checker;
    const Module *module;
    NameList params;
    ArityList arities;
    bool learnt;
    bool is_postponed; // A variable of this declaration was met where its kind is not known yet.
} KindSearch;

static void note_type(KindSearch *search, const AstType *type, Arity expected);

static void note_arguments(KindSearch *search, const AstName *head, AstTypeList args) {
    const Entity *entity = names_find(search->checker, search->module, SPACE_TYPES, head);
    ArityList arities = {};
    if (entity && entity->kind == ENTITY_DATA) arities = entity->as.data->arities;
    if (entity && entity->kind == ENTITY_ALIAS) arities = entity->as.alias->arities;
    if (entity && entity->kind == ENTITY_CLASS) arities = entity->as.class->arities;
    for (uint32_t i = 0; i < args.len; i++)
        note_type(search, args.items[i], i < arities.len ? arities.items[i] : 0);
}

static void note_variable(KindSearch *search, Symbol name, Arity arity) {
    search->is_postponed |= arity == ARITY_UNKNOWN;
    for (uint32_t i = 0; i < search->params.len && arity != ARITY_UNKNOWN; i++) {
        if (search->params.items[i] != name || search->arities.items[i] != ARITY_UNKNOWN) continue;
        search->arities.items[i] = arity;
        search->learnt = true;
    }
}

static void note_application(KindSearch *search, const AstType *head, AstTypeList args, Arity expected) {
    if (head->kind == AST_TYPE_NAME) {
        note_arguments(search, &head->as.name, args);
        return;
    }
    note_type(search, head, (Arity)args.len + (expected > 0 ? expected : 0));
    VEC_EACH (arg, args)
        note_type(search, *arg, 0);
}

// It also loads every standard module that the type names.
static void note_type(KindSearch *search, const AstType *type, Arity expected) {
    switch (type->kind) {
    case AST_TYPE_VARIABLE:
        note_variable(search, type->as.name.symbol, expected);
        return;
    case AST_TYPE_NAME:
        note_arguments(search, &type->as.name, (AstTypeList){});
        return;
    case AST_TYPE_APPLY:
        note_application(search, type->as.apply.head, type->as.apply.arguments, expected);
        return;
    case AST_TYPE_FUNCTION:
        note_type(search, type->as.function.parameter, 0);
        note_type(search, type->as.function.result, 0);
        return;
    case AST_TYPE_TUPLE:
        VEC_EACH (item, type->as.tuple)
            note_type(search, *item, 0);
        return;
    case AST_TYPE_LIST:
        note_type(search, type->as.element, 0);
        return;
    case AST_TYPE_MODE:
        note_type(search, type->as.mode.type, 0);
        return;
    case AST_TYPE_REFINED:
    case AST_TYPE_NAMED:
        note_type(search, type->as.refined.type, 0);
        return;
    case AST_TYPE_ERROR:
    case AST_TYPE_NUMBER:
    case AST_TYPE_ELLIPSIS:
        return;
    }
}

static void note_context(KindSearch *search, AstContext context) {
    VEC_EACH (constraint, context)
        note_arguments(search, &constraint->signature, constraint->arguments);
}

static void note_type_declaration(KindSearch *search, const AstTypeDecl *written, const DataDecl *data,
                                  const Alias *alias) {
    search->is_postponed = false;
    search->params = data ? data->params : alias->params;
    search->arities = data ? data->arities : alias->arities;
    if (written->aliased) note_type(search, written->aliased, 0);
    // What a refined alias has beside the parameters of its type are indices, as the `n` of `Vec n a` is.
    for (uint32_t i = 0;
         written->aliased && written->aliased->kind == AST_TYPE_REFINED && i < alias->params.len; i++)
        if (!search->is_postponed) note_variable(search, alias->params.items[i], ARITY_NUMBER);
    VEC_EACH (constructor, written->constructors) {
        VEC_EACH (field, constructor->fields)
            note_type(search, field->type, 0);
        note_context(search, constructor->context);
    }
}

static void note_class(KindSearch *search, const AstSignatureDecl *written, const Class *class) {
    search->params = class->params;
    search->arities = class->arities;
    note_context(search, written->context);
    VEC_EACH (method, written->methods) {
        if (!(*method)->signature) continue;
        note_type(search, (*method)->signature->type, 0);
        note_context(search, (*method)->signature->context);
    }
}

static bool learn_kinds(Checker *checker, const Module *module) {
    const ModuleScope *scope = module->scope;
    KindSearch search = {.checker = checker, .module = module};
    for (uint32_t i = 0; i < scope->data.len; i++)
        note_type_declaration(&search, scope->ast->types.items[i], scope->data.items[i],
                              scope->aliases.items[i]);
    for (uint32_t i = 0; i < scope->classes.len; i++)
        note_class(&search, scope->ast->signatures.items[i], scope->classes.items[i]);
    return search.learnt;
}

static void default_arities(ArityList arities) {
    VEC_EACH (arity, arities)
        if (*arity == ARITY_UNKNOWN) *arity = 0;
}

static void default_kinds(const ModuleScope *scope) {
    for (uint32_t i = 0; i < scope->data.len; i++)
        default_arities(scope->data.items[i] ? scope->data.items[i]->arities
                                             : scope->aliases.items[i]->arities);
    VEC_EACH (class, scope->classes)
        default_arities((*class)->arities);
}

static void infer_kinds(Checker *checker) {
    // Beyond this many links of declarations written in reverse order, a parameter is taken for a plain type.
    enum { MAX_ROUNDS = 64 };
    bool learnt = true;
    for (int round = 0; learnt && round < MAX_ROUNDS; round++) {
        learnt = false;
        for (uint32_t i = 0; i < checker->undeclared.len; i++)
            learnt |= learn_kinds(checker, checker->undeclared.items[i]);
    }
    VEC_EACH (module, checker->undeclared)
        default_kinds((*module)->scope);
}

Scheme declare_signature(Checker *checker, Definition *definition, NameList names, ArityList arities,
                         const AstScheme *written) {
    TypeScope scope = type_scope(checker, definition->module, names, arities);
    scope.foreign = definition->state->foreign != nullptr;
    if (definition->kind == DEFINITION_FUNCTION) scope.unique_params = &definition->unique_params;
    scope.is_refined = &definition->is_refined;
    definition->is_refined = definition->purpose >= PURPOSE_PROOF || written->decreasing;
    definition->state->signature = written;
    const AstType *rest = written->type;
    for (; rest->kind == AST_TYPE_FUNCTION; rest = rest->as.function.result) {
        allow_refinement(&scope, rest->as.function.parameter);
        definition->state->written_params += rest->as.function.parameter->kind != AST_TYPE_ELLIPSIS;
    }
    allow_refinement(&scope, rest);
    return written_scheme(scope, written);
}

static void declare_function(Checker *checker, Definition *definition) {
    const AstBinding *binding = definition->state->binding;
    if (!binding->signature) return;
    definition->state->proof = binding->proof;
    definition_set_scheme(
        definition, declare_signature(checker, definition, (NameList){}, (ArityList){}, binding->signature));
    if (definition->is_refined && !definition->scheme.type->has_error)
        definition_widen(checker, definition, definition->state->written_params);
}

static void declare_values(Checker *checker, const Module *module) {
    VEC_EACH (proof, module->proofs)
        if (!(*proof)->state->has_scheme) declare_function(checker, *proof);
    VEC_EACH (it, module->definitions) {
        Definition *definition = *it;
        if (definition->state->has_scheme) continue;
        if (definition->state->foreign)
            declare_import(checker, definition);
        else if (definition->state->global)
            declare_global(checker, definition);
        else if (definition->state->binding)
            declare_function(checker, definition);
    }
}

void declare_modules(Checker *checker) {
    checker->gathering = true;
    infer_kinds(checker);
    VEC_EACH (module, checker->undeclared) {
        declare_fields(checker, *module);
        declare_classes(checker, *module);
    }
    VEC_EACH (module, checker->undeclared)
        declare_superclasses_acyclic(checker, *module);
    VEC_EACH (module, checker->undeclared)
        hidden_declare_constraints(checker, *module);
    declare_recursion(checker, checker->undeclared.items, checker->undeclared.len);

    // What follows may name further standard modules, which are then declared as a batch of their own.
    typeof(checker->undeclared) batch = checker->undeclared;
    checker->undeclared = (typeof(batch)){};
    checker->gathering = false;
    VEC_EACH (module, batch) {
        declare_values(checker, *module);
        declare_instances(checker, *module);
    }
}
