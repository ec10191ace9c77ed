#include "prove/paradox.h"

#include "core/build.h"

typedef Vec(const Type *) Reached;

static const Type *generic_of(Types *types, const DataDecl *data) {
    return type_data(types, data, type_params(types, data->params.len));
}

// Declarations are visited once each, with their own parameters, so types that keep growing do no harm.
static void reach_types(Callables *all, const Type *type, Map *seen, Reached *found) {
    if (map_get(seen, type->id)) return;
    map_put(all->arena, seen, type->id, type);
    VEC_PUSH(all->arena, found, type);
    VEC_EACH (arg, type->args)
        reach_types(all, *arg, seen, found);
    if (type->kind != TYPE_DATA) return;
    Types *types = all->program->types;
    const Type *generic = generic_of(types, type->data);
    VEC_EACH (constructor, type->data->constructors)
        for (uint32_t i = 0; i < constructor->fields.len; i++)
            reach_types(all, type_field(types, generic, constructor->tag, i), seen, found);
}

static Reached types_within(Callables *all, const Type *type) {
    Reached found = {};
    reach_types(all, type, &(Map){}, &found);
    return found;
}

static bool names_data(Callables *all, const Type *type, const DataDecl *data) {
    Reached types = types_within(all, type);
    VEC_EACH (it, types)
        if ((*it)->kind == TYPE_DATA && (*it)->data == data) return true;
    return false;
}

// Knots: in `data Knot = Knot (Box Knot)`, what Box says of all values of its parameter is said of itself.

typedef struct {
    Callables *all;
    Map *tied;
    bool ties_any; // A parameter stands where Box does.
} Knots;

static void tie(Knots *knots, const DataDecl *data) {
    Reached parts = types_within(knots->all, generic_of(knots->all->program->types, data));
    VEC_EACH (part, parts) {
        knots->ties_any |= (*part)->kind == TYPE_APPLY;
        if ((*part)->kind == TYPE_DATA) map_put(knots->all->arena, knots->tied, map_key((*part)->data), data);
    }
}

static void find_knots(Knots *knots, const DataDecl *holder, const Type *type) {
    VEC_EACH (arg, type->args) {
        if (!names_data(knots->all, *arg, holder)) continue;
        knots->ties_any |= type->kind == TYPE_APPLY;
        if (type->kind == TYPE_DATA) tie(knots, type->data);
        find_knots(knots, holder, *arg);
    }
}

static void note_tied_predicates(Callables *all, const DataDecl *data) {
    VEC_EACH (constructor, data->constructors) {
        const Contract *contract = contract_of_constructor(all->program->source, constructor);
        for (uint32_t i = 0; contract && !contract->broken && i < contract->conditions.len; i++)
            map_put(all->arena, all->tied, map_key(contract->conditions.items[i].function.definition), data);
    }
}

// Whether it refines a field of a type that some declaration of the program may give itself as an argument.
static bool is_tied(Callables *all, const Callable *predicate) {
    if (!all->tied) {
        Types *types = all->program->types;
        Knots knots = {all, &(Map){}};
        VEC_EACH (module, all->program->source->modules)
            VEC_EACH (data, (*module)->data)
                VEC_EACH (constructor, (*data)->constructors)
                    for (uint32_t i = 0; !(*data)->broken && i < constructor->fields.len; i++)
                        find_knots(&knots, *data,
                                   type_field(types, generic_of(types, *data), constructor->tag, i));
        all->tied = ARENA_NEW(all->arena, Map);
        VEC_EACH (module, all->program->source->modules)
            VEC_EACH (data, (*module)->data)
                if ((*data)->is_refined && (knots.ties_any || map_get(knots.tied, map_key(*data))))
                    note_tied_predicates(all, *data);
    }
    return map_get(all->tied, map_key(predicate->function->definition));
}

// Predicates

typedef struct {
    Callables *all;
    const Callable *start, *current;
    CallableList found;
    Map seen;
    bool comes_back, has_quantifier;
} Search;

static void meet(Search *search, Callable *callable) {
    search->comes_back |= callable->function == search->start->function || callable->is_runaway;
    if (map_get(&search->seen, map_key(callable))) return;
    map_put(search->all->arena, &search->seen, map_key(callable), callable);
    VEC_PUSH(search->all->arena, &search->found, callable);
}

