// The assertions that count things in a definition's text.
#include "safety/judge.h"
#include "types/instance.h"
#include "types/visit.h"

#include <inttypes.h>

typedef struct {
    const Program *source;
    Arena *arena;
    uint64_t complexity, checks;
    Map constants; // The locals that are bound to constants.
    const Expr *constant_check;
    Vec(const Expr *) unbounded_loops;
    bool has_local_assertions;
} Census;

const Expr *checked_condition(const Program *source, const Expr *expr) {
    const Expr *callee = expr->kind == EXPR_CALL ? expr->as.call.callee : nullptr;
    const Definition *definition =
        callee && callee->kind == EXPR_GLOBAL ? callee->as.global.definition : nullptr;
    bool is_check =
        definition && (definition == source->items.assertion || definition == source->items.decide);
    return is_check ? expr->as.call.args.items[0] : nullptr;
}

typedef struct {
    const Census *census;
    Span whole;
    bool varies;
} Variation;

static void find_variation(void *user, const Expr *expr) {
    Variation *variation = user;
    if (expr->kind == EXPR_LOCAL) {
        const Local *local = expr->as.local.local;
        bool is_inner =
            local->span.start >= variation->whole.start && local->span.end <= variation->whole.end;
        variation->varies |= !is_inner && !map_get(&variation->census->constants, map_key(local));
    } else if (expr->kind == EXPR_GLOBAL) {
        variation->varies |= expr->as.global.definition->scheme.effect->has_io || expr->type->has_io;
    }
    if (!variation->varies) expr_visit_children(expr, (Visitor){find_variation, variation});
}

static bool is_constant(const Census *census, const Expr *expr) {
    Variation variation = {census, expr->span};
    find_variation(&variation, expr);
    return !variation.varies;
}

static void mark_constant(Census *census, const Pattern *pattern) {
    if (pattern->local) map_put(census->arena, &census->constants, map_key(pattern->local), pattern);
    VEC_EACH (child, pattern->children)
        mark_constant(census, *child);
}

static void count_clauses(Census *census, ClauseList clauses);

static void count_statements(Census *census, StmtList statements) {
    VEC_EACH (statement, statements) {
        census->complexity += statement->otherwise != nullptr;
        if (census->source && statement->kind == STMT_LET && is_constant(census, statement->value))
            mark_constant(census, statement->pattern);
        VEC_EACH (function, statement->functions) {
            census->has_local_assertions |= function->attributes.assertions.len > 0;
            count_clauses(census, function->lambda->clauses);
        }
    }
}

static void count_clauses(Census *census, ClauseList clauses) {
    if (clauses.len > 0) census->complexity += clauses.len - 1;
    VEC_EACH (clause, clauses) {
        count_statements(census, clause->where);
        VEC_EACH (guarded, clause->bodies)
            census->complexity += guarded->condition != nullptr;
    }
}

static void count_check(Census *census, const Expr *expr) {
    const Expr *condition = census->source ? checked_condition(census->source, expr) : nullptr;
    if (condition && is_constant(census, condition))
        census->constant_check = condition;
    else if (condition)
        census->checks++;
}

// The library's collections end, and so does what it makes of them; but not a sequence that a function
// unfolds.
static bool is_finite(const Program *source, Constraint iterable) {
    TypeList args = {};
    const Instance *instance = instance_find(source->types, iterable.class, iterable.args, &args);
    if (!instance || !instance->module->standard) return false;
    bool is_adapter = false;
    VEC_EACH (constraint, instance->context) {
        if (constraint->class != iterable.class) continue;
        if (!is_finite(source, constraint_substitute(source->types, *constraint, args))) return false;
        is_adapter = true;
    }
    VEC_EACH (constructor, iterable.args.items[0]->data->constructors)
        VEC_EACH (field, constructor->fields)
            if (field->type->kind == TYPE_FUNCTION) return is_adapter;
    return true;
}

static bool is_unbounded_loop(const Program *source, const Expr *expr) {
    if (expr->kind == EXPR_WHILE) return !expr->as.loop.bound.present;
    return expr->kind == EXPR_FOR
           && !is_finite(source,
                         (Constraint){source->items.iterable, expr->as.loop.next->as.global.type_args});
}

static void count(void *user, const Expr *expr) {
    Census *census = user;
    if (census->source && is_unbounded_loop(census->source, expr))
        VEC_PUSH(census->arena, &census->unbounded_loops, expr);
    switch (expr->kind) {
    case EXPR_WHILE:
    case EXPR_IF:
    case EXPR_AND:
    case EXPR_OR:
    case EXPR_TRY:
    case EXPR_FOR:
    case EXPR_FOR_RANGE:
        census->complexity++;
        break;
    case EXPR_MATCH:
        count_clauses(census, expr->as.match.clauses);
        break;
    case EXPR_LAMBDA:
        count_clauses(census, expr->as.lambda->clauses);
        break;
    case EXPR_BLOCK:
        count_statements(census, expr->as.block.statements);
        break;
    default:
        count_check(census, expr);
    }
    expr_visit_children(expr, (Visitor){count, census});
}

