// The bindings of a `let` or a `where`.
//
// They may name each other in any order. Evaluation is strict, so they are then sorted: each value is
// computed after those that it needs, and otherwise in the order written.
#include "types/editor/probing.h"
#include "types/infer/infer.h"

typedef enum {
    ROLE_VALUE,
    ROLE_FUNCTION,
    ROLE_UNDECIDED, // See PendingAction.
} Role;

typedef struct {
    const AstBinding *written;
    Role role;
    AstClauseList clauses;
    const Scheme *scheme; // May be null.
    const Type *type, *effect;
    Pattern *pattern;
    Expr *value;
    LocalFunction function;
    Binding *binding;
    const Generics *generics; // Of a function that is to be generalised.
    bool is_left;
} Member;

// `f = \x -> e` is `f x = e`, so that it may recurse.
static AstClauseList equations_of(Infer *infer, const AstBinding *written) {
    const AstClause *clause = written->clauses.items;
    const AstGuard *guard = clause->guards.items;
    bool is_plain = clause->patterns.len == 0 && clause->where.len == 0 && !guard->condition;
    bool has_storage = written->storage.unique.present || written->storage.pin != AST_PIN_NONE;
    if (written->pattern || has_storage || !is_plain || guard->body->kind != AST_EXPR_LAMBDA)
        return written->clauses;
    return clause_of(infer, guard->body->as.lambda.parameters, guard->body->as.lambda.body);
}

static Role role_of(const Infer *infer, const Member *member, bool is_where) {
    const Scheme *scheme = member->scheme;
    if (member->clauses.items[0].patterns.len > 0) return ROLE_FUNCTION;
    if (!scheme) return is_where && !member->written->pattern ? ROLE_UNDECIDED : ROLE_VALUE;
    bool is_generic = scheme->params.len > infer->generics->names.len;
    return scheme->effect->has_io || is_generic ? ROLE_FUNCTION : ROLE_VALUE;
}

static Member outline(Infer *infer, const AstBinding *written, bool is_where, bool generalises) {
    Member member = {
        .written = written, .clauses = equations_of(infer, written), .effect = infer->builtin->pure};
    if (written->signature) {
        Scheme scheme = written_scheme(infer_type_scope(infer), written->signature);
        member.scheme = arena_copy(infer->arena, &scheme, sizeof scheme);
        member.effect = scheme.effect;
        if (written->signature->decreasing)
            diag_help(INFER_ERROR(infer, "misplaced-refinement", written->signature->decreasing->span,
                                  "`decreasing` follows the type of a top-level function"),
                      "move the function to the top level");
    }
    member.role = role_of(infer, &member, is_where);
    const Generics *outer = infer->generics;
    if (generalises && member.role == ROLE_FUNCTION && !member.scheme)
        infer->generics = member.generics = generics_reserve(infer);
    member.type =
        member.scheme ? member.scheme->type : function_outline(infer, member.clauses.items[0].patterns);
    infer->generics = outer;
    if (member.role == ROLE_UNDECIDED) member.effect = fresh_effect(infer);
    return member;
}

static Binding *enter(Infer *infer, Local *local, BindingGroup *group, uint32_t node,
                      bool hidden_from_itself) {
    const Binding *rival = map_get(&infer->bindings, local->name->id);
    if (rival && rival->group == group)
        report_duplicate(errors_at(infer, local->span), "variable", local->name, rival->local->span,
                         local->span);
    Binding *binding = scope_add(infer, local->name, local);
    binding->group = group;
    binding->node = node;
    binding->hidden_from_itself = hidden_from_itself;
    return binding;
}

