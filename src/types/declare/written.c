#include "types/declare/written.h"

#include "types/advice/habits.h"

enum { UNIQUE_PARAM_LIMIT = 64 };

TypeScope type_scope(Checker *checker, const Module *module, NameList names, ArityList arities) {
    TypeScope scope = {.checker = checker, .module = module};
    for (uint32_t i = 0; i < names.len; i++) {
        VEC_PUSH(checker->arena, &scope.names, names.items[i]);
        VEC_PUSH(checker->arena, &scope.arities, arities.items[i]);
    }
    return scope;
}

static const Type *error_type(const TypeScope *scope) {
    return scope->checker->builtin->error;
}

void report_type_too_large(Diags *diags, Span span) {
    Diag *diag =
        diag_error(diags, "type-too-large", span, "this type has more than %d parts", TYPE_MAX_NODES);
    diag_help(diag, "give some of its parts names of their own, with `record` or `data`");
}

static const Type *within_limit(const TypeScope *scope, const Type *type, Span span) {
    if (type->nodes <= TYPE_MAX_NODES) return type;
    report_type_too_large(scope->checker->diags, span);
    return error_type(scope);
}

// A head and the arguments written after it, of which there may be none.
typedef struct {
    const AstType *head;
    AstTypeList args;
    Span span;
    const AstType *whole;
} Application;

static Application application_of(const AstType *written) {
    if (written->kind != AST_TYPE_APPLY)
        return (Application){.head = written, .span = written->span, .whole = written};
    return (Application){written->as.apply.head, written->as.apply.arguments, written->span, written};
}

static const Entity *head_entity(const TypeScope *scope, Application application) {
    if (application.head->kind != AST_TYPE_NAME) return nullptr;
    return names_find(scope->checker, scope->module, SPACE_TYPES, &application.head->as.name);
}

// Kinds

static const char *describe_arity(Arena *arena, Arity arity) {
    if (arity == ARITY_NUMBER) return "a number";
    if (arity == 0) return "a type";
    return arena_format(arena, "a type that still takes %d argument%s", arity, plural((uint64_t)arity));
}

static const Type *report_arity(const TypeScope *scope, Span span, Arity expected, Arity found) {
    Checker *checker = scope->checker;
    Diag *diag = diag_error(checker->diags, "kind-mismatch", span, "expected %s, found %s",
                            describe_arity(checker->arena, expected), describe_arity(checker->arena, found));
    if (found > expected && expected >= 0)
        diag_help(diag, "add %d more type argument%s", found - expected,
                  plural((uint64_t)(found - expected)));
    return error_type(scope);
}

static const Type *report_count(const TypeScope *scope, Application application, uint32_t takes) {
    Checker *checker = scope->checker;
    Text head = span_text(checker->program->context->sources, application.head->span);
    Diag *diag = diag_error(checker->diags, "kind-mismatch", application.span,
                            "`%.*s` takes %u type argument%s, but is given %u", (int)head.len, head.bytes,
                            takes, plural(takes), application.args.len);
    if (takes > 0 && application.args.len > takes)
        diag_help(diag, "an argument of several words needs parentheses, as in `Maybe (List Int)`");
    return error_type(scope);
}

// What a type takes next, and how many it takes in all.
static Arity arity_of(const TypeScope *scope, const Type *type) {
    switch (type->kind) {
    case TYPE_DATA:
        return (Arity)(type->data->params.len - type->args.len);
    case TYPE_PARAM:
        return scope->arities.items[type->index];
    case TYPE_APPLY:
        return arity_of(scope, type->args.items[0]) - (Arity)(type->args.len - 1);
    case TYPE_NUMBER:
        return ARITY_NUMBER;
    default:
        return 0;
    }
}