// What is promised of a result decides nothing.
static void meet_premises(Search *search, const Contract *contract, TypeList types) {
    for (uint32_t i = 0; contract && !contract->broken && i < contract->conditions.len; i++)
        if (contract->conditions.items[i].position < contract->params)
            meet(search, callable_of_reference(search->all, contract->conditions.items[i].function, types));
}

static void meet_constructor(void *user, const Type *type, uint32_t tag) {
    Search *search = user;
    const CoreProgram *program = search->all->program;
    type = type_substitute(program->types, type, search->current->types);
    meet_premises(search, contract_of_constructor(program->source, &type->data->constructors.items[tag]),
                  type->args);
}

// The refinements of a type decide which values it has.
static void meet_domain(Search *search, const Type *domain) {
    const CoreProgram *program = search->all->program;
    Reached types = types_within(search->all, domain);
    VEC_EACH (it, types) {
        if ((*it)->kind != TYPE_DATA || !(*it)->data->is_refined) continue;
        VEC_EACH (constructor, (*it)->data->constructors)
            meet_premises(search, contract_of_constructor(program->source, constructor), (*it)->args);
    }
}

static void search_from(Search *search, Callable *callable) {
    const Function *function = callable->function;
    search->current = callable;
    callable_group(search->all, callable);
    VEC_EACH (callee, callable->calls)
        meet(search, *callee);
    meet_premises(search, callable->contract, callable->types);
    ProverForm form = function->is_lifted ? FORM_NONE : function->definition->form;
    if (form == FORM_FORALL || form == FORM_EXISTS) {
        search->has_quantifier = true;
        const Type *domain = callable->types.items[0];
        meet_domain(search, domain);
        // Generic code cannot see the circle that a type argument closes. A range holds only numbers.
        search->comes_back |=
            domain->has_param && function->params.len == 1 && is_tied(search->all, search->start);
    }
    // To read a value is to learn of one that was made before.
    for (uint32_t b = 0; callable->outline && !callable->is_runaway && b < function->blocks.len; b++)
        VEC_EACH (instr, core_block(function, b)->instrs)
            if (instr->op != OP_FIELD && instr->op != OP_READ && instr->op != OP_CUT)
                instr_visit_refined(search->all->program, function, instr, meet_constructor, search);
}

bool predicate_is_circular(Callables *all, Callable *predicate) {
    if (!predicate->is_circular) {
        Search search = {all, predicate};
        search_from(&search, predicate);
        for (uint32_t i = 0; i < search.found.len; i++)
            search_from(&search, search.found.items[i]);
        predicate->is_circular = search.comes_back && search.has_quantifier ? FINDING_YES : FINDING_NO;
    }
    return predicate->is_circular == FINDING_YES;
}

// Types

static bool may_hold_function(Callables *all, const Type *type) {
    for (uint32_t i = 0; i < type->args.len && i < type->data->arities.len; i++)
        if (type->data->arities.items[i] > 0 && type->args.items[i]->has_param) return true;
    return type_holds_function(callables_traits(all), type);
}

static bool may_name(Callables *all, const Type *type, const DataDecl *data) {
    return type->has_param || names_data(all, type, data);
}

// A parameter of another declaration may stand for anything that the field names, and the `f` of `f a` for a
// function that takes an `a`.
bool field_applies_itself(Callables *all, const Type *type, uint32_t tag, uint32_t field) {
    Types *types = all->program->types;
    if (!may_hold_function(all, type)) return false;
    const Type *declared = type_field(types, generic_of(types, type->data), tag, field);
    if (!names_data(all, declared, type->data)) return false;
    Reached parts = types_within(all, declared);
    VEC_EACH (it, parts) {
        if ((*it)->kind == TYPE_FUNCTION && may_name(all, function_param(*it), type->data)) return true;
        for (uint32_t i = 1; (*it)->kind == TYPE_APPLY && i < (*it)->args.len; i++)
            if (may_name(all, (*it)->args.items[i], type->data)) return true;
    }
    return false;
}