// Without a program, it counts neither checks nor loops.
static Census take_census(Arena *arena, const Program *source, const Lambda *body) {
    Census census = {source, arena, .complexity = 1};
    count_clauses(&census, body->clauses);
    clauses_visit(body->clauses, (Visitor){count, &census});
    return census;
}

bool has_local_assertions(const Lambda *body) {
    return take_census(nullptr, nullptr, body).has_local_assertions;
}

static uint64_t count_lines(const Judge *judge) {
    const Sources *sources = judge->source->context->sources;
    Span first = judge->body->clauses.items[0].span, last = VEC_LAST(judge->body->clauses).span;
    uint32_t end = last.end > last.start ? last.end - 1 : last.start;
    return source_position(sources, last.source, end).line
           - source_position(sources, first.source, first.start).line + 1;
}

static bool is_as_strict_as_jpl(const Judge *judge) {
    const AstAssertion *assertion = &judge->fact.assertion;
    const Definition *definition = judge->fact.definition;
    if (assertion->claim != ASKS_NUMBER || !module_is_jpl(judge->source, definition->module)) return true;
    uint64_t limit = jpl_limit(assertion->kind);
    bool is_minimum = assertion->kind == ASSERT_ASSERT_MIN;
    if (is_minimum ? assertion->number >= limit || !definition_is_exported(judge->source, definition)
                   : assertion->number <= limit)
        return true;
    Diag *diag = diag_error(judge->diags, assertion_name(assertion->kind), assertion->span,
                            "`%s` is looser than the jpl rules, which ask for %" PRIu64,
                            assertion_text(judge->arena, assertion), limit);
    diag_note(diag, "JPL rule %u: %s", assertion_rule(assertion->kind),
              rule_summary(assertion_rule(assertion->kind)));
    diag_help(diag, "a definition may be stricter than the jpl rules, never looser");
    return false;
}

static bool judge_maximum(Judge *judge, uint64_t value, const char *what) {
    judge->fact.measured = value;
    judge->fact.detail = arena_format(judge->arena, "%" PRIu64, value);
    if (value <= judge->fact.assertion.number) return true;
    Diag *diag = judge_fail(judge, judge->fact.definition->span, "its %s is %" PRIu64, what, value);
    diag_help(diag, "move a part of it to a top-level function of its own");
    return false;
}

static bool judge_checks(Judge *judge, const Census *census) {
    judge->fact.detail = arena_format(judge->arena, "%" PRIu64, census->checks);
    if (census->checks >= judge->fact.assertion.number) return true;
    Diag *diag = judge_fail(judge, judge->fact.definition->span, "it makes %" PRIu64 " check%s at run time",
                            census->checks, census->checks == 1 ? "" : "s");
    if (census->constant_check)
        diag_label(diag, census->constant_check->span, "this is a constant, and does not count");
    diag_help(diag, "`assert` what it needs of its parameters, or what it promises of its result");
    return false;
}

static bool is_proved_to_end(const Judge *judge, const Expr *loop) {
    return map_get(&judge->source->ending_loops, map_key_pair(loop->span.source, loop->span.start));
}

static bool judge_loops(Judge *judge, const Census *census) {
    // By its name, since under `cinch test` the program has another entry.
    bool may_be_endless = symbol_is(judge->fact.definition->name, "main"), holds = true;
    VEC_EACH (loop, census->unbounded_loops) {
        bool is_forever = (*loop)->kind == EXPR_WHILE && (*loop)->as.loop.forever.present;
        if (is_forever && may_be_endless) {
            may_be_endless = false;
            continue;
        }
        if (is_proved_to_end(judge, *loop)) continue;
        holds = false;
        Span span = span_join((*loop)->span, (*loop)->as.loop.subject->span);
        diag_help(judge_fail(judge, span, "this loop has no bound"),
                  is_forever
                      ? "only one loop may be `#[forever]`, and only in `main`"
                      : "use `for` over a range or a standard collection, state a measure with `decreasing`, "
                        "or write "
                        "`#[bound(n)] while`, which traps beyond `n` rounds; the main loop is `#[forever]`");
    }
    return holds;
}

bool judge_measures(Judge *judge) {
    if (!is_as_strict_as_jpl(judge)) return false;
    AssertionKind kind = judge->fact.assertion.kind;
    if (kind == ASSERT_MAX_LINES) return judge_maximum(judge, count_lines(judge), "length in lines");
    Census census = take_census(judge->arena, judge->source, judge->body);
    if (kind == ASSERT_MAX_COMPLEXITY) return judge_maximum(judge, census.complexity, "complexity");
    return kind == ASSERT_ASSERT_MIN ? judge_checks(judge, &census) : judge_loops(judge, &census);
}

bool judge_no_macros(Judge *judge) {
    const MacroExpansion *expansion = judge->fact.definition->expansion;
    if (!expansion) return true;
    diag_help(judge_fail(judge, expansion->use, "the macro `%s` made or changed it", expansion->macro),
              "write out what the macro does: `cinch expand` shows it");
    return false;
}
