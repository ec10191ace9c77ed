// Type classes and their instances.
//
// Instances never overlap, so the choice among them does not depend on which modules are loaded. The one
// exception is the library's own: an instance for a single type wins over one for a closed set.
#include "types/declare/written.h"
#include "types/editor/probing.h"
#include "types/instance.h"

enum { MAX_CLASS_PARAMS = 63 };

static uint64_t param_bits(Checker *checker, Class *class, AstNameList names) {
    uint64_t bits = 0;
    VEC_EACH (name, names) {
        uint32_t index = 0;
        while (index < class->params.len && class->params.items[index] != name->symbol)
            index++;
        if (index < class->params.len)
            bits |= 1ull << index;
        else
            diag_error(checker->diags, "unknown-name", name->span, "`%s` is not a parameter of `%s`",
                       name->symbol->text, class->name->text);
    }
    return bits;
}

static void declare_dependencies(Checker *checker, Class *class, const AstSignatureDecl *written) {
    if (class->params.len == 0 || class->params.len > MAX_CLASS_PARAMS) {
        if (!class->broken)
            diag_error(checker->diags, "bad-signature", class->span,
                       "a type class takes from 1 to %d parameters", MAX_CLASS_PARAMS);
        class->broken = true;
        class->params.len = class->arities.len = 0;
        return;
    }
    uint64_t from = 0;
    VEC_EACH (dependency, written->dependencies) {
        from |= param_bits(checker, class, dependency->from);
        class->determined |= param_bits(checker, class, dependency->to);
    }
    if (!(from & class->determined) && class->determined != (1ull << class->params.len) - 1) return;
    Diag *diag =
        diag_error(checker->diags, "bad-signature", class->span,
                   "a parameter of `%s` both determines others and is determined", class->name->text);
    diag_help(diag, "keep one direction, as in `| c -> a`");
    class->determined = 0;
}

static Symbol member_name(Checker *checker, const char *owner, Symbol name) {
    return checker_symbol(checker, arena_format(checker->arena, "%s.%s", owner, name->text));
}

static ConstraintList joined(Arena *arena, ConstraintList first, ConstraintList second) {
    ConstraintList all = {};
    VEC_EACH (constraint, first)
        VEC_PUSH(arena, &all, *constraint);
    VEC_EACH (constraint, second)
        VEC_PUSH(arena, &all, *constraint);
    return all;
}

static bool is_left_to_solver(const AstBinding *law) {
    const AstExpr *body = law->clauses.items[0].guards.items[0].body;
    return law->clauses.len == 1 && body->kind == AST_EXPR_TUPLE && body->as.items.len == 0;
}

// Its callers know only the signature, so it is held to what that promises.
static void implement(Checker *checker, Definition *definition, const AstBinding *binding, Scheme scheme,
                      Reference method) {
    const Definition *declared = method.definition;
    definition_set_binding(definition, binding);
    definition_set_scheme(definition, scheme);
    if (declared->attributes.no_return.present)
        definition->attributes.no_return = declared->attributes.no_return;
    definition->implements = method;
    definition->is_refined = declared->is_refined;
    if (declared->is_refined && !scheme.type->has_error)
        definition_widen(checker, definition, declared->state->written_params);
}

static void declare_method(Checker *checker, const Class *class, Definition *method,
                           const AstBinding *written) {
    Scheme scheme = method->scheme;
    scheme.params = class->params;
    scheme.arities = class->arities;
    if (written->signature)
        scheme = declare_signature(checker, method, class->params, class->arities, written->signature);
    method->state->proof = written->proof;
    Constraint itself = {class, type_params(checker->types, class->params.len)};
    if (class->params.len == 0)
        scheme.type = checker->builtin->error;
    else
        scheme.constraints = joined(checker->arena, (ConstraintList){&itself, 1, 0}, scheme.constraints);
    definition_set_scheme(method, scheme);
    if (written->clauses.len == 0) return;
    // A law without a proof of its own is each instance's to prove.
    if (method->purpose == PURPOSE_PROOF && is_left_to_solver(written)) {
        method->state->unwritten_proof = written;
        return;
    }
    Definition *fallback = method->default_method =
        module_add_for(checker, (Module *)class->module, method->purpose,
                       member_name(checker, class->name->text, method->name), method->span);
    implement(checker, fallback, written, scheme,
              (Reference){method, type_params(checker->types, scheme.params.len)});
}

void declare_classes(Checker *checker, const Module *module) {
    const ModuleScope *scope = module->scope;
    for (uint32_t i = 0; i < scope->classes.len; i++) {
        Class *class = scope->classes.items[i];
        const AstSignatureDecl *written = scope->ast->signatures.items[i];
        declare_dependencies(checker, class, written);
        TypeScope variables = type_scope(checker, module, class->params, class->arities);
        VEC_EACH (it, written->context) {
            Constraint super = written_constraint(&variables, it);
            if (super.class) VEC_PUSH(checker->arena, &class->supers, super);
        }
        for (uint32_t m = 0; m < class->methods.len; m++)
            declare_method(checker, class, class->methods.items[m], written->methods.items[m]);
    }
}