// Applies `head` to the arguments from `first` on.
static const Type *apply_written(TypeScope *scope, const Type *head, Application application, uint32_t first,
                                 Arity expected) {
    if (head->has_error) return error_type(scope);
    Arity takes = arity_of(scope, head);
    uint32_t count = application.args.len - first;
    if (count > 0 && (Arity)count > takes)
        return report_count(scope, application, first + (takes > 0 ? (uint32_t)takes : 0));

    TypeList args = {};
    for (uint32_t i = 0; i < count; i++) {
        Arity wanted = head->data ? head->data->arities.items[head->args.len + i] : 0;
        VEC_PUSH(scope->checker->arena, &args,
                 written_type(scope, application.args.items[first + i], wanted));
    }
    const Type *type = type_apply(scope->checker->types, head, args);
    Arity left = takes - (Arity)count;
    if (expected == ARITY_UNKNOWN) return type;
    if (left > 0 && expected == 0) return report_count(scope, application, first + (uint32_t)takes);
    if (left != expected) return report_arity(scope, application.span, expected, left);
    // A variable stands only for what takes plain types.
    for (uint32_t i = type->args.len; type->data && i < type->data->params.len; i++)
        if (type->data->arities.items[i] != 0)
            return report_arity(scope, application.span, 0, type->data->arities.items[i]);
    return type;
}

// Variables

static uint32_t add_variable(TypeScope *scope, Symbol name) {
    VEC_PUSH(scope->checker->arena, &scope->names, name);
    VEC_PUSH(scope->checker->arena, &scope->arities, ARITY_UNKNOWN);
    return scope->names.len - 1;
}

static bool names_constant(const TypeScope *scope, const AstName *name) {
    const Entity *entity = names_find(scope->checker, scope->module, SPACE_VALUES, name);
    if (!entity || entity->kind != ENTITY_DEFINITION || entity->as.definition->module->standard) return false;
    VEC_EACH (binding, entity->as.definition->module->scope->ast->bindings)
        if ((*binding)->name.symbol == name->symbol && (*binding)->clauses.len > 0)
            return (*binding)->clauses.items[0].patterns.len == 0;
    return false;
}

// Says what to write instead, if the variable looks like something else. Without `diag`, it only tells.
static bool advise_on_lookalike(const TypeScope *scope, Diag *diag, const AstName *name, Arity arity) {
    const char *type = arity == 0 ? habits_type(name->symbol) : nullptr;
    bool is_constant = arity == ARITY_NUMBER && names_constant(scope, name);
    if (diag) diag_suggest(diag, name->span, type);
    if (diag && is_constant)
        diag_help(diag, "a type cannot name the constant `%s`; name a length with an alias: `type Size = 4`",
                  name->symbol->text);
    return type || is_constant;
}

static void check_new_variable(const TypeScope *scope, const AstName *name, Arity arity) {
    if (scope->module->standard || !advise_on_lookalike(scope, nullptr, name, arity)) return;
    Diag *diag = diag_warning(scope->checker->diags, "misleading-variable", name->span,
                              "`%s` is a type variable here, so it stands for any %s", name->symbol->text,
                              arity == ARITY_NUMBER ? "length" : "type");
    advise_on_lookalike(scope, diag, name, arity);
    diag_note(diag, "if a variable is meant, rename it, or declare it with `forall`");
}

static const Type *report_variable(const TypeScope *scope, const AstName *name, Arity arity) {
    Diag *diag = diag_error(scope->checker->diags, "unknown-name", name->span, "unknown type variable `%s`",
                            name->symbol->text);
    if (advise_on_lookalike(scope, diag, name, arity)) return error_type(scope);
    Suggestion nearest = {.wanted = name->symbol->text};
    VEC_EACH (known, scope->names)
        suggestion_offer(&nearest, (*known)->text);
    VEC_EACH (entity, scope->checker->prelude.in_order[SPACE_TYPES])
        suggestion_offer(&nearest, (*entity)->name->text);
    if (nearest.best)
        diag_suggest(diag, name->span, nearest.best);
    else
        diag_help(diag, "a type variable must be introduced by the declaration or the signature around it");
    return error_type(scope);
}

static const Type *variable(TypeScope *scope, const AstName *name, Arity arity_here) {
    uint32_t after = scope->names.len;
    while (after > 0 && scope->names.items[after - 1] != name->symbol)
        after--;
    if (after == 0 && !scope->binds) return report_variable(scope, name, arity_here);
    if (after == 0) check_new_variable(scope, name, arity_here);
    uint32_t index = after > 0 ? after - 1 : add_variable(scope, name->symbol);
    if (scope->arities.items[index] == ARITY_UNKNOWN) scope->arities.items[index] = arity_here;
    return type_param(scope->checker->types, index);
}

