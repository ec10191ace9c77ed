// Unknowns and unification.
//
// Unknowns share parts, so a type may be exponentially larger than its source. Every walk has a budget.
#include "types/declare/written.h"
#include "types/infer/infer.h"

// A function has an effect beside its two parts, and unknowns stand between parts.
enum { WALK_BUDGET = 2 * TYPE_MAX_NODES };

typedef struct {
    Infer *infer;
    int32_t budget;
    Span span;
} Walk;

const Type *fresh_of_arity(Infer *infer, Arity arity) {
    Solver *solver = infer->checker->solver;
    Unknown unknown = (Unknown){.arity = arity,
                                .limit = infer->generics->names.len,
                                .birth = solver->unknowns.len,
                                .sees_open_effect = infer->generics->has_open_effect};
    VEC_PUSH(infer->arena, &solver->unknowns, unknown);
    return type_unknown(infer->types, solver->unknowns.len - 1);
}

const Type *fresh_type(Infer *infer) {
    return fresh_of_arity(infer, 0);
}

const Type *fresh_effect(Infer *infer) {
    return fresh_of_arity(infer, ARITY_EFFECT);
}

Unknown *unknown_of(const Infer *infer, const Type *type) {
    return &infer->checker->solver->unknowns.items[type->index];
}

static const Type *follow(const Infer *infer, const Type *type) {
    const Type *end = type;
    while (end->kind == TYPE_UNKNOWN && unknown_of(infer, end)->bound)
        end = unknown_of(infer, end)->bound;
    while (type != end) {
        Unknown *link = unknown_of(infer, type);
        type = link->bound;
        link->bound = end;
    }
    return end;
}

const Type *resolve(Infer *infer, const Type *type) {
    type = follow(infer, type);
    if (type->kind != TYPE_APPLY || !type->has_unknown) return type;
    const Type *head = resolve(infer, type->args.items[0]);
    if (head == type->args.items[0]) return type;
    return type_apply(infer->types, head, (TypeList){type->args.items + 1, type->args.len - 1, 0});
}

static const Type *fill(void *state, const Type *type) {
    Walk *walk = state;
    if (!type->has_unknown) return type;
    if (walk->budget-- < 0) return walk->infer->builtin->error;
    type = resolve(walk->infer, type);
    if (!type->has_unknown || type->kind == TYPE_UNKNOWN) return type;
    return type_map_args(walk->infer->types, type, fill, walk);
}

const Type *resolve_deep(Infer *infer, const Type *type, Span span) {
    if (infer->gave_up) return infer->builtin->error;
    Walk walk = {infer, WALK_BUDGET};
    type = fill(&walk, type);
    if (walk.budget >= 0 && type->nodes <= TYPE_MAX_NODES) return type;
    report_type_too_large(errors_at(infer, span), span);
    infer->gave_up = true;
    return infer->builtin->error;
}

// Whether `type` may stand for an unknown. The unknowns within it take on that one's limit.
static Unified admit(Walk *walk, const Type *unknown, const Type *type) {
    if (!type->has_unknown && !type->has_param && !type->has_open_effect && !type->has_opened)
        return UNIFY_OK;
    if (walk->budget-- < 0) return UNIFY_TOO_LARGE;
    type = resolve(walk->infer, type);
    uint32_t limit = unknown_of(walk->infer, unknown)->limit;
    bool sees_open_effect = unknown_of(walk->infer, unknown)->sees_open_effect;
    uint32_t birth = unknown_of(walk->infer, unknown)->birth;
    if (type == unknown) return UNIFY_INFINITE;
    if (type->data && type->data->opened && birth < type->data->birth) return UNIFY_UNCOVERS;
    if (type->kind == TYPE_UNKNOWN && unknown_of(walk->infer, type)->birth > birth)
        unknown_of(walk->infer, type)->birth = birth;
    if (type == walk->infer->builtin->open_effect && !sees_open_effect) return UNIFY_ESCAPES;
    if (type->kind == TYPE_UNKNOWN) unknown_of(walk->infer, type)->sees_open_effect &= sees_open_effect;
    if (type->kind == TYPE_PARAM && type->index >= limit && type->index < FIRST_GENERALISED)
        return UNIFY_ESCAPES;
    if (type->kind == TYPE_UNKNOWN && unknown_of(walk->infer, type)->limit > limit)
        unknown_of(walk->infer, type)->limit = limit;
    VEC_EACH (arg, type->args) {
        Unified outcome = admit(walk, unknown, *arg);
        if (outcome) return outcome;
    }
    return UNIFY_OK;
}

