// The guards of a clause, and the `where` values that they ask for.
#include "core/lower/where.h"
#include "core/weight.h"

static void warn_unreachable_guard(const Body *body, const Guarded *guarded) {
    Span span = guarded->condition ? guarded->condition->span : guarded->body->span;
    Diag *diag =
        diag_warning(body->unit->warnings, "unreachable-alternative", span, "this guard is never tried");
    diag_help(diag, "remove it, or move it above the guard that always holds");
}

static bool binds_names(const Expr *condition) {
    for (; condition->kind == EXPR_AND; condition = condition->as.logic.right)
        if (binds_names(condition->as.logic.left)) return true;
    return condition->kind == EXPR_MATCH && condition->as.match.is_guard;
}

// Goes on where the condition holds. What a pattern matched stays alive until control leaves for `failure`.
static void lower_requirement(Body *body, const Expr *condition, WeightPair weights, Destination *failure) {
    if (!binds_names(condition)) {
        Outcome yes = outcome_new(body, weights.yes), no = outcome_new(body, weights.no);
        lower_condition(body, condition, &yes, &no);
        outcome_resume(body, &no);
        body_finish(body, failure, core_operand(NO_VAR, condition->span));
        outcome_resume(body, &yes);
    } else if (condition->kind == EXPR_AND) {
        WeightPair undecided = {weight_sum(weights.yes, weights.no), weights.no};
        lower_requirement(body, condition->as.logic.left, undecided, failure);
        lower_requirement(body, condition->as.logic.right, weights, failure);
    } else {
        Operand value = lower_value(body, condition->as.match.scrutinee);
        lower_test(body, condition->as.match.clauses.items[0].patterns.items[0], value, failure, weights);
    }
}

// What only this body needs is computed on the way to it alone.
static void lower_chosen(Body *body, Where *where, const Expr *chosen, Destination *destination) {
    uint32_t depth = body->cleanups.len;
    where_supply(where, chosen, DEMAND_BRANCH);
    lower_to(body, chosen, destination);
    body->cleanups.len = depth;
}

static void lower_guarded(Body *body, Where *where, const Guarded *guarded, WeightPair weights,
                          Destination *destination) {
    where_supply(where, guarded->condition, DEMAND_ONWARD);
    if (binds_names(guarded->condition)) {
        Destination failure = destination_new(body, DESTINATION_DISCARD);
        Span outer = body->scope;
        if (guarded->condition->span.source == guarded->body->span.source)
            body->scope = span_join(guarded->condition->span, guarded->body->span);
        lower_requirement(body, guarded->condition, weights, &failure);
        body->scope = outer;
        lower_chosen(body, where, guarded->body, destination);
        body->cleanups.len = failure.depth;
        body_join(body, &failure, nullptr, guarded->condition->span);
        return;
    }
    Outcome yes = outcome_new(body, weights.yes), no = outcome_new(body, weights.no);
    lower_condition(body, guarded->condition, &yes, &no);
    outcome_resume(body, &yes);
    lower_chosen(body, where, guarded->body, destination);
    outcome_resume(body, &no);
}

void lower_guards(Body *body, const Clause *clause, WeightPair fallback, Destination *destination) {
    Where *where = where_begin(body, clause);
    for (uint32_t i = 0; i < clause->bodies.len; i++) {
        const Guarded *guarded = &clause->bodies.items[i];
        if (!guarded->condition) {
            lower_chosen(body, where, guarded->body, destination);
            if (i + 1 < clause->bodies.len) warn_unreachable_guard(body, guarded + 1);
            break;
        }
        WeightPair weights = weigh_guard(body->unit->warnings, clause, i);
        if (weights.yes.origin == WEIGHT_NONE && clause->bodies.len == 1) weights = fallback;
        lower_guarded(body, where, guarded, weights, destination);
    }
}
