#include "core/lower/where.h"

#include "types/visit.h"

// One statement. It names only those before it.
typedef struct Entry {
    Stmt *statement;
    Vec(struct Entry *) needs;
    uint32_t first_local; // The locals that are declared outside the statement have smaller ids.
    bool is_named, is_wanted, is_done;
    bool reads_variable, acts;
} Entry;

struct Where {
    Body *body;
    Vec(Entry) entries;
    Map by_local;
};

static void add_local(Where *where, Entry *entry, const Local *local) {
    map_put(where->body->unit->scratch, &where->by_local, map_key(local), entry);
    if (local->id < entry->first_local) entry->first_local = local->id;
    if (local->witness) add_local(where, entry, local->witness);
}

static void add_pattern(Where *where, Entry *entry, const Pattern *pattern) {
    if (pattern->kind == PATTERN_BIND) add_local(where, entry, pattern->local);
    VEC_EACH (child, pattern->children)
        add_pattern(where, entry, *child);
}

// What a statement does

typedef struct {
    Where *where;
    Entry *entry;
    bool is_run; // The code runs with the statement: it is not the body of a function.
    bool in_loop;
} Survey;

static bool is_variable(const Local *local) {
    return local->kind != LOCAL_VALUE && local->kind != LOCAL_FUNCTION;
}

static void survey_local(const Survey *survey, const Local *local) {
    Unit *unit = survey->where->body->unit;
    Entry *entry = survey->entry, *named = map_get(&survey->where->by_local, map_key(local));
    entry->acts |= survey->is_run && local->is_action;
    if (named == entry) return;
    if (named) {
        named->is_named = true;
        entry->reads_variable |= named->reads_variable && local->kind == LOCAL_FUNCTION;
        VEC_PUSH(unit->scratch, &entry->needs, named);
    } else if (local->id < entry->first_local) {
        entry->reads_variable |= is_variable(local);
        const Lifted *lifted = map_get(&unit->lifted, map_key(local));
        for (uint32_t i = 0; lifted && i < lifted->captures.len; i++)
            entry->reads_variable |= is_variable(lifted->captures.items[i]);
    }
}

static bool call_acts(const Expr *call) {
    const Type *arrow = call->as.call.callee->type;
    for (uint32_t i = 0; i < call->as.call.args.len; i++, arrow = function_result(arrow))
        if (function_effect(arrow)->has_io) return true;
    return false;
}

// Whether the expression itself does IO, or leaves the statement.
static bool acts(const Expr *expr, bool in_loop) {
    if (expr->kind == EXPR_CALL) return call_acts(expr);
    if (expr->kind == EXPR_BREAK || expr->kind == EXPR_CONTINUE) return !in_loop;
    if (expr->kind != EXPR_GLOBAL)
        return expr->kind == EXPR_RETURN || expr->kind == EXPR_TRY || expr->kind == EXPR_ASM
               || expr->kind == EXPR_CRITICAL || expr->kind == EXPR_THREADS || expr->kind == EXPR_SPAWN;
    const Definition *named = expr->as.global.definition;
    return named->kind == DEFINITION_STATIC || named->kind == DEFINITION_REGISTER
           || (named->scheme.effect && named->scheme.effect->has_io);
}

static void survey_expr(void *user, const Expr *expr) {
    Survey survey = *(const Survey *)user;
    if (expr->kind == EXPR_LOCAL) survey_local(&survey, expr->as.local.local);
    survey.entry->acts |= survey.is_run && acts(expr, survey.in_loop);
    survey.is_run &= expr->kind != EXPR_LAMBDA;
    survey.in_loop |= expr->kind == EXPR_WHILE || expr->kind == EXPR_FOR || expr->kind == EXPR_FOR_RANGE;
    expr_visit_children(expr, (Visitor){survey_expr, &survey});
}

static void survey_entry(Where *where, Entry *entry) {
    const Stmt *statement = entry->statement;
    if (statement->pattern) add_pattern(where, entry, statement->pattern);
    VEC_EACH (function, statement->functions)
        add_local(where, entry, function->local);
    if (statement->value) survey_expr(&(Survey){where, entry, .is_run = true}, statement->value);
    VEC_EACH (function, statement->functions)
        clauses_visit(function->lambda->clauses, (Visitor){survey_expr, &(Survey){where, entry}});
}

// A function waits only because it captures a value that does.
static bool may_wait(const Where *where, const Entry *entry) {
    if (!entry->is_named) return false;
    if (entry->statement->kind == STMT_FUNCTIONS) {
        VEC_EACH (need, entry->needs)
            if (!(*need)->is_done) return true;
        return false;
    }
    Traits *traits = where->body->unit->traits;
    return !entry->acts && !entry->reads_variable
           && !(traits && type_is_move_only(traits, erased(where->body, entry->statement->value->type)));
}

// Supplying

static void want_named(void *user, const Expr *expr) {
    Where *where = user;
    Entry *named =
        expr->kind == EXPR_LOCAL ? map_get(&where->by_local, map_key(expr->as.local.local)) : nullptr;
    if (named) named->is_named = named->is_wanted = true;
    expr_visit_children(expr, (Visitor){want_named, where});
}

// In the order of the statements, among the first `count`.
static void lower_wanted(Where *where, uint32_t count, Demand demand) {
    for (uint32_t i = count; i-- > 0;) {
        const Entry *entry = &where->entries.items[i];
        if (!entry->is_wanted || entry->is_done) continue;
        VEC_EACH (need, entry->needs)
            (*need)->is_wanted = true;
    }
    for (Entry *entry = where->entries.items; entry < where->entries.items + count; entry++) {
        if (entry->is_wanted && !entry->is_done)
            lower_statements(where->body, (StmtList){entry->statement, 1});
        entry->is_done |= entry->is_wanted && demand == DEMAND_ONWARD;
        entry->is_wanted = false;
    }
}

Where *where_begin(Body *body, const Clause *clause) {
    // The only body needs all that is named.
    if (clause->where.len == 0 || !clause->bodies.items[0].condition) {
        lower_statements(body, clause->where);
        return nullptr;
    }
    Where *where = ARENA_NEW(body->unit->scratch, Where, body);
    VEC_EACH (statement, clause->where)
        VEC_PUSH(body->unit->scratch, &where->entries, (Entry){statement, .first_local = UINT32_MAX});
    VEC_EACH (entry, where->entries)
        survey_entry(where, entry);
    VEC_EACH (guarded, clause->bodies) {
        if (guarded->condition) want_named(where, guarded->condition);
        want_named(where, guarded->body);
    }
    VEC_EACH (entry, where->entries)
        entry->is_wanted = false;
    for (uint32_t i = 0; i < where->entries.len; i++) {
        if (may_wait(where, &where->entries.items[i])) continue;
        where->entries.items[i].is_wanted = true;
        lower_wanted(where, i + 1, DEMAND_ONWARD);
    }
    return where;
}

void where_supply(Where *where, const Expr *expr, Demand demand) {
    if (!where) return;
    want_named(where, expr);
    lower_wanted(where, where->entries.len, demand);
}