// Refinements

const AstType *written_inside(const TypeScope *scope, const AstType *written) {
    if (written->kind == AST_TYPE_NAMED || written->kind == AST_TYPE_REFINED) return written->as.refined.type;
    if (written->kind == AST_TYPE_MODE) return written->as.mode.type;
    Application application = application_of(written);
    const Entity *head = application.args.len > 0 ? head_entity(scope, application) : nullptr;
    return head && (head->kind == ENTITY_IO || head->kind == ENTITY_BORROW) ? VEC_LAST(application.args)
                                                                            : nullptr;
}

void allow_refinement(TypeScope *scope, const AstType *written) {
    for (; written; written = written_inside(scope, written))
        map_put(scope->checker->arena, &scope->refinable, map_key(written), written);
}

static void note_refinement(const TypeScope *scope, const AstType *written) {
    if (map_get(&scope->refinable, map_key(written))) {
        *scope->is_refined = true;
        return;
    }
    Diag *diag = diag_error(scope->checker->diags, "misplaced-refinement", written->span,
                            "a refined type cannot stand here");
    diag_note(diag, "it is a whole parameter or result of a top-level function, or a whole field");
    diag_help(diag, "for a refined element or local, wrap the value in a `record` with a refined field");
}

static const AstType *unrefined(const TypeScope *scope, const AstType *written) {
    for (; written->kind == AST_TYPE_NAMED || written->kind == AST_TYPE_REFINED;
         written = written->as.refined.type)
        if (written->kind == AST_TYPE_REFINED) note_refinement(scope, written);
    return written;
}

const Alias *written_refined_alias(const TypeScope *scope, const AstType *written) {
    const Entity *head = head_entity(scope, application_of(written));
    if (!head || head->kind != ENTITY_ALIAS) return nullptr;
    written_expand_alias(scope->checker, head->as.alias);
    return head->as.alias->is_refined ? head->as.alias : nullptr;
}

static bool mentions_param(const Type *type, uint32_t param) {
    if (type->kind == TYPE_PARAM) return type->index == param;
    VEC_EACH (arg, type->args)
        if ((*arg)->has_param && mentions_param(*arg, param)) return true;
    return false;
}

bool alias_has_index(const Alias *alias, uint32_t param) {
    return alias->is_refined && alias->arities.items[param] == ARITY_NUMBER
           && !mentions_param(alias->type, param);
}

// Aliases

static bool is_io_alias(Checker *checker, const Entity *entity) {
    if (!entity || entity->kind != ENTITY_ALIAS) return false;
    written_expand_alias(checker, entity->as.alias);
    return entity->as.alias->effect->has_io;
}

void written_expand_alias(Checker *checker, Alias *alias) {
    if (alias->type) return;
    const Type *type = checker->builtin->error, *effect = checker->builtin->pure;
    if (alias->expanding) {
        Diag *diag = diag_error(checker->diags, "cyclic-type", alias->written->span,
                                "this alias is defined by itself");
        diag_help(diag, "a recursive type is declared with `data`");
    } else if (alias->written) {
        alias->expanding = true;
        TypeScope scope = type_scope(checker, alias->module, alias->params, alias->arities);
        scope.is_refined = &alias->is_refined;
        allow_refinement(&scope, alias->written);
        const Entity *head = head_entity(&scope, application_of(alias->written));
        bool is_data = alias->written->kind == AST_TYPE_NUMBER || (head && head->kind == ENTITY_DATA)
                       || (head && head->kind == ENTITY_ALIAS && !is_io_alias(checker, head));
        type = is_data ? written_type(&scope, alias->written, ARITY_UNKNOWN)
                       : written_result(&scope, alias->written, &effect);
    }
    alias->type = type;
    alias->effect = effect;
}

