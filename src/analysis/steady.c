#include "analysis/steady.h"

#include "core/build.h"

typedef struct {
    Arena *arena;
    const Function *function;
    const Instr **definitions;
    SteadyPlaces places;
} Finder;

// A field of a type with several constructors exists only at times, so such a type is one place.
static Path *field_of(const SteadyPlaces *places, Path *outer, uint32_t field) {
    return outer && outer->type->data->constructors.len == 1 ? path_field(places->paths, outer, 0, field)
                                                             : nullptr;
}

static Path *step_from(const SteadyPlaces *places, Path *outer, const Step *step) {
    return step->kind == STEP_FIELD ? field_of(places, outer, step->field) : nullptr;
}

Path *steady_path(const SteadyPlaces *places, const Operand *operand, uint32_t steps) {
    Path *path = places->of_var[operand->var];
    for (uint32_t i = 0; i < steps; i++)
        path = step_from(places, path, &operand->steps.items[i]);
    return path;
}

static void add_slot(Finder *finder, VarId slot, VarId first_value) {
    const Var *var = core_var(finder->function, slot);
    Path *path = finder->places.of_var[slot] = path_root(finder->places.paths, slot, var->type);
    VEC_PUSH(finder->arena, &finder->places.all,
             (SteadyPlace){path, first_value, var->aliasing == ALIASING_VOLATILE});
}

// Paths are numbered as they are made, so each is added before the next is made.
static Path *add_field(Finder *finder, Path *path) {
    if (!path || path->id < finder->places.all.len) return path;
    const Instr *first = finder->definitions[finder->places.all.items[path->parent->id].first_value];
    VarId first_value = first && first->op == OP_CONSTRUCT ? first->args.items[path->index].var : NO_VAR;
    VEC_PUSH(finder->arena, &finder->places.all, (SteadyPlace){path, first_value});
    return path;
}

// Null where the operand leads into an element, or into a constructor that is one of several.
static Path *follow(Finder *finder, const Operand *operand) {
    Path *path = finder->places.of_var[operand->var];
    VEC_EACH (step, operand->steps)
        path = add_field(finder, step_from(&finder->places, path, step));
    return path;
}

static void visit_instr(Finder *finder, const Instr *instr) {
    SteadyPlaces *places = &finder->places;
    Path **result = &places->of_var[instr->result];
    if (instr->op == OP_SLOT) add_slot(finder, instr->result, instr->args.items[0].var);
    if (instr->op == OP_FIELD)
        *result = add_field(finder, field_of(places, places->of_var[instr->args.items[0].var], instr->field));
    for (uint32_t i = 0; i < instr->args.len; i++) {
        const Operand *arg = &instr->args.items[i];
        Path *path = core_var(finder->function, arg->var)->is_slot ? follow(finder, arg) : nullptr;
        if (instr->op == OP_READ) *result = path;
        if (path && changes_place(finder->function, instr, i)) places->all.items[path->id].changes = true;
    }
}

SteadyPlaces steady_find(Arena *arena, const CoreProgram *program, const Function *function,
                         const Definitions *definitions) {
    Finder finder = {arena, function, definitions->instr,
                     .places.paths = ARENA_NEW(arena, Paths, arena, program),
                     .places.of_var = ARENA_ARRAY(arena, Path *, function->vars.len)};
    VEC_EACH (param, function->params)
        if (core_var(function, *param)->is_slot) add_slot(&finder, *param, NO_VAR);
    VEC_EACH (block, function->blocks)
        VEC_EACH (instr, (*block)->instrs)
            visit_instr(&finder, instr);
    return finder.places;
}

bool path_is_steady(const SteadyPlaces *places, const Path *path) {
    return path && path->id < places->all.len && !places->all.items[path->id].changes
           && (!path->parent || path_is_steady(places, path->parent));
}
