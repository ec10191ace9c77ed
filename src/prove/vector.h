// The models of the vector primitives. A vector or a mask is a sequence, whose length is known only to suit
// some target; so what is proved of generic code holds for every size of vector, scalable ones included.
//
// A reduction is an unknown function here. Its model is the refinement on its import, in std/Simd.cinch.
#pragma once

#include "prove/term.h"

// It rises whenever one of these models is added or changes its meaning.
enum { VECTOR_MODELS_VERSION = 2 };

// The number of lanes of a `Lanes t a` or a `Mask t a`.
Term vector_width(Terms *terms, const Type *type);

// What holds of a SYMBOL_WIDTH.
Term vector_width_facts(Terms *terms, Term width);

// One lane of a TERM_EACH; or an element of the slice that a store leaves, which is one too.
Term vector_lane(Terms *terms, Term vector, Term index);

// One lane of a TERM_EACH for which primitive_mixes_lanes holds. In vector_mix.c.
Term vector_mixed_lane(Terms *terms, Term vector, Term index);

// False if it has no model here. The value of a store is the slice that it leaves.
bool vector_primitive(Terms *terms, Primitive primitive, const Type *result, TermList args, Term *value,
                      Term *traps);
