// `checked-params`: on every path, a parameter is first used in a condition, an `assert`, a `decide` or a
// match that can fail. The body is walked once for each parameter, in the order of evaluation.
#include "safety/judge.h"
#include "types/contract.h"
#include "types/visit.h"

typedef struct {
    const Judge *judge;
    Map names;     // The locals that stand for the parameter or its parts.
    Map functions; // From a local function to its lambda, unless it is being walked.
    bool is_checked, is_checking;
    const Expr *unchecked_use;
} Walk;

// Whether the parameter has been checked, by the outcome of a condition.
typedef struct {
    bool if_true, if_false;
} Outcomes;

static void walk_expr(void *user, const Expr *expr);
static void walk_clauses(Walk *walk, ClauseList clauses);

static void walk_check(Walk *walk, const Expr *expr) {
    bool was_checking = walk->is_checking;
    walk->is_checking = true;
    walk_expr(walk, expr);
    walk->is_checking = was_checking;
}

static Outcomes walk_condition(Walk *walk, const Expr *condition) {
    if (condition->kind != EXPR_AND && condition->kind != EXPR_OR) {
        walk_check(walk, condition);
        return (Outcomes){walk->is_checked, walk->is_checked};
    }
    bool is_and = condition->kind == EXPR_AND;
    Outcomes left = walk_condition(walk, condition->as.logic.left);
    walk->is_checked = is_and ? left.if_true : left.if_false;
    Outcomes right = walk_condition(walk, condition->as.logic.right);
    return is_and ? (Outcomes){right.if_true, left.if_false && right.if_false}
                  : (Outcomes){left.if_true && right.if_true, right.if_false};
}

// Returns whether the parameter has been checked afterwards.
static bool walk_from(Walk *walk, bool is_checked, const Expr *expr) {
    walk->is_checked = is_checked;
    walk_expr(walk, expr);
    return walk->is_checked;
}

// A function may run later or never, so what it checks counts only within it.
static void walk_function(Walk *walk, const Lambda *lambda) {
    bool was_checked = walk->is_checked;
    walk_clauses(walk, lambda->clauses);
    walk->is_checked = was_checked;
}

static void walk_local(Walk *walk, const Expr *expr) {
    uint64_t key = map_key(expr->as.local.local);
    const Lambda *function = map_get(&walk->functions, key);
    if (function && !walk->is_checked) {
        // One that is walked outside a check has been judged for good.
        map_put(walk->judge->arena, &walk->functions, key, nullptr);
        walk_function(walk, function);
        if (walk->is_checking) map_put(walk->judge->arena, &walk->functions, key, function);
    }
    if (!map_get(&walk->names, key)) return;
    if (!walk->is_checked && !walk->is_checking && !walk->unchecked_use) walk->unchecked_use = expr;
    walk->is_checked = true;
}

static void add_names(Walk *walk, const Pattern *pattern);

// A length cannot be wrong, so to name it is no use; to test it afterwards is to check the value.
static bool names_length(const Walk *walk, const Stmt *statement) {
    const Expr *call =
        statement->kind == STMT_LET && statement->pattern->kind == PATTERN_BIND ? statement->value : nullptr;
    if (!call || call->kind != EXPR_CALL || call->as.call.callee->kind != EXPR_GLOBAL) return false;
    const Definition *callee = call->as.call.callee->as.global.definition;
    const Expr *subject = call->as.call.args.items[0];
    if (callee->kind != DEFINITION_PRIMITIVE || subject->kind != EXPR_LOCAL
        || !map_get(&walk->names, map_key(subject->as.local.local)))
        return false;
    return symbol_is(callee->symbol, primitive_info(PRIM_SLICE_LENGTH)->name)
           || symbol_is(callee->symbol, primitive_info(PRIM_ARRAY_LENGTH)->name)
           || symbol_is(callee->symbol, primitive_info(PRIM_FIXED_LENGTH)->name);
}

static void walk_statements(Walk *walk, StmtList statements) {
    VEC_EACH (statement, statements) {
        if (names_length(walk, statement)) {
            add_names(walk, statement->pattern);
        } else if (statement->otherwise) {
            walk_check(walk, statement->value);
            bool is_checked = walk->is_checked;
            walk_expr(walk, statement->otherwise);
            walk->is_checked = is_checked;
        } else if (statement->value) {
            walk_expr(walk, statement->value);
        }
        VEC_EACH (function, statement->functions)
            map_put(walk->judge->arena, &walk->functions, map_key(function->local), function->lambda);
    }
}

static void walk_clauses(Walk *walk, ClauseList clauses) {
    bool before = walk->is_checked, after = true;
    VEC_EACH (clause, clauses) {
        walk->is_checked = before;
        walk_statements(walk, clause->where);
        VEC_EACH (guarded, clause->bodies) {
            Outcomes outcomes =
                guarded->condition ? walk_condition(walk, guarded->condition) : (Outcomes){walk->is_checked};
            after &= walk_from(walk, outcomes.if_true, guarded->body);
            walk->is_checked = outcomes.if_false;
        }
    }
    walk->is_checked = after;
}