static const Type *apply_alias(TypeScope *scope, Alias *alias, Application application, Arity expected) {
    Checker *checker = scope->checker;
    written_expand_alias(checker, alias);
    if (application.args.len < alias->params.len) return report_count(scope, application, alias->params.len);
    TypeList args = {};
    if (alias->is_refined) note_refinement(scope, application.whole);
    for (uint32_t i = 0; i < alias->params.len; i++) {
        const AstType *arg = application.args.items[i];
        bool is_ghost = arg->kind == AST_TYPE_VARIABLE && alias_has_index(alias, i);
        VEC_PUSH(checker->arena, &args,
                 is_ghost ? type_number(checker->types, 0)
                          : written_type(scope, arg, alias->arities.items[i]));
    }
    const Type *head = type_substitute(checker->types, alias->type, args);
    return apply_written(scope, head, application, alias->params.len, expected);
}

// Results and parameters

static bool is_contract(AstMode mode) {
    return mode != AST_MODE_INOUT && mode != AST_MODE_SINK && mode != AST_MODE_UNIQUE;
}

static const AstType *under_contract(const TypeScope *scope, const AstType *written) {
    bool has_contract =
        scope->foreign && written->kind == AST_TYPE_MODE && is_contract(written->as.mode.mode);
    return has_contract ? written->as.mode.type : written;
}

// Lets `IO?` stand on the last arrow. Returns whether it does.
static bool allow_open_effect(TypeScope *scope, const AstType *written) {
    while (written->kind == AST_TYPE_FUNCTION || written->kind == AST_TYPE_NAMED
           || written->kind == AST_TYPE_REFINED || written->kind == AST_TYPE_MODE)
        written =
            written->kind == AST_TYPE_FUNCTION ? written->as.function.result : written_inside(scope, written);
    map_put(scope->checker->arena, &scope->may_be_open, map_key(written), written);
    const Entity *head = head_entity(scope, application_of(written));
    return head && head->kind == ENTITY_IO && symbol_is(head->name, "IO?");
}

static void allow_open_effects(TypeScope *scope, const AstType *written) {
    bool is_given = false;
    for (; written->kind == AST_TYPE_FUNCTION; written = written->as.function.result)
        is_given |= allow_open_effect(scope, written->as.function.parameter);
    if (is_given) allow_open_effect(scope, written);
}

static const Type *open_effect(const TypeScope *scope, const AstType *written) {
    Checker *checker = scope->checker;
    if (scope->has_open_effect || map_get(&scope->may_be_open, map_key(written)))
        return checker->builtin->open_effect;
    Diag *diag = diag_error(checker->diags, "misplaced-io", written->span, "`IO?` cannot stand here");
    diag_note(diag,
              "it stands on the last arrow of a parameter, and then on the function's own result, as in "
              "`(a -> IO? b) -> a -> IO? b`");
    diag_help(diag, "write `IO` if it may do input or output, and otherwise nothing");
    return checker->builtin->io;
}

const Type *written_result(TypeScope *scope, const AstType *written, const Type **effect) {
    Checker *checker = scope->checker;
    written = unrefined(scope, under_contract(scope, written));
    Application application = application_of(written);
    const Entity *head = head_entity(scope, application);
    *effect = checker->builtin->io;
    if (is_io_alias(checker, head)) return apply_alias(scope, head->as.alias, application, 0);
    if (head && head->kind == ENTITY_IO) {
        if (application.args.len != 1) return report_count(scope, application, 1);
        if (symbol_is(head->name, "IO?")) *effect = open_effect(scope, written);
        scope->unique_params = nullptr;
        return written_type(scope, under_contract(scope, application.args.items[0]), 0);
    }
    *effect = checker->builtin->pure;
    return written_type(scope, written, 0);
}