static bool reaches_class(Arena *arena, Map *seen, const Class *from, const Class *goal) {
    VEC_EACH (super, from->supers) {
        if (super->class == goal) return true;
        if (map_get(seen, map_key(super->class))) continue;
        map_put(arena, seen, map_key(super->class), super);
        if (reaches_class(arena, seen, super->class, goal)) return true;
    }
    return false;
}

void declare_superclasses_acyclic(Checker *checker, const Module *module) {
    VEC_EACH (class, module->scope->classes) {
        if (!reaches_class(checker->arena, &(Map){}, *class, *class)) continue;
        diag_error(checker->diags, "cyclic-type", (*class)->span, "`%s` is its own superclass",
                   (*class)->name->text);
        (*class)->supers.len = 0;
    }
}

// Instances

// Whether two heads could match one type. A variable matches anything, even where it is repeated.
static bool may_overlap(const Type *left, const Type *right) {
    if (left == right || left->kind == TYPE_PARAM || right->kind == TYPE_PARAM || left->kind == TYPE_EFFECT)
        return true;
    if (left->kind != right->kind || left->data != right->data || left->index != right->index
        || left->mode != right->mode)
        return false;
    for (uint32_t i = 0; i < left->args.len; i++)
        if (!may_overlap(left->args.items[i], right->args.items[i])) return false;
    return true;
}

static bool overlaps(Checker *checker, const Instance *known, const Instance *added) {
    if (known->module->standard && added->module->standard && (known->blanket || added->blanket))
        return false;
    const Type *first = added->head.args.items[0];
    if (known->blanket && first->kind != TYPE_PARAM)
        return closed_admits(checker->types, known->blanket, first);
    for (uint32_t i = 0; i < added->head.args.len; i++)
        if (!class_determines(added->head.class, i)
            && !may_overlap(known->head.args.items[i], added->head.args.items[i]))
            return false;
    return true;
}

static const Instance *first_overlap(Checker *checker, InstanceList known, const Instance *added) {
    VEC_EACH (instance, known)
        if (overlaps(checker, *instance, added)) return *instance;
    return nullptr;
}

static bool file_instance(Checker *checker, Instance *instance) {
    Class *class = (Class *)instance->head.class;
    const DataDecl *data = instance->head.args.items[class_deciding_param(class)]->data;
    const Instance *rival =
        first_overlap(checker, data ? class_instances(class, data) : class->all_instances, instance);
    if (!rival) rival = first_overlap(checker, class_instances(class, nullptr), instance);
    if (rival) {
        Diag *diag =
            diag_error(checker->diags, "duplicate-instance", instance->span, "`%s` overlaps another instance",
                       constraint_show(checker->arena, instance->head, instance->params));
        if (rival->module->standard)
            diag_note(diag, "the standard library has one already");
        else
            diag_label(diag, rival->span, "the other one%s", rival->derived ? ", which is derived" : "");
        diag_help(diag, "for different behaviour, wrap the type in a `record` of its own");
        return false;
    }
    InstanceList *list = map_get(&class->instances, map_key(data));
    if (!list)
        map_put(checker->arena, &class->instances, map_key(data),
                list = ARENA_NEW(checker->arena, InstanceList));
    VEC_PUSH(checker->arena, list, instance);
    VEC_PUSH(checker->arena, &class->all_instances, instance);
    return true;
}

static bool applies_variable(const Type *type) {
    VEC_EACH (arg, type->args)
        if (applies_variable(*arg)) return true;
    return type->kind == TYPE_APPLY;
}

static bool check_head(Checker *checker, const Instance *instance) {
    const Class *class = instance->head.class;
    const char *problem = nullptr;
    VEC_EACH (arg, instance->head.args)
        if (applies_variable(*arg)) problem = "an instance cannot be for a variable that is applied to types";
    const DataDecl *data = instance->head.args.items[0]->data;
    if (class == checker->program->items.drop && (!data || !data->is_unique))
        problem = "only a `unique record` or a `unique data` can have an instance of `Drop`";
    if (class->closed)
        problem = arena_format(checker->arena, "`%s` is a fixed set of types, which no instance extends",
                               class->name->text);
    if (problem) diag_error(checker->diags, "bad-instance", instance->span, "%s", problem);
    return !problem;
}

// A derived instance's context names every parameter, even one that is no plain type.
static bool constrains_plain_type(const TypeScope *scope, const AstConstraint *constraint) {
    const AstType *arg = constraint->arguments.items[0];
    for (uint32_t i = 0; i < scope->names.len && arg->kind == AST_TYPE_VARIABLE; i++)
        if (scope->names.items[i] == arg->as.name.symbol) return scope->arities.items[i] == 0;
    return true;
}

