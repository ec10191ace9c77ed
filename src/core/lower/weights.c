#include "core/lower/weights.h"

#include "core/weight.h"

static Weight written(uint64_t value) {
    return (Weight){WEIGHT_WRITTEN, value};
}

static void report_incomplete(Diags *diags, Span weighted, Span bare) {
    Diag *diag = diag_warning(diags, "incomplete-branch-weights", weighted,
                              "only some alternatives of this decision have weights, so all are ignored");
    diag_label(diag, bare, "this one has none");
    diag_help(diag, "a weight means something only beside the others: give one to every alternative");
}

WeightPair weigh_if(Diags *diags, const Expr *expr) {
    AstWeight yes = expr->as.branch.then_weight, no = expr->as.branch.else_weight;
    if (yes.present != no.present)
        report_incomplete(diags, yes.present ? yes.span : no.span,
                          (yes.present ? expr->as.branch.otherwise : expr->as.branch.then)->span);
    if (!yes.present || !no.present) return (WeightPair){};
    return (WeightPair){written(yes.value), written(no.value)};
}

WeightPair weigh_guard(Diags *diags, const Clause *clause, uint32_t index) {
    const Guarded *guarded = &clause->bodies.items[index];
    const Guarded *otherwise =
        index + 1 < clause->bodies.len && !guarded[1].condition ? &guarded[1] : nullptr;
    AstWeight yes = guarded->weight, no = otherwise ? otherwise->weight : (AstWeight){};
    if (no.present && !yes.present) report_incomplete(diags, no.span, guarded->condition->span);
    if (!yes.present) return (WeightPair){};
    return (WeightPair){written(yes.value), written(no.present ? no.value : 1)};
}

// The clauses that have been counted so far.
typedef struct {
    const Match *match;
    Map counted;
    Weight total;
} Sum;

static void add_reachable(Sum *sum, const Decision *decision) {
    for (; decision && decision->kind == DECISION_LEAF; decision = decision->otherwise) {
        if (map_get(&sum->counted, decision->clause)) continue;
        Weight weight = written(sum->match->clauses.items[decision->clause].weight.value);
        sum->total = sum->counted.len ? weight_sum(sum->total, weight) : weight;
        map_put(sum->match->arena, &sum->counted, decision->clause, decision);
    }
    if (!decision) return;
    VEC_EACH (branch, decision->branches)
        add_reachable(sum, branch->next);
}

static Weight reachable_weight(const Match *match, const Decision *decision) {
    Sum sum = {.match = match, .total = written(0)};
    add_reachable(&sum, decision);
    return sum.total;
}

static void weigh_branches(const Match *match, Decision *decision) {
    while (decision && decision->kind == DECISION_LEAF)
        decision = decision->otherwise;
    if (!decision) return;
    VEC_EACH (branch, decision->branches) {
        branch->weight = reachable_weight(match, branch->next);
        weigh_branches(match, branch->next);
    }
}

static void report_incoherent(Diags *diags, AstWeight weight, uint32_t paths) {
    Diag *diag = diag_remark(diags, "incoherent-weights", weight.span,
                             "this weight is counted on each of the %u paths to its alternative", paths);
    diag_note(diag,
              "each test keeps a usable ratio, but the alternative weighs more in all than was written");
    diag_help(diag, "for exact ratios, write an alternative for each combination of constructors");
}

bool weigh_decisions(const Match *match, const DecisionTree *tree) {
    const Clause *weighted = nullptr, *bare = nullptr;
    for (uint32_t i = match->clauses.len; i-- > 0;) {
        const Clause *clause = &match->clauses.items[i];
        if (tree->leaves[i] > 0) *(clause->weight.present ? &weighted : &bare) = clause;
    }
    if (weighted && bare) report_incomplete(match->warnings, weighted->weight.span, bare->span);
    if (!weighted || bare) return false;

    weigh_branches(match, tree->root);
    for (uint32_t i = 0; i < match->clauses.len; i++) {
        AstWeight weight = match->clauses.items[i].weight;
        if (tree->leaves[i] > 1 && weight.value > 0)
            report_incoherent(match->warnings, weight, tree->leaves[i]);
    }
    return true;
}

WeightPair weigh_leaf(const Match *match, const Decision *leaf) {
    return (WeightPair){written(match->clauses.items[leaf->clause].weight.value),
                        reachable_weight(match, leaf->otherwise)};
}

void weigh_test(Decision *decision, WeightPair odds) {
    VEC_EACH (branch, decision->branches) {
        DecisionKind next = branch->next->kind;
        branch->weight = next == DECISION_LEAF   ? odds.yes
                         : next == DECISION_FAIL ? odds.no
                                                 : weight_sum(odds.yes, odds.no);
        weigh_test(branch->next, odds);
    }
}
