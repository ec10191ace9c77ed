#include "prove/paradox.h"

#include "core/build.h"

typedef Vec(const Type *) Reached;

// Declarations are visited once each, with their own parameters, so types that keep growing do no harm.
static void reach_types(Callables *all, const Type *type, Map *seen, Reached *found) {
    if (map_get(seen, type->id)) return;
    map_put(all->arena, seen, type->id, type);
    VEC_PUSH(all->arena, found, type);
    VEC_EACH (arg, type->args)
        reach_types(all, *arg, seen, found);
    if (type->kind != TYPE_DATA) return;
    Types *types = all->program->types;
    const Type *generic = type_data(types, type->data, type_params(types, type->data->params.len));
    VEC_EACH (constructor, type->data->constructors)
        for (uint32_t i = 0; i < constructor->fields.len; i++)
            reach_types(all, type_field(types, generic, constructor->tag, i), seen, found);
}

static Reached types_within(Callables *all, const Type *type) {
    Reached found = {};
    reach_types(all, type, &(Map){}, &found);
    return found;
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
        meet_domain(search, callable->types.items[0]);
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

static bool names_data(Callables *all, const Type *type, const Type *data) {
    Reached types = types_within(all, type);
    VEC_EACH (it, types)
        if ((*it)->kind == TYPE_DATA && (*it)->data == data->data) return true;
    return false;
}

// A parameter of another declaration may stand for anything that the field names.
bool field_applies_itself(Callables *all, const Type *type, uint32_t tag, uint32_t field) {
    Types *types = all->program->types;
    if (!type_holds_function(callables_traits(all), type)) return false;
    const Type *generic = type_data(types, type->data, type_params(types, type->data->params.len));
    const Type *declared = type_field(types, generic, tag, field);
    if (!names_data(all, declared, type)) return false;
    Reached parts = types_within(all, declared);
    VEC_EACH (it, parts)
        if ((*it)->kind == TYPE_FUNCTION
            && (function_param(*it)->has_param || names_data(all, function_param(*it), type)))
            return true;
    return false;
}
