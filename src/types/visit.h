// Walking the typed tree.
#pragma once

#include "types/tree.h"

typedef struct {
    void (*visit)(void *user, const Expr *expr);
    void *user;
} Visitor;

// Visits the outermost expressions within, in source order, those of lambdas and local functions too.
void expr_visit_children(const Expr *expr, Visitor visitor);
void clauses_visit(ClauseList clauses, Visitor visitor);
