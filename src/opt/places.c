#include "opt/places.h"

#include "analysis/place.h"
#include "core/build.h"

typedef struct {
    Arena *arena;
    CoreProgram *program;
    const Function *function;
    Places places;
    const Instr **definitions;
} Finder;

static Place *add_place(Finder *finder, Place place) {
    place.number = finder->function->vars.len + finder->places.all.len;
    VEC_PUSH(finder->arena, &finder->places.all, arena_copy(finder->arena, &place, sizeof place));
    return VEC_LAST(finder->places.all);
}

static void add_slot(Finder *finder, VarId slot, VarId first_value) {
    Place place = {.type = core_var_type(finder->function, slot),
                   .slot = slot,
                   .first_value = first_value,
                   .changes = core_var(finder->function, slot)->aliasing == ALIASING_VOLATILE};
    finder->places.of_var[slot] = add_place(finder, place);
}

// A field of a type with several constructors exists only at times, so such a type is one place.
static Place *field_of(Finder *finder, const Place *outer, uint32_t field) {
    if (!outer || outer->type->data->constructors.len != 1) return nullptr;
    uint64_t key = map_key_pair(outer->number, field);
    Place *place = map_get(&finder->places.fields, key);
    if (place) return place;
    const Instr *first = finder->definitions[outer->first_value];
    place = add_place(
        finder, (Place){
                    .type = type_field(finder->program->types, outer->type, 0, field),
                    .slot = outer->slot,
                    .first_value = first && first->op == OP_CONSTRUCT ? first->args.items[field].var : NO_VAR,
                    .outer = outer,
                });
    map_put(finder->arena, &finder->places.fields, key, place);
    return place;
}

// Null where the operand leads into an element, or into a constructor that is one of several.
static Place *follow(Finder *finder, const Operand *operand) {
    Place *place = finder->places.of_var[operand->var];
    VEC_EACH (step, operand->steps)
        place = step->kind == STEP_FIELD ? field_of(finder, place, step->field) : nullptr;
    return place;
}

static void visit_instr(Finder *finder, const Instr *instr) {
    Place **result = &finder->places.of_var[instr->result];
    if (instr->op == OP_SLOT) add_slot(finder, instr->result, instr->args.items[0].var);
    if (instr->op == OP_FIELD)
        *result = field_of(finder, finder->places.of_var[instr->args.items[0].var], instr->field);
    for (uint32_t i = 0; i < instr->args.len; i++) {
        const Operand *arg = &instr->args.items[i];
        Place *place = core_var(finder->function, arg->var)->is_slot ? follow(finder, arg) : nullptr;
        if (instr->op == OP_READ) *result = place;
        if (place && changes_place(finder->function, instr, i)) place->changes = true;
    }
}

Places places_find(Arena *arena, CoreProgram *program, const Function *function,
                   const Definitions *definitions) {
    Finder finder = {arena, program, function,
                     .places.of_var = ARENA_ARRAY(arena, Place *, function->vars.len),
                     .definitions = definitions->instr};
    VEC_EACH (param, function->params)
        if (core_var(function, *param)->is_slot) add_slot(&finder, *param, NO_VAR);
    VEC_EACH (block, function->blocks)
        VEC_EACH (instr, (*block)->instrs)
            visit_instr(&finder, instr);
    return finder.places;
}

const Place *places_at(const Places *places, const Operand *operand, uint32_t steps) {
    const Place *place = places->of_var[operand->var];
    for (uint32_t i = 0; place && i < steps; i++) {
        const Step *step = &operand->steps.items[i];
        place = step->kind == STEP_FIELD ? map_get(&places->fields, map_key_pair(place->number, step->field))
                                         : nullptr;
    }
    return place;
}

bool place_is_steady(const Place *place) {
    return place && !place->changes && (!place->outer || place_is_steady(place->outer));
}
