#include "types/contract.h"

#include "types/infer/infer.h"
#include "types/visit.h"

// A name that a predicate may use.
typedef struct {
    Symbol name;
    const Type *type;
    Subject subject;
    bool is_bound; // Only an index may not be.
    bool is_inout; // Only where the sides of a rule take it.
    Span span;     // Of its name, or nowhere.
} Value;

typedef Vec(Value) ValueList;

// Where refinements are written: a signature, a constructor, or an alias that one of those uses.
typedef struct {
    TypeScope scope;
    ConstraintList constraints;
    TypeList type_args; // What the scope's parameters are, for the owner of the contract.
    ValueList values;
    Symbol owner;
    Contract *contract;
    uint32_t *indices; // How many the contract has.
} Site;

// Hidden definitions

static AstBinding *binding_of(Checker *checker, ValueList params, const AstExpr *body) {
    Arena *arena = checker->arena;
    AstClause clause = {.span = body->span};
    for (uint32_t i = 0; i < params.len; i++) {
        bool is_named = params.items[i].name != nullptr;
        for (uint32_t later = i + 1; later < params.len; later++)
            is_named &= params.items[later].name != params.items[i].name;
        Span name = params.items[i].span.source ? params.items[i].span : body->span;
        VEC_PUSH(arena, &clause.patterns,
                 ARENA_NEW(arena, AstPattern, is_named ? AST_PATTERN_VARIABLE : AST_PATTERN_WILDCARD,
                           body->span, .as.variable = {.symbol = params.items[i].name, .span = name}));
    }
    VEC_PUSH(arena, &clause.guards, (AstGuard){.body = (AstExpr *)body, .span = body->span});
    AstBinding *binding = ARENA_NEW(arena, AstBinding, .span = body->span);
    VEC_PUSH(arena, &binding->clauses, clause);
    return binding;
}

// Its result is inferred where `result` is null.
static Definition *hidden(const Site *site, Purpose purpose, ValueList params, const AstExpr *body,
                          const Type *result) {
    Checker *checker = site->scope.checker;
    const Type *type = result ? result : checker->builtin->unit;
    for (uint32_t i = params.len; i-- > 0;)
        type = type_function(checker->types, params.items[i].is_inout ? MODE_INOUT : MODE_BORROW,
                             params.items[i].type, type, checker->builtin->pure);
    type = type_with_effect(checker->types, type, checker->builtin->pure);
    Definition *definition =
        module_add_for(checker, (Module *)site->scope.module, purpose, site->owner, body->span);
    definition_set_binding(definition, binding_of(checker, params, body));
    definition->scheme =
        (Scheme){site->scope.names, site->scope.arities, site->constraints, type, checker->builtin->pure};
    definition->state->has_scheme = true;
    definition->state->has_open_result = !result;
    definition_check(checker, definition);
    return definition;
}

typedef struct {
    const Local *local;
    bool is_named;
} Mention;

static void find_mention(void *user, const Expr *expr) {
    Mention *mention = user;
    mention->is_named |= expr->kind == EXPR_LOCAL && expr->as.local.local == mention->local;
    expr_visit_children(expr, (Visitor){find_mention, mention});
}

static bool names_callback(const Lambda *predicate, ValueList params) {
    Mention mention = {};
    for (uint32_t i = 0; i < params.len; i++) {
        mention.local = predicate->clauses.items[0].patterns.items[i]->local;
        if (params.items[i].type->kind == TYPE_FUNCTION)
            clauses_visit(predicate->clauses, (Visitor){find_mention, &mention});
    }
    return mention.is_named;
}

// An alias's predicates are shared by all its uses.
static Condition condition_of(const Site *site, Purpose purpose, ValueList params, const AstExpr *body,
                              const Type *result) {
    Checker *checker = site->scope.checker;
    uint64_t key = hash_combine(map_key(body), params.len);
    const Definition *definition = map_get(&checker->predicates, key);
    if (!definition)
        map_put(checker->arena, &checker->predicates, key,
                definition = hidden(site, purpose, params, body, result));
    site->contract->broken |= !definition->state->body;
    Condition condition = {{definition, site->type_args}, .span = body->span};
    condition.names_callback = definition->state->body && names_callback(definition->state->body, params);
    VEC_EACH (param, params)
        VEC_PUSH(checker->arena, &condition.args, param->subject);
    return condition;
}