static const Type *parameter(TypeScope *scope, const AstType *written, Mode *mode, uint32_t position,
                             uint64_t *unique_params) {
    written = under_contract(scope, unrefined(scope, written));
    *mode = MODE_BORROW;
    if (written->kind == AST_TYPE_MODE && written->as.mode.mode == AST_MODE_UNIQUE && unique_params
        && position < UNIQUE_PARAM_LIMIT) {
        *unique_params |= 1ull << position;
        written = written->as.mode.type;
    }
    if (written->kind == AST_TYPE_MODE && written->as.mode.mode != AST_MODE_UNIQUE
        && !is_contract(written->as.mode.mode)) {
        *mode = written->as.mode.mode == AST_MODE_INOUT ? MODE_INOUT : MODE_SINK;
        return written_type(scope, written->as.mode.type, 0);
    }
    Application application = application_of(written);
    const Entity *head = head_entity(scope, application);
    if (!head || head->kind != ENTITY_BORROW) return written_type(scope, written, 0);
    // The region is only a name: a borrow never outlives its call.
    if (application.args.len != 2) return report_count(scope, application, 2);
    *mode = head->as.mode;
    return written_type(scope, application.args.items[1], 0);
}

static const Type *function(TypeScope *scope, const AstType *written, uint32_t position,
                            uint64_t *unique_params) {
    const AstType *param = written->as.function.parameter, *rest = written->as.function.result;
    Mode mode;
    const Type *param_type = parameter(scope, param, &mode, position, unique_params);
    while (scope->foreign && rest->kind == AST_TYPE_FUNCTION
           && rest->as.function.parameter->kind == AST_TYPE_ELLIPSIS)
        rest = rest->as.function.result;
    const Type *effect = scope->checker->builtin->pure;
    const Type *result = rest->kind == AST_TYPE_FUNCTION ? function(scope, rest, position + 1, unique_params)
                                                         : written_result(scope, rest, &effect);
    return type_function(scope->checker->types, mode, param_type, result, effect);
}

// Types

static const Type *report_misplaced_io(const TypeScope *scope, Span span) {
    Diag *diag = diag_error(scope->checker->diags, "misplaced-io", span,
                            "`IO` marks a function's result, and is no value");
    diag_help(diag, "an action that runs later is a function: `() -> IO a`");
    return error_type(scope);
}

static const Type *report_misplaced_mode(const TypeScope *scope, const AstType *written, bool is_borrow) {
    Diags *diags = scope->checker->diags;
    if (is_borrow) {
        Diag *diag = diag_error(diags, "escaping-borrow", written->span,
                                "a borrow can only be a function's parameter");
        diag_help(diag, "a borrow is never stored or returned: use the type itself");
    } else if (written->kind == AST_TYPE_ELLIPSIS) {
        diag_error(diags, "misplaced-mode", written->span,
                   "`...` stands only after a parameter of a foreign import");
    } else if (written->as.mode.mode == AST_MODE_UNIQUE) {
        diag_error(diags, "misplaced-mode", written->span,
                   "`unique` marks one of the first %d parameters of a top-level function",
                   UNIQUE_PARAM_LIMIT);
    } else {
        diag_error(diags, "misplaced-mode", written->span,
                   "this word marks a function's parameter, and only one may");
    }
    return error_type(scope);
}

static const Type *named(TypeScope *scope, const AstType *written, Application application, Arity expected) {
    Checker *checker = scope->checker;
    const AstName *name = &application.head->as.name;
    const Entity *entity = names_resolve(checker, scope->module, SPACE_TYPES, name);
    if (!entity) return error_type(scope);
    if (entity->kind == ENTITY_IO || is_io_alias(checker, entity))
        return report_misplaced_io(scope, written->span);
    if (entity->kind == ENTITY_BORROW) return report_misplaced_mode(scope, written, true);
    if (entity->kind == ENTITY_ALIAS) return apply_alias(scope, entity->as.alias, application, expected);
    if (entity->kind == ENTITY_DATA)
        return apply_written(scope, type_data(checker->types, entity->as.data, (TypeList){}), application, 0,
                             expected);

    Diag *diag = diag_error(checker->diags, "kind-mismatch", name->span, "`%s` is a type class, not a type",
                            name->symbol->text);
    diag_help(diag, "constrain a variable with it: `%s a => ...`", name->symbol->text);
    return error_type(scope);
}

