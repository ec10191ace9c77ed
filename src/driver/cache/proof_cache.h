// The solver's answers, kept between runs.
//
// Each is an entry of the store, named for a digest of the solver, the budget and the query.
#pragma once

#include "prove/prove.h"

// Nothing is read or made until the first query.
ProofCache proof_cache_open(Arena *arena);
