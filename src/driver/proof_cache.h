// The solver's answers, kept between runs.
//
// Each is an empty file, named for the answer and for a digest of the solver, the budget and the query. So
// none can be half written, and runs need no lock.
#pragma once

#include "prove/prove.h"

// Nothing is read or made until the first query.
ProofCache proof_cache_open(Arena *arena);
