// The places that hold one integer, or a sequence of one length, for as long as their slot exists.
//
// A slot is no value, so nothing else tells that two reads of `ring.items` have the same length. They do if
// the function never assigns or lends that field, or anything around it. Writing an element changes no
// length.
#pragma once

#include "analysis/definitions.h"
#include "base/map.h"

typedef struct Place Place;

// A slot, or a field within one.
struct Place {
    uint32_t number; // Counted on from the function's variables, so that the two kinds can share tables.
    const Type *type;
    VarId slot;
    VarId first_value; // NO_VAR where it is not known.
    const Place *outer;
    bool changes;
};

typedef struct {
    Vec(Place *) all;
    Place **of_var; // The place that a slot is, or that a value was read from; otherwise null.
    Map fields;
} Places;

Places places_find(Arena *arena, CoreProgram *program, const Function *function,
                   const Definitions *definitions);

// The place that the first `steps` of the operand lead to. Null unless they are all fields.
const Place *places_at(const Places *places, const Operand *operand, uint32_t steps);

bool place_is_steady(const Place *place); // False of null.