static bool declare_context(TypeScope *scope, Instance *instance, const AstInstance *written) {
    bool sound = true;
    VEC_EACH (it, written->context) {
        if (written->derived && !constrains_plain_type(scope, it)) continue;
        Constraint constraint = written_constraint(scope, it);
        sound &= constraint.class != nullptr;
        if (!constraint.class) continue;
        VEC_PUSH(scope->checker->arena, &instance->context, constraint);
        const Type *first = instance->head.args.items[0];
        if (instance->module->standard && first->kind == TYPE_PARAM && constraint.args.items[0] == first
            && constraint.class->closed)
            instance->blanket = constraint.class->closed;
    }
    return sound;
}

// The method's scheme, with the instance's parameters and head in place of the signature's parameters.
static Scheme method_scheme(Checker *checker, const Instance *instance, const Scheme *declared) {
    Types *types = checker->types;
    TypeScope scope = type_scope(checker, instance->module, instance->params, instance->arities);
    TypeList args = type_list_copy(checker->arena, instance->head.args);
    for (uint32_t i = args.len; i < declared->params.len; i++) {
        VEC_PUSH(checker->arena, &args, type_param(types, scope.names.len));
        // A prime keeps it apart from the instance's own variable of that name.
        Symbol name = declared->params.items[i];
        VEC_EACH (taken, instance->params)
            if (*taken == name)
                name = checker_symbol(checker, arena_format(checker->arena, "%s'", name->text));
        VEC_PUSH(checker->arena, &scope.names, name);
        VEC_PUSH(checker->arena, &scope.arities, declared->arities.items[i]);
    }
    Scheme scheme = {scope.names, scope.arities,
                     joined(checker->arena, instance->context, (ConstraintList){}),
                     type_substitute(types, declared->type, args), declared->effect};
    for (uint32_t i = 1; i < declared->constraints.len; i++)
        VEC_PUSH(checker->arena, &scheme.constraints,
                 constraint_substitute(types, declared->constraints.items[i], args));
    return scheme;
}

static void check_restated(Checker *checker, const Instance *instance, const Scheme *scheme,
                           const AstScheme *written) {
    Scheme stated =
        written_scheme(type_scope(checker, instance->module, instance->params, instance->arities), written);
    if (stated.type->has_error || scheme->type->has_error) return;
    if (stated.type == scheme->type && stated.effect == scheme->effect) return;
    diag_error(checker->diags, "type-mismatch", written->span, "in this instance the method's type is `%s`",
               type_show(checker->arena, scheme->type, scheme->params));
}

static void report_stranger(Checker *checker, const Class *class, const AstName *name) {
    if (class->broken) return;
    Diag *diag = diag_error(checker->diags, "unknown-name", name->span, "`%s` is not a method of `%s`",
                            name->symbol->text, class->name->text);
    Suggestion nearest = {.wanted = name->symbol->text};
    VEC_EACH (method, class->methods)
        suggestion_offer(&nearest, (*method)->name->text);
    diag_suggest(diag, name->span, nearest.best);
}

static const char *instance_name(Checker *checker, const Instance *instance) {
    Buffer name = {.arena = checker->arena};
    buffer_string(&name, instance->head.class->name->text);
    const Type *type = instance->head.args.items[class_deciding_param(instance->head.class)];
    if (type->data && type->data->is_tuple)
        buffer_format(&name, ".Tuple%u", type->data->params.len);
    else if (type->data)
        buffer_format(&name, ".%s", type->data->name->text);
    else if (instance->context.len > 0)
        buffer_format(&name, ".%s", instance->context.items[0].class->name->text);
    return buffer_text(&name).bytes;
}

static void add_method(Checker *checker, Module *module, Instance *instance, const Definition *declared,
                       const AstBinding *binding, Span span) {
    Symbol name = member_name(checker, instance_name(checker, instance), declared->name);
    Definition *method =
        module_add_for(checker, module, declared->purpose ? PURPOSE_PROOF : PURPOSE_CODE, name, span);
    method->instance = instance;
    if (!method->purpose && type_is_unbounded(instance->head.args.items[0]))
        method->purpose = PURPOSE_PREDICATE;
    TypeList args = type_list_copy(checker->arena, instance->head.args);
    for (uint32_t own = instance->params.len; args.len < declared->scheme.params.len; own++)
        VEC_PUSH(checker->arena, &args, type_param(checker->types, own));
    implement(checker, method, binding, method_scheme(checker, instance, &declared->scheme),
              (Reference){declared, args});
    VEC_UNSHARE(checker->arena, &method->attributes.assertions);
    VEC_EACH (assertion, declared->attributes.assertions)
        VEC_PUSH(checker->arena, &method->attributes.assertions, *assertion);
    if (binding->signature && !binding->proof)
        check_restated(checker, instance, &method->scheme, binding->signature);
    instance->methods.items[declared->method_index] = method;
}