static ValueList bound_values(const Site *site) {
    ValueList bound = {};
    VEC_EACH (value, site->values)
        if (value->is_bound) VEC_PUSH(site->scope.checker->arena, &bound, *value);
    return bound;
}

static Value *find_value(const Site *site, Symbol name) {
    for (uint32_t i = site->values.len; i-- > 0;)
        if (site->values.items[i].name == name) return &site->values.items[i];
    return nullptr;
}

// Indices

static bool is_name(const AstExpr *written, Symbol name) {
    return written->kind == AST_EXPR_VARIABLE && !written->as.name.qualifier
           && written->as.name.symbol == name;
}

// The `e` of a conjunct `e == index`.
static const AstExpr *measure_in(Infer *infer, const AstExpr *predicate, Symbol index) {
    predicate = group_operators(infer, predicate);
    if (predicate->kind != AST_EXPR_BINARY) return nullptr;
    const AstExpr *left = predicate->as.binary.left, *right = predicate->as.binary.right;
    Symbol op = predicate->as.binary.op.name.symbol;
    if (symbol_is(op, "==")) return is_name(right, index) ? left : is_name(left, index) ? right : nullptr;
    if (!symbol_is(op, "&&")) return nullptr;
    const AstExpr *found = measure_in(infer, left, index);
    return found ? found : measure_in(infer, right, index);
}

static void bind_indices(Site *site, const AstType *refined, uint32_t position) {
    Checker *checker = site->scope.checker;
    Infer *infer = infer_create(checker, site->scope.module, nullptr);
    ValueList subject = {&VEC_LAST(site->values), 1, 0};
    VEC_EACH (index, site->values) {
        const AstExpr *measure =
            index->is_bound ? nullptr : measure_in(infer, refined->as.refined.predicate, index->name);
        if (!measure) continue;
        Condition condition =
            condition_of(site, PURPOSE_PREDICATE, subject, measure, checker->builtin->integer);
        condition.position = position;
        condition.name = index->name;
        condition.is_index = index->is_bound = true;
        index->subject = (Subject){SUBJECT_INDEX, (*site->indices)++};
        VEC_PUSH(checker->arena, &site->contract->conditions, condition);
    }
}

// Refinements

static void refine(Site *site, const AstType *written, const Type *type, uint32_t position);

static Value number_value(const Checker *checker, Symbol name, const Type *number) {
    return (Value){name, checker->builtin->integer, {SUBJECT_NUMBER, .number = number}, true};
}

static Value index_argument(Site *site, Symbol name, const AstType *arg) {
    Checker *checker = site->scope.checker;
    const Value *known = arg->kind == AST_TYPE_VARIABLE ? find_value(site, arg->as.name.symbol) : nullptr;
    if (known && known->type != checker->builtin->integer) {
        diag_error(checker->diags, "type-mismatch", arg->span, "an index is an `Int`, but `%s` is not",
                   known->name->text);
        site->contract->broken = true;
    }
    if (known) return (Value){name, checker->builtin->integer, known->subject, known->is_bound};
    if (arg->kind == AST_TYPE_VARIABLE) return (Value){name, checker->builtin->integer};
    return number_value(checker, name, written_type(&site->scope, arg, ARITY_NUMBER));
}

// The first use of an index gives it its value.
static void adopt_index(Site *site, const AstType *arg, Value inner) {
    Checker *checker = site->scope.checker;
    if (arg->kind != AST_TYPE_VARIABLE || !inner.is_bound) return;
    inner.name = arg->as.name.symbol;
    Value *known = find_value(site, inner.name);
    if (!known)
        VEC_PUSH(checker->arena, &site->values, inner);
    else if (!known->is_bound)
        *known = inner;
}