static const Type *unapplied(TypeScope *scope, const AstType *written, uint64_t *unique_params) {
    Checker *checker = scope->checker;
    switch (written->kind) {
    case AST_TYPE_NUMBER:
        return type_number(checker->types, written->as.number);
    case AST_TYPE_FUNCTION:
        return function(scope, written, 0, unique_params);
    case AST_TYPE_LIST:
        return type_data_of(checker->types, checker->program->items.list,
                            written_type(scope, written->as.element, 0));
    case AST_TYPE_TUPLE: {
        TypeList items = {};
        VEC_EACH (item, written->as.tuple)
            VEC_PUSH(checker->arena, &items, written_type(scope, *item, 0));
        return type_tuple(checker->types, items);
    }
    case AST_TYPE_MODE:
    case AST_TYPE_ELLIPSIS:
        return report_misplaced_mode(
            scope, written, written->kind == AST_TYPE_MODE && written->as.mode.mode == AST_MODE_INOUT);
    default:
        return error_type(scope);
    }
}

const Type *written_type(TypeScope *scope, const AstType *written, Arity arity) {
    uint64_t *unique_params = scope->unique_params;
    scope->unique_params = nullptr;
    written = unrefined(scope, written);
    Application application = application_of(written);
    const AstType *head = application.head;
    if (head->kind == AST_TYPE_NAME)
        return within_limit(scope, named(scope, written, application, arity), written->span);

    Arity arity_here =
        application.args.len > 0 ? (Arity)application.args.len + (arity > 0 ? arity : 0) : arity;
    const Type *type = head->kind == AST_TYPE_VARIABLE ? variable(scope, &head->as.name, arity_here)
                                                       : unapplied(scope, head, unique_params);
    // A function or a tuple keeps its shape around an error, so that the rest of it is still checked.
    if (type->has_error && application.args.len == 0 && arity == 0)
        return within_limit(scope, type, written->span);
    return within_limit(scope, apply_written(scope, type, application, 0, arity), written->span);
}

Constraint written_constraint(TypeScope *scope, const AstConstraint *written) {
    Checker *checker = scope->checker;
    const char *name = written->signature.symbol->text;
    const Entity *entity = names_resolve(checker, scope->module, SPACE_TYPES, &written->signature);
    if (!entity) return (Constraint){};
    if (entity->kind != ENTITY_CLASS) {
        diag_error(checker->diags, "kind-mismatch", written->signature.span,
                   "`%s` is a type, not a type class", name);
        return (Constraint){};
    }
    const Class *class = entity->as.class;
    if (written->arguments.len != class->params.len) {
        diag_error(checker->diags, "kind-mismatch", written->span,
                   "`%s` takes %u type argument%s, but is given %u", name, class->params.len,
                   plural(class->params.len), written->arguments.len);
        return (Constraint){};
    }
    Constraint constraint = {.class = class};
    for (uint32_t i = 0; i < class->params.len; i++) {
        const Type *arg = written_type(scope, written->arguments.items[i], class->arities.items[i]);
        if (arg->has_error) constraint.class = nullptr;
        VEC_PUSH(checker->arena, &constraint.args, arg);
    }
    return class->params.len > 0 ? constraint : (Constraint){};
}

Scheme written_scheme(TypeScope scope, const AstScheme *written) {
    Scheme scheme = {};
    VEC_EACH (name, written->variables)
        add_variable(&scope, name->symbol);
    scope.binds = !written->has_forall;
    if (!scope.foreign) allow_open_effects(&scope, written->type);
    scheme.type = written_result(&scope, written->type, &scheme.effect);
    scheme.has_using = written->capability && !scheme.type->has_error;
    if (scheme.has_using && function_param(scheme.type)->data != scope.checker->builtin->capability) {
        Diag *diag = diag_error(scope.checker->diags, "type-mismatch", written->capability->span,
                                "`using` takes a capability");
        diag_help(diag, "write `using (vectors :: VecU32Target t w)`");
        scheme = (Scheme){.type = error_type(&scope), .effect = scheme.effect};
    }
    VEC_EACH (it, written->context) {
        Constraint constraint = written_constraint(&scope, it);
        if (constraint.class)
            VEC_PUSH(scope.checker->arena, &scheme.constraints, constraint);
        else
            scheme.type = error_type(&scope);
    }
    VEC_EACH (arity, scope.arities)
        if (*arity == ARITY_UNKNOWN) *arity = 0;
    scheme.params = scope.names;
    scheme.arities = scope.arities;
    return scheme;
}