static void declare(Infer *infer, Member *member, BindingGroup *group, uint32_t node, bool is_where) {
    const AstBinding *written = member->written;
    if (written->pattern) {
        Binder binder = {LOCAL_VALUE};
        member->pattern = check_pattern(infer, &binder, written->pattern, member->type);
        VEC_EACH (local, binder.locals)
            enter(infer, *local, group, node, !is_where);
        return;
    }
    bool is_function = member->role == ROLE_FUNCTION;
    Local *local = local_new(infer, is_function ? LOCAL_FUNCTION : LOCAL_VALUE, written->name.symbol,
                             written->name.span, member->type);
    mention_binding(infer->checker, MENTION_LOCAL, written, local->span);
    local->is_action = is_function && member->effect->has_io;
    member->function = (LocalFunction){local, .attributes = written->attributes};
    member->pattern = pattern_bind(infer, local);
    Binding *binding = enter(infer, local, group, node, !is_function && !is_where);
    binding->no_return = is_function && written->attributes.no_return.present;
    if (member->role == ROLE_UNDECIDED) binding->effect = member->effect;
    member->binding = binding;
    if (!is_function || (!member->scheme && !member->generics)) return;
    binding->scheme = member->scheme;
    binding->inherits_effect = infer->generics->has_open_effect;
    NameList params = member->scheme ? member->scheme->params : member->generics->names;
    for (uint32_t i = local->first_type_param; i < params.len; i++)
        VEC_PUSH(infer->arena, &local->type_params, params.items[i]);
}

// A value with guards or a `where` is a match on nothing.
static Expr *check_value(Infer *infer, const Member *member) {
    const AstClause *clause = member->clauses.items;
    if (clause->where.len == 0 && !clause->guards.items[0].condition)
        return check_expr(infer, clause->guards.items[0].body, member->type);
    Expr *expr = expr_new(infer, EXPR_MATCH, clause->span, member->type);
    expr->as.match.scrutinee = expr_unit(infer, clause->span);
    expr->as.match.clauses = check_clauses(infer, member->clauses, nullptr, LOCAL_VALUE, member->type);
    VEC_EACH (checked, expr->as.match.clauses)
        VEC_PUSH(infer->arena, &checked->patterns,
                 pattern_new(infer, PATTERN_WILDCARD, clause->span, infer->builtin->unit));
    return expr;
}

// Its effect is kept apart until it is known. If it leaves the function around it, it can only be a value.
static void check_undecided(Infer *infer, Member *member) {
    Frame *outer = infer->frame;
    infer->frame = ARENA_NEW(infer->arena, Frame, outer->result, member->effect, outer->name, outer->span,
                             outer->loop, outer->loop);
    member->value = check_value(infer, member);
    member->is_left = infer->frame->is_left;
    infer->frame = outer;
    outer->is_left |= member->is_left;
    if (member->is_left) perform(infer, member->effect, member->value->span, nullptr);
    member->function.lambda = lambda_of(infer, (PatternList){}, member->value, member->effect);
}

static void check_member(Infer *infer, Member *member) {
    const AstBinding *written = member->written;
    if (member->role == ROLE_UNDECIDED) {
        check_undecided(infer, member);
    } else if (member->role == ROLE_VALUE) {
        member->value = check_value(infer, member);
        if (member->pattern->kind == PATTERN_WILDCARD)
            VEC_PUSH(infer->arena, &infer->discards, (Discard){member->value, true});
    } else {
        const Generics *outer = infer->generics;
        if (member->scheme) infer->generics = generics_extend(infer->checker, outer, member->scheme);
        if (member->generics) infer->generics = member->generics;
        member->function.lambda = check_function(infer, member->clauses, member->type, member->effect,
                                                 written->name.symbol, written->span);
        infer->generics = outer;
    }
}

static void report_cycle(Infer *infer, Span span) {
    Diag *diag = INFER_ERROR(infer, "cyclic-value", span, "this value is needed to compute itself");
    diag_help(diag,
              "evaluation is strict, so only a function, or an action with a signature, can refer to itself");
}

static Stmt statement_of(Infer *infer, Component component, const Member *members) {
    const Member *first = &members[component.nodes.items[0]];
    if (!component.cyclic && first->role != ROLE_FUNCTION)
        return (Stmt){STMT_LET, first->written->span, first->pattern, first->value, first->written->storage};
    Stmt stmt = {STMT_FUNCTIONS, first->written->span};
    VEC_EACH (node, component.nodes) {
        if (members[*node].role == ROLE_VALUE) report_cycle(infer, members[*node].pattern->span);
        VEC_PUSH(infer->arena, &stmt.functions, members[*node].function);
    }
    return stmt;
}

