// Lambda lifting: each lambda and local function becomes a function whose first parameters are its captures.
//
// A captured `var` becomes an inout parameter. A local function is never captured itself: whoever names it
// captures what it captures. What is captured only for ghost code is marked, so that erasure can remove it.
#include "core/lower.h"
#include "core/lower/body.h"
#include "types/visit.h"

typedef struct {
    const Body *outer;
    LocalList captures;
    LocalList functions; // The local functions that it names and that are not lifted yet.
    Map seen, needed;    // The second leaves out what only ghost code names.
    bool in_ghost_code;
} Captures;

static bool is_needed(const Captures *found, const Local *local) {
    return map_get(&found->needed, map_key(local));
}

static void capture(Captures *found, const Local *local, bool is_ghost) {
    Unit *unit = found->outer->unit;
    bool is_new = !map_get(&found->seen, map_key(local));
    is_ghost |= local->is_ghost;
    if (!is_new && (is_ghost || is_needed(found, local))) return;
    map_put(unit->scratch, &found->seen, map_key(local), local);
    if (!is_ghost) map_put(unit->scratch, &found->needed, map_key(local), local);
    if (local->kind != LOCAL_FUNCTION) {
        // What the function binds for itself is not bound outside it.
        if (is_new && map_get(&found->outer->bindings, map_key(local)))
            VEC_PUSH(unit->scratch, &found->captures, local);
        return;
    }
    const Lifted *lifted = map_get(&unit->lifted, map_key(local));
    if (!lifted) {
        if (is_new) VEC_PUSH(unit->scratch, &found->functions, local);
        return;
    }
    for (uint32_t i = 0; i < lifted->captures.len; i++)
        capture(found, lifted->captures.items[i], is_ghost || param_is_ghost(lifted->function, i));
}

static void scan(void *user, const Expr *expr) {
    Captures *found = user;
    bool was_ghost = found->in_ghost_code;
    found->in_ghost_code |= expr->kind == EXPR_LAMBDA && expr->as.lambda->is_ghost;
    if (expr->kind == EXPR_LOCAL) capture(found, expr->as.local.local, found->in_ghost_code);
    expr_visit_children(expr, (Visitor){scan, found});
    found->in_ghost_code = was_ghost;
}

static Captures captures_of(const Body *outer, const Lambda *lambda) {
    Captures found = {.outer = outer};
    clauses_visit(lambda->clauses, (Visitor){scan, &found});
    return found;
}

LocalList lambda_captures(const Body *body, const Lambda *lambda) {
    return captures_of(body, lambda).captures;
}

static void mark_unneeded(const Captures *found, Function *function, LocalList captures) {
    Unit *unit = found->outer->unit;
    for (uint32_t i = 0; !function->is_ghost && !unit->definition->purpose && i < captures.len; i++)
        VEC_PUSH(unit->arena, &function->ghost_params, !is_needed(found, captures.items[i]));
}

void mark_ghost_captures(const Body *outer, const Lambda *lambda, Function *function, LocalList captures) {
    Captures found = captures_of(outer, lambda);
    mark_unneeded(&found, function, captures);
}

Var captured_param(const Body *outer, const Local *local) {
    const Var *var = body_var(outer, body_lookup(outer, local, local->span).var);
    bool is_lent = var->is_lent || var->mode == MODE_REF;
    return (Var){.type = erased(outer, local->type),
                 .name = local->name,
                 .span = local->span,
                 .mode = var->is_slot ? MODE_INOUT
                         : is_lent    ? MODE_REF
                                      : MODE_BORROW,
                 .is_unique = var->is_unique};
}

Function *lift_declare(Body *outer, const char *name, const Type *result, Span span) {
    Unit *unit = outer->unit;
    CoreProgram *program = unit->program;
    const Function *parent = outer->builder.function;
    // Named after the definition alone, since a name that spelt out its nesting could be quadratic in it.
    const char *base = arena_format(unit->scratch, "%s.%s",
                                    definition_qualified_name(unit->scratch, unit->definition), name);
    Function *function = core_add_function(program, FUNCTION_BODY, lower_unique_name(program, base), span);
    function->definition = unit->definition;
    function->is_lifted = true;
    function->attributes.move_only = parent->attributes.move_only;
    function->type_params = parent->type_params;
    VEC_UNSHARE(unit->arena, &function->type_params);
    function->result = erased(outer, result);
    return function;
}

static Lifted declare_lifted(Body *outer, const char *name, Captures found, const Lambda *lambda) {
    LocalList captures = found.captures;
    CoreProgram *program = outer->unit->program;
    Function *function = lift_declare(outer, name, lambda->result, lambda->span);
    function->is_ghost = lambda->is_ghost;
    function->capture_count = captures.len;
    mark_unneeded(&found, function, captures);
    VEC_EACH (local, captures)
        core_add_param(program, function, captured_param(outer, *local));
    VEC_EACH (param, lambda->params)
        core_add_param(program, function,
                       (Var){.type = erased(outer, param->type), .span = param->span, .mode = param->mode});
    return (Lifted){function, captures, function->type_params.len};
}

Lifted lift_lambda(Body *body, const Lambda *lambda) {
    Lifted lifted = declare_lifted(body, "lambda", captures_of(body, lambda), lambda);
    lower_function(body->unit, lifted.function, lifted.captures, lambda);
    return lifted;
}

// Gives each function of a group the captures of those that it can reach.
static void close_captures(Arena *scratch, Captures *found, const Stmt *statement) {
    Map siblings = {};
    for (uint32_t i = 0; i < statement->functions.len; i++)
        map_put(scratch, &siblings, map_key(statement->functions.items[i].local), &found[i]);
    for (bool changed = true; changed;) {
        changed = false;
        for (uint32_t i = statement->functions.len; i-- > 0;) {
            uint32_t known = found[i].captures.len + found[i].needed.len;
            VEC_EACH (named, found[i].functions) {
                const Captures *sibling = map_get(&siblings, map_key(*named));
                if (!sibling) continue;
                VEC_EACH (local, sibling->captures)
                    capture(&found[i], *local, !is_needed(&found[i], *named) || !is_needed(sibling, *local));
            }
            changed |= found[i].captures.len + found[i].needed.len > known;
        }
    }
}

static void declare_function(Body *body, const LocalFunction *source, Captures captures) {
    Unit *unit = body->unit;
    const Local *local = source->local;
    Lifted lifted = declare_lifted(body, local->name ? local->name->text : "local", captures, source->lambda);
    Function *function = lifted.function;
    AstFlag inherited = function->attributes.move_only;
    function->attributes = source->attributes;
    if (inherited.present) function->attributes.move_only = inherited;
    function->span = local->span;
    VEC_EACH (name, local->type_params)
        VEC_PUSH(unit->arena, &function->type_params, *name);
    map_put(unit->scratch, &unit->lifted, map_key(local), arena_copy(unit->scratch, &lifted, sizeof lifted));
}

void lift_functions(Body *body, const Stmt *statement) {
    Unit *unit = body->unit;
    uint32_t count = statement->functions.len;
    Captures *found = ARENA_ARRAY(unit->scratch, Captures, count);
    for (uint32_t i = 0; i < count; i++)
        found[i] = captures_of(body, statement->functions.items[i].lambda);
    close_captures(unit->scratch, found, statement);
    for (uint32_t i = 0; i < count; i++)
        declare_function(body, &statement->functions.items[i], found[i]);
    VEC_EACH (source, statement->functions) {
        const Lifted *lifted = map_get(&unit->lifted, map_key(source->local));
        lower_function(unit, lifted->function, lifted->captures, source->lambda);
    }
}
