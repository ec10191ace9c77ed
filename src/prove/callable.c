#include "prove/callable.h"

#include "analysis/effects.h"
#include "base/components.h"
#include "core/build.h"
#include "core/lower.h"
#include "types/hidden.h"
#include "types/instance.h"

enum { MAX_TYPE_SIZE = 300, MAX_INSTANTIATIONS = 500 };

static bool is_same(const Callable *callable, const Function *function, TypeList types) {
    for (uint32_t i = 0; i < types.len && callable->function == function; i++)
        if (callable->types.items[i] != types.items[i]) return false;
    return callable->function == function;
}

Traits *callables_traits(Callables *all) {
    if (!all->traits) all->traits = traits_create(all->arena, all->program->source);
    return all->traits;
}

const Type *callables_saturate(Callables *all, const Type *type) {
    if (type->kind != TYPE_DATA || type->args.len >= type->data->params.len) return type;
    TypeList args = type->args;
    VEC_UNSHARE(all->arena, &args);
    while (args.len < type->data->params.len) {
        const Type *param = type_param(all->program->types, args.len);
        VEC_PUSH(all->arena, &args, param);
    }
    return type_data(all->program->types, type->data, args);
}

bool callables_need_drop(Callables *all, const Type *type) {
    return type_needs_drop(callables_traits(all), callables_saturate(all, type));
}

static bool owns_droppable(Callables *all, const Callable *callable) {
    const Function *function = callable->function;
    for (VarId var = 1; var < function->vars.len; var++) {
        const Instr *maker = callable->outline->definition[var];
        const Var *declared = core_var(function, var);
        bool is_owned = maker ? maker->op != OP_COPY && maker->op != OP_FIELD && maker->op != OP_INDEX
                                    && maker->op != OP_CUT && maker->op != OP_READ
                              : declared->mode == MODE_SINK;
        if (is_owned
            && callables_need_drop(all,
                                   type_substitute(all->program->types, declared->type, callable->types)))
            return true;
    }
    return false;
}

static Callable *create(Callables *all, Function *function, TypeList types) {
    Callable *callable = ARENA_NEW(all->arena, Callable, function, type_list_copy(all->arena, types));
    callable->is_broken = !lower_body(all->program, function) || function->result->has_error;
    if (!function->is_lifted) callable->contract = contract_of(all->program->source, function->definition);
    callable->is_broken |= callable->contract && callable->contract->broken;
    callable->is_runaway =
        function->kind == FUNCTION_METHOD
        && method_hidden_type(all->program->types, (Reference){function->definition, types});
    callable->takes_witnesses = function_takes_witnesses(function) && types_count_witnesses(types) > 0;
    if (callable->is_broken || function->blocks.len == 0 || function->kind == FUNCTION_NAKED) return callable;
    callable->outline = outline_of(all, function);
    callable->is_runaway = callable->outline->instantiations++ > MAX_INSTANTIATIONS;
    VEC_EACH (type, types)
        callable->is_runaway |= (*type)->nodes > MAX_TYPE_SIZE;
    callable->may_release = !callable->is_runaway && owns_droppable(all, callable);
    return callable;
}

void callables_give(Callables *all, ConstraintList constraints) {
    all->givens = (ConstraintList){};
    all->givens_key = 0;
    VEC_EACH (constraint, constraints) {
        if (!closed_within(constraint->class->closed, CLOSED_SCALAR)) continue;
        VEC_PUSH(all->arena, &all->givens, *constraint);
        all->givens_key = hash_combine(
            all->givens_key, map_key_pair(constraint->class->closed, constraint->args.items[0]->id));
    }
}

// Null unless its body is one block.
static const Block *only_block(Callables *all, const Definition *definition) {
    Function *function = lower_declare(all->program, definition);
    return lower_body(all->program, function) && function->blocks.len == 1 ? core_block(function, 0)
                                                                           : nullptr;
}

static bool same_variables(OperandList left, OperandList right) {
    for (uint32_t i = 0; i < left.len && left.len == right.len; i++)
        if (left.items[i].var != right.items[i].var) return false;
    return left.len == right.len;
}

// Whether they are one, or apply the same primitives in the same way.
static bool do_the_same(Callables *all, const Definition *first, const Definition *second) {
    if (first == second) return true;
    const Block *left = only_block(all, first), *right = only_block(all, second);
    if (!left || !right || left->instrs.len != right->instrs.len) return false;
    for (uint32_t i = 0; i < left->instrs.len; i++) {
        const Instr *one = &left->instrs.items[i], *other = &right->instrs.items[i];
        if (one->op != OP_PRIMITIVE || other->op != OP_PRIMITIVE || one->primitive != other->primitive
            || one->result != other->result || !same_variables(one->args, other->args))
            return false;
    }
    return left->end.kind == right->end.kind && same_variables(left->end.args, right->end.args);
}