static Unified bind(Walk *walk, const Type *unknown, const Type *type) {
    Infer *infer = walk->infer;
    // Moving the shorter list of waiters keeps a long chain of unknowns near linear.
    if (type->kind == TYPE_UNKNOWN
        && unknown_of(infer, type)->waiters.len < unknown_of(infer, unknown)->waiters.len)
        return bind(walk, type, unknown);
    Unified outcome = admit(&(Walk){infer, WALK_BUDGET}, unknown, type);
    if (outcome) return outcome;
    Unknown *entry = unknown_of(infer, unknown);
    entry->bound = type;
    WantedList *heirs =
        type->kind == TYPE_UNKNOWN ? &unknown_of(infer, type)->waiters : &infer->checker->solver->woken;
    VEC_EACH (waiter, entry->waiters)
        if (!(*waiter)->settled) VEC_PUSH(infer->arena, heirs, *waiter);
    return UNIFY_OK;
}

static Unified equate(Walk *walk, const Type *left, const Type *right);

static Unified equate_each(Walk *walk, TypeList left, TypeList right) {
    for (uint32_t i = 0; i < left.len; i++) {
        Unified outcome = equate(walk, left.items[i], right.items[i]);
        if (outcome) return outcome;
    }
    return UNIFY_OK;
}

// `f a` against `Result e b` makes `f` stand for `Result e`.
static Unified equate_applied(Walk *walk, const Type *applied, const Type *other) {
    if (other->kind == TYPE_APPLY && other->args.len < applied->args.len)
        return equate_applied(walk, other, applied);
    TypeList args = {applied->args.items + 1, applied->args.len - 1, 0}, other_args;
    const Type *other_head = type_split(walk->infer->types, other, args.len, &other_args);
    if (!other_head) return UNIFY_DIFFERENT;
    Unified outcome = equate(walk, applied->args.items[0], other_head);
    return outcome ? outcome : equate_each(walk, args, other_args);
}

static Unified equate(Walk *walk, const Type *left, const Type *right) {
    if (walk->budget-- < 0) return UNIFY_TOO_LARGE;
    left = resolve(walk->infer, left);
    right = resolve(walk->infer, right);
    walk->infer->failed |= left->has_error || right->has_error;
    if (left == right) return UNIFY_OK;
    if (left->kind == TYPE_UNKNOWN) return bind(walk, left, right);
    if (right->kind == TYPE_UNKNOWN) return bind(walk, right, left);
    if (left->kind == TYPE_ERROR || right->kind == TYPE_ERROR) return UNIFY_OK;
    if (left->kind == TYPE_APPLY) return equate_applied(walk, left, right);
    if (right->kind == TYPE_APPLY) return equate_applied(walk, right, left);
    if (left->kind != right->kind || left->data != right->data || left->index != right->index
        || left->args.len != right->args.len)
        return UNIFY_DIFFERENT;
    return left->mode != right->mode ? UNIFY_MODES : equate_each(walk, left->args, right->args);
}

// Leaves it open whether a pure function is used as one in IO, as the first item of `[quiet, print]` is.
static const Type *open_last_arrow(Infer *infer, const Type *function) {
    const Type *result = resolve(infer, function_result(function)),
               *effect = resolve(infer, function_effect(function));
    if (effect != infer->builtin->pure) return function;
    if (result->kind == TYPE_FUNCTION)
        result = open_last_arrow(infer, result);
    else
        effect = fresh_effect(infer);
    return type_function(infer->types, function->mode, function_param(function), result, effect);
}

static Unified admit_as(Walk *walk, const Type *found, const Type *expected) {
    Infer *infer = walk->infer;
    found = resolve(infer, found);
    expected = resolve(infer, expected);
    if (found->kind != TYPE_FUNCTION || found == expected || walk->budget-- < 0)
        return equate(walk, found, expected);
    if (expected->kind == TYPE_UNKNOWN) return equate(walk, open_last_arrow(infer, found), expected);
    if (expected->kind != TYPE_FUNCTION || found->mode != expected->mode)
        return equate(walk, found, expected);

    // What is lent for writing goes both ways.
    Unified outcome = found->mode == MODE_INOUT
                          ? equate(walk, function_param(expected), function_param(found))
                          : admit_as(walk, function_param(expected), function_param(found));
    if (!outcome) outcome = admit_as(walk, function_result(found), function_result(expected));
    if (!outcome)
        want(infer, (Wanted){.kind = WANTED_EFFECT,
                             .span = walk->span,
                             .subject = function_effect(found),
                             .other = function_effect(expected)});
    return outcome;
}

Unified unify(Infer *infer, const Type *left, const Type *right) {
    Unified outcome = infer->gave_up ? UNIFY_OK : equate(&(Walk){infer, WALK_BUDGET}, left, right);
    solver_settle(infer->checker->solver);
    return outcome;
}

Unified subsume(Infer *infer, const Type *found, const Type *expected, Span span) {
    Unified outcome =
        infer->gave_up ? UNIFY_OK : admit_as(&(Walk){infer, WALK_BUDGET, span}, found, expected);
    solver_settle(infer->checker->solver);
    return outcome;
}