static bool define_method(Checker *checker, Module *module, Instance *instance, const AstBinding *binding) {
    const Class *class = instance->head.class;
    const Entity *entity = names_get(&class->module->scope->names, SPACE_VALUES, binding->name.symbol);
    if (!entity || entity->kind != ENTITY_DEFINITION || entity->as.definition->class != class) {
        report_stranger(checker, class, &binding->name);
        return false;
    }
    mention_binding(checker, MENTION_GLOBAL, binding, entity->span);
    const Definition *declared = entity->as.definition;
    if ((binding->proof != nullptr) != (declared->purpose != PURPOSE_CODE)
        || (binding->proof && binding->proof->claim)) {
        diag_error(checker->diags, "bad-instance", binding->name.span,
                   declared->purpose ? "`%s` is a law: write its equations alone, each after `proof`"
                                     : "`%s` is a method, not a law",
                   declared->name->text);
        return false;
    }
    add_method(checker, module, instance, declared, binding, binding->name.span);
    return true;
}

static void define_methods(Checker *checker, Module *module, Instance *instance, const AstInstance *written) {
    const Class *class = instance->head.class;
    for (uint32_t i = 0; i < class->methods.len; i++)
        VEC_PUSH(checker->arena, &instance->methods, nullptr);
    bool complete = !written->broken;
    VEC_EACH (binding, written->methods)
        complete &= define_method(checker, module, instance, *binding);
    for (uint32_t i = 0; i < class->methods.len && complete; i++) {
        const Definition *declared = class->methods.items[i];
        if (instance->methods.items[i] || declared->default_method) continue;
        if (declared->state->unwritten_proof) {
            add_method(checker, module, instance, declared, declared->state->unwritten_proof, instance->span);
            continue;
        }
        Diag *diag =
            diag_error(checker->diags, "missing-method", instance->span,
                       "this instance of `%s` does not define `%s`", class->name->text, declared->name->text);
        Scheme scheme = method_scheme(checker, instance, &declared->scheme);
        diag_help(diag, "add `%s`, of type `%s`", declared->name->text,
                  type_show(checker->arena, scheme.type, scheme.params));
    }
}

static void declare_instance(Checker *checker, Module *module, const AstInstance *written) {
    TypeScope scope = {.checker = checker, .module = module, .binds = true};
    Instance *instance = ARENA_NEW(checker->arena, Instance, .span = written->head.span, .module = module,
                                   .derived = written->derived);
    instance->head = written_constraint(&scope, &written->head);
    scope.binds = false;
    instance->params = scope.names;
    instance->arities = scope.arities;
    if (!instance->head.class || !declare_context(&scope, instance, written)
        || !check_head(checker, instance)) {
        const Entity *named = names_find(checker, module, SPACE_TYPES, &written->head.signature);
        if (named && named->kind == ENTITY_CLASS && !named->as.class->closed) named->as.class->broken = true;
        return;
    }
    // Messages then use the declaration's names for its parameters, not those that `deriving` made up.
    if (written->derived) instance->params = instance->head.args.items[0]->data->params;
    if (!file_instance(checker, instance)) return;
    define_methods(checker, module, instance, written);
    VEC_PUSH(checker->arena, &module->scope->instances, instance);
}

void declare_instances(Checker *checker, Module *module) {
    VEC_EACH (written, module->scope->ast->instances)
        declare_instance(checker, module, *written);
}

void instance_check_defaults(Checker *checker, const Instance *instance) {
    const Class *class = instance->head.class;
    if (instance->derived || checker->diags->errors) return;
    NodeList *edges = ARENA_ARRAY(checker->arena, NodeList, class->methods.len);
    for (uint32_t i = 0; i < class->methods.len; i++) {
        Definition *fallback = class->methods.items[i]->default_method;
        if (instance->methods.items[i] || !fallback || fallback->purpose != PURPOSE_CODE) continue;
        definition_check(checker, fallback);
        edges[i] = fallback->state->methods_named;
    }
    ComponentList components = components_find(checker->arena, edges, class->methods.len);
    VEC_EACH (cycle, components) {
        if (cycle->nodes.len < 2) continue;
        const char *first = class->methods.items[cycle->nodes.items[0]]->name->text;
        const char *second = class->methods.items[cycle->nodes.items[1]]->name->text;
        Diag *diag = diag_warning(checker->diags, "circular-defaults", instance->span,
                                  "this instance leaves `%s` and `%s` to defaults that call each other",
                                  first, second);
        diag_help(diag, "define one of them, or a call of either may never end");
    }
}