static void refine_by_alias(Site *site, const Alias *alias, AstTypeList args, uint32_t position) {
    Checker *checker = site->scope.checker;
    Site inner = {type_scope(checker, alias->module, alias->params, alias->arities), .owner = site->owner,
                  .contract = site->contract, .indices = site->indices};
    for (uint32_t i = 0; i < alias->params.len; i++) {
        Symbol name = alias->params.items[i];
        const Type *arg = type_number(checker->types, 0);
        if (alias_has_index(alias, i)) {
            VEC_PUSH(checker->arena, &inner.values, index_argument(site, name, args.items[i]));
        } else {
            arg = type_substitute(checker->types,
                                  written_type(&site->scope, args.items[i], alias->arities.items[i]),
                                  site->type_args);
            if (alias->arities.items[i] == ARITY_NUMBER)
                VEC_PUSH(checker->arena, &inner.values, number_value(checker, name, arg));
        }
        VEC_PUSH(checker->arena, &inner.type_args, arg);
    }
    refine(&inner, alias->written, alias->type, position);
    for (uint32_t i = 0; i < alias->params.len; i++)
        if (alias_has_index(alias, i))
            adopt_index(site, args.items[i], *find_value(&inner, alias->params.items[i]));
}

static void refine(Site *site, const AstType *written, const Type *type, uint32_t position) {
    Checker *checker = site->scope.checker;
    const AstType *inside = written_inside(&site->scope, written);
    const Alias *alias = inside ? nullptr : written_refined_alias(&site->scope, written);
    if (alias)
        refine_by_alias(site, alias,
                        written->kind == AST_TYPE_APPLY ? written->as.apply.arguments : (AstTypeList){},
                        position);
    if (inside) refine(site, inside, type, position);
    if (written->kind != AST_TYPE_NAMED && written->kind != AST_TYPE_REFINED) return;

    VEC_PUSH(checker->arena, &site->values,
             (Value){written->as.refined.name.symbol,
                     type,
                     {SUBJECT_POSITION, position},
                     true,
                     .span = written->as.refined.name.span});
    if (written->kind == AST_TYPE_NAMED) return;
    if (type->kind == TYPE_FUNCTION) {
        diag_error(checker->diags, "misplaced-refinement", written->span,
                   "a function cannot be refined as a whole");
        site->contract->broken = true;
    }
    bind_indices(site, written, position);
    Condition condition = condition_of(site, PURPOSE_PREDICATE, bound_values(site),
                                       written->as.refined.predicate, checker->builtin->boolean);
    condition.position = position;
    VEC_PUSH(checker->arena, &site->contract->conditions, condition);
}

static Site site_of(Checker *checker, const Module *module, Symbol owner, Scheme scheme) {
    Site site = {type_scope(checker, module, scheme.params, scheme.arities),
                 scheme.constraints,
                 type_params(checker->types, scheme.params.len),
                 .owner = owner,
                 .contract = ARENA_NEW(checker->arena, Contract),
                 .indices = ARENA_NEW(checker->arena, uint32_t)};
    for (uint32_t i = 0; i < scheme.params.len; i++)
        if (scheme.arities.items[i] == ARITY_NUMBER)
            VEC_PUSH(checker->arena, &site.values,
                     number_value(checker, scheme.params.items[i], site.type_args.items[i]));
    return site;
}

static void add_position(Site *site, const AstType *written, const Type *type) {
    uint32_t position = site->contract->params++, known = site->values.len;
    refine(site, written, type, position);
    bool is_named = site->values.len > known && VEC_LAST(site->values).subject.kind == SUBJECT_POSITION;
    VEC_PUSH(site->scope.checker->arena, &site->contract->names,
             is_named ? VEC_LAST(site->values).name : nullptr);
}

static Site site_of_signature(Checker *checker, const Definition *definition) {
    Site site = site_of(checker, definition->module, definition->name, definition->scheme);
    const Type *type = definition->scheme.type;
    site.contract->broken = type->has_error;
    if (type->has_error) return site;
    const AstScheme *signature = definition->state->signature;
    const AstType *rest = signature->type;
    ValueList olds = {};
    for (; rest->kind == AST_TYPE_FUNCTION; rest = rest->as.function.result) {
        if (rest->as.function.parameter->kind == AST_TYPE_ELLIPSIS) continue;
        bool may_write = definition->is_justification && type->mode == MODE_INOUT;
        if (definition->purpose >= PURPOSE_PROOF && type->mode > MODE_REF && !may_write) {
            diag_error(checker->diags, "misplaced-mode", rest->as.function.parameter->span,
                       definition->is_justification ? "a rule's binder is read, or else `inout`"
                                                    : "a claim only reads its arguments");
            site.contract->broken = true;
        }
        add_position(&site, rest->as.function.parameter, function_param(type));
        Symbol name = VEC_LAST(site.contract->names);
        if (type->mode == MODE_INOUT && name && mentions_old(checker, signature->span, name))
            VEC_PUSH(checker->arena, &olds,
                     (Value){old_name(checker, name),
                             function_param(type),
                             {SUBJECT_OLD, site.contract->params - 1},
                             true});
        type = function_result(type);
    }
    if (signature->decreasing) {
        site.contract->decreasing =
            condition_of(&site, PURPOSE_PREDICATE, bound_values(&site), signature->decreasing, nullptr);
    }
    VEC_EACH (old, olds)
        VEC_PUSH(checker->arena, &site.values, *old);
    refine(&site, rest, type, site.contract->params);
    return site;
}

