// Vector code in Core.
//
// A capability, `Lanes t a` and `Mask t a` name a target in `t`. A detection lowers to a switch on
// PRIM_VECTOR_LEVEL, with a call of its outlined arm for each target, and no such type leaves the arm. So a
// function that has a variable of one runs only where its target is available, and may use its instructions.
//
// Reports: escaping-capability.
#pragma once

#include "core/core.h"

static inline bool primitive_is_vector(Primitive primitive) {
    return primitive >= PRIM_LANES_AT && primitive <= PRIM_VECTOR_LEVEL;
}

static inline bool primitive_stores_lanes(Primitive primitive) {
    return primitive == PRIM_LANES_STORE || primitive == PRIM_LANES_STORE_FIRST;
}

// Whether it makes a vector from the lanes of others, but not by one scalar primitive.
static inline bool primitive_mixes_lanes(Primitive primitive) {
    return primitive >= PRIM_LANES_WIDEN_LOW && primitive <= PRIM_LANES_SATURATING_SUB;
}

// Whether it is a row of lanewise.def, and then the scalar primitive that it applies.
bool primitive_is_lanewise(Primitive primitive, Primitive *scalar);

// The highest target that its variables name, or else the program's own. It must not be inlined into a
// function whose target is lower.
const Target *function_target(const CoreProgram *program, const Function *function);

// Whether some function holds a detection.
bool program_dispatches(const CoreProgram *program);