// The one function that a method is at every type of a closed signature, as `+` is for numbers.
static Reference resolve_closed(Callables *all, Reference method, Closed closed) {
    Types *types = all->program->types;
    Reference common = {nullptr, method.type_args}, member = method;
    member.type_args = type_list_copy(all->arena, method.type_args);
    const Definition *previous = nullptr;
    VEC_EACH (data, types_builtin(types)->named) {
        if ((*data)->params.len > 0) continue;
        member.type_args.items[0] = type_data(types, *data, (TypeList){});
        if (!closed_admits(types, closed, member.type_args.items[0])) continue;
        Reference own = instance_resolve(types, member);
        if (!own.definition || (previous && !do_the_same(all, previous, own.definition)))
            return (Reference){};
        previous = own.definition;
        if (own.type_args.len == method.type_args.len) common.definition = own.definition;
    }
    return common;
}

static Reference resolve(Callables *all, Reference method) {
    Reference own = instance_resolve(all->program->types, method);
    VEC_EACH (given, all->givens)
        if (!own.definition && method.definition->class->params.len == 1
            && given->args.items[0] == method.type_args.items[0])
            own = resolve_closed(all, method, given->class->closed);
    return own;
}

Callable *callable_of(Callables *all, Function *function, TypeList types) {
    if (function->kind == FUNCTION_METHOD) {
        Reference own = resolve(all, (Reference){function->definition, types});
        if (own.definition) return callable_of_reference(all, own, (TypeList){});
    }
    uint64_t hash = map_key(function), givens_key = 0;
    VEC_EACH (type, types) {
        hash = hash_combine(hash, (*type)->id);
        if ((*type)->has_param) givens_key = all->givens_key;
    }
    Callable *known;
    for (hash += givens_key; (known = map_get(&all->by_hash, hash)); hash++)
        if (is_same(known, function, types) && known->givens_key == givens_key) return known;
    map_put(all->arena, &all->by_hash, hash, known = create(all, function, types));
    known->givens_key = givens_key;
    return known;
}

static TypeList substituted(Callables *all, TypeList types, TypeList outer) {
    types = type_list_copy(all->arena, types);
    VEC_EACH (type, types)
        *type = type_erase_effects(all->program->types, type_substitute(all->program->types, *type, outer));
    return types;
}

Callable *callable_of_reference(Callables *all, Reference reference, TypeList outer_types) {
    return callable_of(all, lower_declare(all->program, reference.definition),
                       substituted(all, reference.type_args, outer_types));
}

Callable *callable_generic(Callables *all, const Definition *definition) {
    return callable_of_reference(
        all, (Reference){definition, type_params(all->program->types, definition->scheme.params.len)},
        (TypeList){});
}

Callable *callable_named(Callables *all, const Callable *caller, const Instr *instr) {
    if (!instr->callee || instr->op == OP_STATIC) return nullptr;
    return callable_of(all, instr->callee, substituted(all, instr->type_args, caller->types));
}

bool callable_is_pure(const Callable *callable, bool is_pure_instance) {
    const Scheme *scheme = &callable->function->definition->scheme;
    const Type *type = scheme->type;
    for (uint32_t i = 0; i < callable->function->params.len && type->kind == TYPE_FUNCTION;
         i++, type = function_result(type))
        if (function_effect(type)->has_io) return is_pure_instance && function_effect(type)->has_open_effect;
    return !scheme->effect->has_io;
}

// Edges

typedef struct {
    Callables *all;
    Callable *from;
    CallableGroup own; // What its own instructions do.
} Survey;

static void mention_contract(Survey *survey, const Contract *contract, TypeList types) {
    for (uint32_t i = 0; contract && !contract->broken && i < contract->conditions.len; i++)
        VEC_PUSH(survey->all->arena, &survey->from->mentions,
                 callable_of_reference(survey->all, contract->conditions.items[i].function, types));
    // That it ends may rest on what its measure calls.
    if (contract && !contract->broken && contract->decreasing.function.definition)
        VEC_PUSH(survey->all->arena, &survey->from->mentions,
                 callable_of_reference(survey->all, contract->decreasing.function, types));
}

static void mention_constructor(void *user, const Type *type, uint32_t tag) {
    Survey *survey = user;
    CoreProgram *program = survey->all->program;
    survey->own.may_trap = true;
    type = type_substitute(program->types, type, survey->from->types);
    mention_contract(survey, contract_of_constructor(program->source, &type->data->constructors.items[tag]),
                     type->args);
}