static void add_claim(Site *site, const AstProof *proof) {
    Checker *checker = site->scope.checker;
    Contract *contract = site->contract;
    contract->broken |= !proof->claim;
    if (contract->broken) return;
    ValueList values = bound_values(site);
    Condition claim = condition_of(site, PURPOSE_CLAIM, values, proof->claim, checker->builtin->boolean);
    claim.position = contract->params;
    VEC_PUSH(checker->arena, &contract->conditions, claim);
    if (proof->decreasing)
        contract->decreasing = condition_of(site, PURPOSE_PREDICATE, values, proof->decreasing, nullptr);
    if (proof->trigger)
        contract->trigger = condition_of(site, PURPOSE_PREDICATE, values, proof->trigger, nullptr);
}

// A signature's contract, as one of its instances must meet it.

static void instantiate(Checker *checker, Condition *condition, TypeList args) {
    condition->function.type_args = type_list_copy(checker->arena, condition->function.type_args);
    VEC_EACH (type, condition->function.type_args)
        *type = type_substitute(checker->types, *type, args);
    VEC_UNSHARE(checker->arena, &condition->args);
    VEC_EACH (arg, condition->args)
        if (arg->number) arg->number = type_substitute(checker->types, arg->number, args);
}

static const Contract *inherited(Checker *checker, Reference method) {
    Contract *contract =
        arena_copy(checker->arena, contract_of(checker->program, method.definition), sizeof *contract);
    VEC_UNSHARE(checker->arena, &contract->conditions);
    VEC_EACH (condition, contract->conditions)
        instantiate(checker, condition, method.type_args);
    instantiate(checker, &contract->decreasing, method.type_args);
    instantiate(checker, &contract->trigger, method.type_args);
    return contract;
}

const Contract *contract_of(Program *program, const Definition *definition) {
    DefinitionState *state = definition->state;
    if (!definition->is_refined || state->contract) return state->contract;
    if (definition->implements.definition)
        return state->contract = inherited(program->checker, definition->implements);
    Site site = site_of_signature(program->checker, definition);
    if (state->proof) add_claim(&site, state->proof);
    return state->contract = site.contract;
}

const Contract *contract_of_constructor(Program *program, const Constructor *constructor) {
    Checker *checker = program->checker;
    const DataDecl *data = constructor->data;
    if (!data->is_refined || data->broken) return nullptr;
    const Contract *known = map_get(&checker->constructor_contracts, map_key(constructor));
    if (known) return known;
    Site site = site_of(checker, data->module, data->name, (Scheme){data->params, data->arities});
    map_put(checker->arena, &checker->constructor_contracts, map_key(constructor), site.contract);
    const AstConstructor *written = &data->written->constructors.items[constructor->tag];
    for (uint32_t i = 0; i < written_field_count(constructor); i++) {
        const Field *field = &constructor->fields.items[i];
        add_position(&site, written->fields.items[i].type, field->type);
        if (field->name)
            VEC_PUSH(checker->arena, &site.values,
                     (Value){field->name,
                             field->type,
                             {SUBJECT_POSITION, i},
                             true,
                             .span = {field->span.source, field->span.start,
                                      field->span.start + (field->name ? field->name->len : 0)}});
    }
    return site.contract;
}

bool contract_has_precondition(const Contract *contract) {
    for (uint32_t i = 0; contract && i < contract->conditions.len; i++)
        if (contract->conditions.items[i].position != contract->params) return true;
    return false;
}

