// Likeness: types whose values are retained, released and freed by the same code, and so share their helpers.
#pragma once

#include "llvm/generator.h"

// A boxed type of which no node is built has only immortal values.
bool needs_counting(Generator *gen, const Layout *layout);

// The first layout like this one that the unit met. Their values have the same parts.
const Layout *likeness_of(Generator *gen, const Layout *layout);
