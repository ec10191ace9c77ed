// Written weights: from the alternatives that carry them to the tests that choose among those.
//
// Reports: incomplete-branch-weights, incoherent-weights.
#pragma once

#include "core/lower/decision.h"

typedef struct {
    Weight yes, no;
} WeightPair;

WeightPair weigh_if(Diags *diags, const Expr *expr);

// Of the guard `index` of a clause passing and failing, where it carries a weight itself.
WeightPair weigh_guard(Diags *diags, const Clause *clause, uint32_t index);

// Gives each branch the sum of the weights of the clauses that can be reached through it. Returns false, and
// gives none, unless every clause that can be reached has a weight.
bool weigh_decisions(const Match *match, const DecisionTree *tree);

// Of a leaf's guard passing and failing, by the weights of the clauses. Requires weigh_decisions to hold.
WeightPair weigh_leaf(const Match *match, const Decision *leaf);

// Weighs the branches in the tree of one pattern, by the odds that it matches.
void weigh_test(Decision *decision, WeightPair odds);
