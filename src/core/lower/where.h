// `where` values on demand, without thunks.
//
// A value waits for the first guard or body that names it, if it is pure, is not move-only and reads no `var`
// or `inout`. One that a guard needs serves all that follows. One that only bodies need is lowered in each of
// them, and since at most one body runs, it is still computed once.
#pragma once

#include "core/lower/body.h"

typedef struct Where Where;

typedef enum {
    DEMAND_ONWARD, // All that is lowered later comes after this point.
    DEMAND_BRANCH, // The rest of the clause does not.
} Demand;

// Lowers the statements that cannot wait. Null if none is left.
Where *where_begin(Body *body, const Clause *clause);

// Lowers what `expr` names and is still waiting. `where` may be null.
void where_supply(Where *where, const Expr *expr, Demand demand);