static bool is_refutable(const Pattern *pattern) {
    if (pattern->kind == PATTERN_LITERAL || pattern->kind == PATTERN_RANGE) return true;
    if (pattern->kind == PATTERN_CONSTRUCTOR && pattern->type->data->constructors.len > 1) return true;
    VEC_EACH (child, pattern->children)
        if (is_refutable(*child)) return true;
    return false;
}

static bool is_tested(ClauseList clauses, uint32_t column) {
    VEC_EACH (clause, clauses)
        if (is_refutable(clause->patterns.items[column])) return true;
    return false;
}

static void walk_match(Walk *walk, const Expr *expr) {
    ClauseList clauses = expr->as.match.clauses;
    bool has_guard = clauses.len > 0 && clauses.items[0].bodies.items[0].condition;
    if (has_guard || is_tested(clauses, 0))
        walk_check(walk, expr->as.match.scrutinee);
    else
        walk_expr(walk, expr->as.match.scrutinee);
    walk_clauses(walk, clauses);
}

static void walk_loop(Walk *walk, const Expr *expr) {
    Outcomes outcomes;
    if (expr->kind == EXPR_WHILE) {
        outcomes = walk_condition(walk, expr->as.loop.subject);
    } else {
        walk_expr(walk, expr->as.loop.subject);
        if (expr->as.loop.end) walk_expr(walk, expr->as.loop.end);
        outcomes = (Outcomes){walk->is_checked, walk->is_checked};
    }
    walk_from(walk, outcomes.if_true, expr->as.loop.body);
    walk->is_checked = outcomes.if_false;
}

static void walk_call(Walk *walk, const Expr *expr) {
    const Expr *condition = checked_condition(walk->judge->source, expr);
    if (!condition) {
        expr_visit_children(expr, (Visitor){walk_expr, walk});
        return;
    }
    Outcomes outcomes = walk_condition(walk, condition);
    bool traps_if_false = expr->as.call.callee->as.global.definition == walk->judge->source->items.assertion;
    walk->is_checked = outcomes.if_true && (traps_if_false || outcomes.if_false);
}

static void walk_expr(void *user, const Expr *expr) {
    Walk *walk = user;
    if (walk->is_checked) return;
    switch (expr->kind) {
    case EXPR_LOCAL:
        walk_local(walk, expr);
        break;
    case EXPR_CALL:
        walk_call(walk, expr);
        break;
    case EXPR_LAMBDA:
        walk_function(walk, expr->as.lambda);
        break;
    case EXPR_MATCH:
        walk_match(walk, expr);
        break;
    case EXPR_TRY:
        walk_check(walk, expr->as.operand);
        break;
    case EXPR_WHILE:
    case EXPR_FOR:
    case EXPR_FOR_RANGE:
        walk_loop(walk, expr);
        break;
    case EXPR_IF: {
        Outcomes outcomes = walk_condition(walk, expr->as.branch.condition);
        bool after_then = walk_from(walk, outcomes.if_true, expr->as.branch.then);
        walk->is_checked = walk_from(walk, outcomes.if_false, expr->as.branch.otherwise) && after_then;
        break;
    }
    case EXPR_AND:
    case EXPR_OR: {
        Outcomes outcomes = walk_condition(walk, expr);
        walk->is_checked = outcomes.if_true && outcomes.if_false;
        break;
    }
    case EXPR_BLOCK:
        walk_statements(walk, expr->as.block.statements);
        walk_expr(walk, expr->as.block.result);
        break;
    case EXPR_RETURN:
    case EXPR_NEVER:
    case EXPR_BREAK:
    case EXPR_CONTINUE:
        expr_visit_children(expr, (Visitor){walk_expr, walk});
        walk->is_checked = true; // No path goes on from here.
        break;
    default:
        expr_visit_children(expr, (Visitor){walk_expr, walk});
    }
}

static void add_names(Walk *walk, const Pattern *pattern) {
    if (pattern->local) map_put(walk->judge->arena, &walk->names, map_key(pattern->local), pattern);
    VEC_EACH (child, pattern->children)
        add_names(walk, *child);
}

static bool is_refined(const Judge *judge, uint32_t index) {
    const Contract *contract = contract_of(judge->source, judge->fact.definition);
    if (!contract) return false;
    VEC_EACH (condition, contract->conditions)
        if (condition->position == index && !condition->is_index) return true;
    return false;
}

bool judge_checked_params(Judge *judge) {
    ClauseList clauses = judge->body->clauses;
    bool holds = true;
    for (uint32_t i = 0; i < judge->body->params.len; i++) {
        Walk walk = {judge, .is_checked = is_tested(clauses, i) || is_refined(judge, i)};
        VEC_EACH (clause, clauses)
            add_names(&walk, clause->patterns.items[i]);
        walk_clauses(&walk, clauses);
        if (!walk.unchecked_use) continue;
        const Local *local = walk.unchecked_use->as.local.local;
        Diag *diag =
            judge_fail(judge, walk.unchecked_use->span, "%s is used before it is checked",
                       local->name ? arena_format(judge->arena, "`%s`", local->name->text) : "a parameter");
        diag_help(diag, "use it first in an `assert`, a condition or a match that can fail");
        holds = false;
    }
    return holds;
}