// Rewrites

static const Type *result_after(const Type *type, uint32_t params) {
    return params == 0 ? type : result_after(function_result(type), params - 1);
}

// The only evidence that a rule can ask for is its own capability's.
static bool check_requirement(Checker *checker, const AstRewrite *written) {
    const AstExpr *require = written->require;
    if (!require) return true;
    Symbol capability = written->signature->capability->as.refined.name.symbol;
    const AstExpr *head = require->kind == AST_EXPR_APPLY ? require->as.apply.function : require;
    if (head != require && head->kind == AST_EXPR_CONSTRUCTOR && symbol_is(head->as.name.symbol, "Available")
        && require->as.apply.arguments.len == 1 && is_name(require->as.apply.arguments.items[0], capability))
        return true;
    Diag *diag =
        diag_error(checker->diags, "bad-rewrite", require->span, "a rule can require only its capability");
    diag_suggest(diag, require->span, arena_format(checker->arena, "Available %s", capability->text));
    return false;
}

static void declare_rewrite(Checker *checker, Module *module, const AstRewrite *written) {
    Definition rule = {.name = written->name.symbol,
                       .module = module,
                       .purpose = PURPOSE_PROOF,
                       .is_justification = true,
                       .state = &(DefinitionState){}};
    rule.scheme = declare_signature(checker, &rule, (NameList){}, (ArityList){}, written->signature);
    Site site = site_of_signature(checker, &rule);
    if (site.contract->broken || !check_requirement(checker, written)) return;
    ValueList binders = {};
    VEC_EACH (value, site.values) {
        if (value->subject.kind != SUBJECT_POSITION) continue;
        binders.len = value->subject.index; // Of two names for one binder, the outer comes last.
        VEC_PUSH(checker->arena, &binders, *value);
    }

    // The justification speaks of what an inout binder holds at first.
    ValueList lent = {};
    const Type *rest = rule.scheme.type;
    VEC_EACH (binder, binders) {
        VEC_PUSH(checker->arena, &lent, *binder);
        VEC_LAST(lent).is_inout = rest->mode == MODE_INOUT;
        rest = function_result(rest);
    }

    const Definition *pattern = hidden(&site, PURPOSE_PREDICATE, lent, written->match, nullptr);
    if (!pattern->state->body) return;
    Definition *replacement =
        hidden(&site, PURPOSE_CODE, lent, written->replace, result_after(pattern->scheme.type, binders.len));
    Definition *proof = hidden(&site, PURPOSE_PROOF, binders, written->justify, checker->builtin->unit);
    replacement->is_replacement = proof->is_justification = true;
    if (replacement->state->body && proof->state->body)
        VEC_PUSH(checker->arena, &module->scope->rewrites,
                 (Rewrite){written->name.symbol, written->name.span, pattern, replacement, proof,
                           site.contract, written->require != nullptr});
}

RewriteList module_rewrites(Program *program, const Module *module) {
    ModuleScope *scope = module->scope;
    if (!scope->has_rewrites) {
        scope->has_rewrites = true;
        VEC_EACH (written, scope->ast->rewrites)
            declare_rewrite(program->checker, (Module *)module, *written);
    }
    return scope->rewrites;
}

// An alias is checked where it is declared, as if its indices were given.
static void check_alias(Checker *checker, const Module *module, const Alias *alias, Symbol name) {
    Site site = site_of(checker, module, name, (Scheme){alias->params, alias->arities});
    refine(&site, alias->written, alias->type, 0);
}

void contracts_check(Checker *checker, const Module *module) {
    const ModuleScope *scope = module->scope;
    for (uint32_t i = 0; i < scope->aliases.len; i++) {
        const Alias *alias = scope->aliases.items[i];
        if (alias && alias->is_refined && !alias->type->has_error)
            check_alias(checker, module, alias, scope->ast->types.items[i]->name.symbol);
    }
    VEC_EACH (data, module->data)
        VEC_EACH (constructor, (*data)->constructors)
            contract_of_constructor(checker->program, constructor);
    VEC_EACH (definition, module->definitions)
        contract_of(checker->program, *definition);
    VEC_EACH (proof, module->proofs)
        contract_of(checker->program, *proof);
    module_rewrites(checker->program, module);
}
