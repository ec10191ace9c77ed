// Excerpts: a small formula that follows from a large one.
//
// What is known at a place grows with the function before it, but most obligations rest only on the first
// facts and the latest. If the excerpt cannot hold, the formula cannot; if it can, that says nothing.
#pragma once

#include "prove/term.h"

// Null if the formula is small enough to be put to the solver as it is.
Term excerpt_of(Terms *terms, Term formula);
