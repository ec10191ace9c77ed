// The places that hold one integer, or a sequence of one length, for as long as their slot exists.
//
// A slot is no value, so nothing else tells that two reads of `ring.items` have the same length. They do if
// the function never assigns or lends that field, or anything around it. Writing an element changes no
// length.
#pragma once

#include "analysis/definitions.h"
#include "analysis/place.h"

// A slot, or a field within one.
typedef struct {
    Path *path;
    VarId first_value; // NO_VAR where it is not known.
    bool changes;
} SteadyPlace;

typedef struct {
    Paths *paths;
    Vec(SteadyPlace) all; // By Path.id.
    Path **of_var;        // The place that a slot is, or that a value was read from; otherwise null.
} SteadyPlaces;

SteadyPlaces steady_find(Arena *arena, const CoreProgram *program, const Function *function,
                         const Definitions *definitions);

// The place that the first `steps` of one of the function's operands lead to. Null unless they are all
// fields.
Path *steady_path(const SteadyPlaces *places, const Operand *operand, uint32_t steps);

bool path_is_steady(const SteadyPlaces *places, const Path *path); // False of null.