static bool is_all_generalised(Component component, const Member *members) {
    VEC_EACH (node, component.nodes)
        if (!members[*node].generics) return false;
    return true;
}

// Functions that name each other are generalised together, unless one of them captures a `var`.
static void check_component(Infer *infer, Component component, Member *members, BindingGroup *group) {
    uint32_t first_wanted = infer->wanted.len, first_local = infer->locals.len,
             oldest_var = infer->oldest_var;
    infer->oldest_var = UINT32_MAX;
    TypeList types = {};
    VEC_EACH (node, component.nodes) {
        check_member(infer, &members[group->current = *node]);
        VEC_PUSH(infer->arena, &types, members[*node].type);
    }
    const Generics *generics = members[component.nodes.items[0]].generics;
    if (generics) {
        Scheme shared =
            generalise_local(infer, generics, types, first_wanted, infer->oldest_var < first_local);
        VEC_EACH (node, component.nodes) {
            shared.type = resolve_deep(infer, members[*node].type, members[*node].written->span);
            members[*node].binding->scheme = arena_copy(infer->arena, &shared, sizeof shared);
        }
    }
    if (oldest_var < infer->oldest_var) infer->oldest_var = oldest_var;
}

// Without `order`, none is generalised.
static Member *outline_all(Infer *infer, AstBindingList written, bool is_where, const ComponentList *order) {
    Member *members = ARENA_ARRAY(infer->arena, Member, written.len);
    for (uint32_t i = 0; i < written.len; i++)
        members[i] = outline(infer, written.items[i], is_where, order != nullptr);
    for (uint32_t i = 0; order && i < order->len; i++) {
        if (is_all_generalised(order->items[i], members)) continue;
        VEC_EACH (node, order->items[i].nodes)
            if (members[*node].generics)
                members[*node] = outline(infer, written.items[*node], is_where, false);
    }
    return members;
}

void check_bindings(Infer *infer, AstBindingList written, bool is_where, StmtList *statements) {
    if (written.len == 0) return;
    NodeList *uses = ARENA_ARRAY(infer->arena, NodeList, written.len);
    BindingGroup *group = ARENA_NEW(infer->arena, BindingGroup, uses);
    const ComponentList *order =
        infer->reserved_params ? map_get(infer->orders, map_key(written.items[0])) : nullptr;
    Member *members = outline_all(infer, written, is_where, order);
    for (uint32_t i = 0; i < written.len; i++)
        declare(infer, &members[i], group, i, is_where);
    for (uint32_t i = 0; i < (order ? order->len : written.len); i++)
        check_component(infer, order ? order->items[i] : (Component){.nodes = {&i, 1}}, members, group);
    *group = (BindingGroup){.current = written.len};

    ComponentList components = components_find(infer->arena, uses, written.len);
    map_put(infer->arena, infer->orders, map_key(written.items[0]),
            arena_copy(infer->arena, &components, sizeof components));
    uint32_t first = statements->len;
    VEC_EACH (component, components)
        VEC_PUSH(infer->arena, statements, statement_of(infer, *component, members));
    // Nothing is added to a `where` after this, so its statements stay where they are.
    for (uint32_t i = 0; i < components.len; i++)
        VEC_EACH (node, components.items[i].nodes)
            if (members[*node].role == ROLE_UNDECIDED)
                VEC_PUSH(infer->arena, &infer->actions,
                         (PendingAction){&statements->items[first + i], members[*node].function,
                                         components.items[i].cyclic, members[*node].is_left});
}

void finish_actions(Infer *infer) {
    VEC_EACH (pending, infer->actions) {
        LocalFunction action = pending->as_action;
        bool is_action = resolve(infer, action.lambda->effect)->has_io && !pending->is_left;
        if (!is_action) {
            if (pending->cyclic) report_cycle(infer, action.local->span);
            continue;
        }
        action.local->kind = LOCAL_FUNCTION;
        action.local->is_action = true;
        if (pending->cyclic) continue;
        *pending->stmt = (Stmt){STMT_FUNCTIONS, pending->stmt->span};
        VEC_PUSH(infer->arena, &pending->stmt->functions, action);
    }
}