// A callee that it names has a group of its own.
static bool may_trap(const Function *function, const Instr *instr) {
    bool grows = instr->op == OP_PRIMITIVE && !instr->unchecked;
    return instr->op == OP_APPLY
           || instr_own_effects(function, instr)
                  & (EFFECT_TRAPS | EFFECT_EXITS | (grows ? EFFECT_ALLOCATES : 0));
}

static void survey_instr(Survey *survey, const Instr *instr) {
    Callable *callee = callable_named(survey->all, survey->from, instr);
    if (callee) VEC_PUSH(survey->all->arena, &survey->from->calls, callee);
    instr_visit_refined(survey->all->program, survey->from->function, instr, mention_constructor, survey);
    survey->own.may_trap |=
        may_trap(survey->from->function, instr) || (callee && contract_has_precondition(callee->contract));
}

// Finds its edges, and gives it a group of its own for the time being.
static void survey(Callables *all, Callable *callable) {
    bool is_known = callable->outline && !callable->is_runaway;
    Survey survey = {all,
                     callable,
                     {.is_plain = !callable->is_runaway,
                      .is_deterministic = !callable->is_runaway,
                      .may_trap = !is_known || callable->may_release}};
    if (!callable->is_runaway) mention_contract(&survey, callable->contract, callable->types);
    for (uint32_t b = 0; is_known && b < callable->function->blocks.len; b++) {
        const Block *block = core_block(callable->function, b);
        VEC_EACH (instr, block->instrs)
            survey_instr(&survey, instr);
        survey.own.may_trap |= block->end.kind == END_UNREACHABLE;
    }
    for (uint32_t i = 0; is_known && i < callable->outline->loops.len; i++) {
        survey.own.is_plain = false;
        survey.own.may_trap |= !callable->outline->loops.items[i].is_bounded;
    }
    callable->group = arena_copy(all->arena, &survey.own, sizeof survey.own);
}

static void absorb(CallableGroup *group, const CallableGroup *other) {
    group->is_plain &= other->is_plain;
    group->is_deterministic &= other->is_deterministic;
    group->may_trap |= other->may_trap;
}

static void form_group(Callables *all, CallableList found, Component component) {
    CallableGroup *group = ARENA_NEW(all->arena, CallableGroup, .is_recursive = component.cyclic,
                                     .is_plain = !component.cyclic, .is_deterministic = true);
    VEC_EACH (node, component.nodes) {
        Callable *member = found.items[*node];
        absorb(group, member->group);
        VEC_EACH (callee, member->calls)
            absorb(group, (*callee)->group);
        VEC_PUSH(all->arena, &group->members, member);
    }
    VEC_EACH (member, group->members)
        (*member)->group = group;
}

CallableGroup *callable_group(Callables *all, Callable *callable) {
    if (callable->group) return callable->group;
    CallableList found = {};
    survey(all, callable);
    VEC_PUSH(all->arena, &found, callable);
    for (uint32_t i = 0; i < found.len; i++) {
        found.items[i]->number = i;
        VEC_EACH (callee, found.items[i]->calls) {
            if ((*callee)->group) continue;
            survey(all, *callee);
            VEC_PUSH(all->arena, &found, *callee);
        }
    }
    NodeList *edges = ARENA_ARRAY(all->arena, NodeList, found.len);
    for (uint32_t i = 0; i < found.len; i++)
        VEC_EACH (callee, found.items[i]->calls)
            if ((*callee)->group->members.len == 0) VEC_PUSH(all->arena, &edges[i], (*callee)->number);
    ComponentList components = components_find(all->arena, edges, found.len);
    VEC_EACH (component, components)
        form_group(all, found, *component);
    return callable->group;
}

static void visit(Callables *all, Callable *callable, bool through_contracts, Map *seen,
                  CallableList *order) {
    if (map_get(seen, map_key(callable))) return;
    map_put(all->arena, seen, map_key(callable), callable);
    callable_group(all, callable);
    VEC_EACH (next, callable->calls)
        visit(all, *next, through_contracts, seen, order);
    for (uint32_t i = 0; through_contracts && i < callable->mentions.len; i++)
        visit(all, callable->mentions.items[i], true, seen, order);
    VEC_PUSH(all->arena, order, callable);
}

CallableList callable_closure(Callables *all, Callable *callable, bool through_contracts) {
    CallableList order = {};
    visit(all, callable, through_contracts, &(Map){}, &order);
    return order;
}
