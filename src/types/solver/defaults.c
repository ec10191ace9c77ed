// The end of inference: what is still unknown is generalised, or takes its default.
#include "types/infer/infer.h"
#include "types/instance.h"

typedef struct {
    Infer **members;
    uint32_t count;
    Scheme scheme;
} Group;

typedef void Visit(Group *group, Wanted *wanted);

// Those that are added on the way are visited too.
static void each_unsettled(Group *group, WantedKind kind, Visit *visit) {
    for (uint32_t m = 0; m < group->count; m++) {
        const WantedList *list = &group->members[m]->wanted;
        for (uint32_t i = 0; i < list->len; i++)
            if (!list->items[i]->settled && list->items[i]->kind == kind) visit(group, list->items[i]);
    }
}

static void retry(Group *, Wanted *wanted) {
    wanted_try(wanted);
}

static void default_shape(Group *, Wanted *wanted) {
    wanted->infer->generics = wanted->generics;
    shape_default(wanted);
}

// Generalising

static void generalise_type(Group *group, const Type *type) {
    enum { LETTERS = 26 };
    Infer *infer = group->members[0];
    if (!type->has_unknown) return;
    VEC_EACH (arg, type->args)
        generalise_type(group, *arg);
    if (type->kind != TYPE_UNKNOWN) return;
    Unknown *unknown = unknown_of(infer, type);
    if (unknown->bound || unknown->arity == ARITY_EFFECT) return;
    uint32_t index = group->scheme.params.len;
    unknown->bound = type_param(infer->types, FIRST_GENERALISED + index);
    const char *name = index < LETTERS ? arena_format(infer->arena, "%c", 'a' + (int)index)
                                       : arena_format(infer->arena, "t%u", index);
    VEC_PUSH(infer->arena, &group->scheme.params, checker_symbol(infer->checker, name));
    VEC_PUSH(infer->arena, &group->scheme.arities, unknown->arity);
}

static bool mentions_generalised(const Type *type) {
    if (type->kind == TYPE_PARAM) return type->index >= FIRST_GENERALISED;
    VEC_EACH (arg, type->args)
        if ((*arg)->has_param && mentions_generalised(*arg)) return true;
    return false;
}

static bool is_listed(ConstraintList list, Constraint constraint) {
    VEC_EACH (known, list) {
        bool same = known->class == constraint.class;
        for (uint32_t i = 0; i < constraint.args.len && same; i++)
            same = known->args.items[i] == constraint.args.items[i];
        if (same) return true;
    }
    return false;
}

// A constraint on a parameter becomes the caller's to meet.
static void quantify(Group *group, Wanted *wanted) {
    Infer *infer = wanted->infer;
    Constraint constraint = wanted->constraint;
    bool is_generic = false;
    for (uint32_t i = 0; i < constraint.args.len; i++)
        is_generic |= !class_determines(constraint.class, i)
                      && mentions_generalised(resolve_deep(infer, constraint.args.items[i], wanted->span));
    if (!is_generic) return;
    wanted->settled = true;
    VEC_EACH (arg, constraint.args) {
        generalise_type(group, resolve_deep(infer, *arg, wanted->span));
        *arg = resolve_deep(infer, *arg, wanted->span);
    }
    if (!is_listed(group->scheme.constraints, constraint))
        VEC_PUSH(infer->arena, &group->scheme.constraints, constraint);
}

static void generalise_group(Group *group) {
    for (uint32_t m = 0; m < group->count; m++) {
        Infer *member = group->members[m];
        generalise_type(group, resolve_deep(member, member->type, member->definition->span));
    }
    for (uint32_t before = 0; before < group->scheme.params.len;) {
        before = group->scheme.params.len;
        each_unsettled(group, WANTED_INSTANCE, quantify);
    }
}

// Defaulting

static bool implies(const Class *class, const Class *goal, Closed closed) {
    if (class == goal || closed_within(class->closed, closed)) return true;
    VEC_EACH (super, class->supers)
        if (implies(super->class, goal, closed)) return true;
    return false;
}

static const Type *deciding_type(Wanted *wanted) {
    Constraint constraint = wanted->constraint;
    return resolve(wanted->infer, constraint.args.items[class_deciding_param(constraint.class)]);
}

static void default_float(Group *, Wanted *wanted) {
    Infer *infer = wanted->infer;
    if (deciding_type(wanted)->kind == TYPE_UNKNOWN
        && implies(wanted->constraint.class, infer->items->fractional, CLOSED_FLOATING))
        unify(infer, deciding_type(wanted), infer->builtin->f64);
}

static void default_integer(Group *, Wanted *wanted) {
    Infer *infer = wanted->infer;
    if (deciding_type(wanted)->kind == TYPE_UNKNOWN
        && implies(wanted->constraint.class, infer->items->num, CLOSED_NUMERIC))
        unify(infer, deciding_type(wanted), infer->builtin->integer);
}

// Nothing looks at the elements in `print []`.
static bool unit_serves(Infer *infer, const Type *unknown) {
    if (unknown->kind != TYPE_UNKNOWN) return false;
    VEC_EACH (waiter, unknown_of(infer, unknown)->waiters) {
        const Class *class = (*waiter)->constraint.class;
        if (!(*waiter)->settled && (!class || class_instances(class, infer->builtin->unit->data).len == 0))
            return false;
    }
    return true;
}

static void default_unit(Group *, Wanted *wanted) {
    Infer *infer = wanted->infer;
    if (unit_serves(infer, deciding_type(wanted))) unify(infer, deciding_type(wanted), infer->builtin->unit);
    wanted_try(wanted);
    if (wanted->settled) return;
    wanted->settled = true;
    if (infer->failed) return;
    const Origin *origin = wanted->origin;
    Diag *diag = INFER_ERROR(infer, "ambiguous-type", wanted->span,
                             "nothing says which instance of `%s` is meant here",
                             wanted->constraint.class->name->text);
    if (origin->name) diag_primary(diag, "`%s` works at several types", origin->name->text);
    diag_help(diag, "write the type, as in `(x :: T)`");
}

static bool must_be_fractional(Infer *infer, const Type *unknown) {
    VEC_EACH (wanted, infer->wanted)
        if (!(*wanted)->settled && (*wanted)->kind == WANTED_INSTANCE && deciding_type(*wanted) == unknown
            && implies((*wanted)->constraint.class, infer->items->fractional, CLOSED_FLOATING))
            return true;
    return false;
}

// An overloaded literal is matched by a guard, which cannot stand for part of an or-pattern, or precede a
// `where`.
static void default_unguardable_literals(Infer *infer) {
    VEC_EACH (pending, infer->literals) {
        if (!pending->pattern || literal_may_be_guard(pending)) continue;
        const Type *type = resolve(infer, pending->pattern->type);
        if (type->kind == TYPE_UNKNOWN && pending->literal.kind <= AST_LITERAL_FLOAT)
            unify(infer, type,
                  must_be_fractional(infer, type) ? infer->builtin->f64 : infer->builtin->integer);
    }
}

Scheme solver_conclude(Infer **members, uint32_t count, bool generalise) {
    Group group = {members, count};
    // Two unknowns that became one woke nobody.
    each_unsettled(&group, WANTED_INSTANCE, retry);
    for (WantedKind kind = 0; kind < WANTED_INSTANCE; kind++)
        each_unsettled(&group, kind, default_shape);
    for (uint32_t m = 0; m < count && generalise; m++)
        default_unguardable_literals(members[m]);
    if (generalise) generalise_group(&group);
    each_unsettled(&group, WANTED_INSTANCE, default_float);
    each_unsettled(&group, WANTED_INSTANCE, default_integer);
    each_unsettled(&group, WANTED_INSTANCE, default_unit);
    Solver *solver = members[0]->checker->solver;
    solver->closes_effects = true;
    each_unsettled(&group, WANTED_EFFECT, retry);
    solver->closes_effects = false;
    for (uint32_t m = 0; m < count; m++)
        VEC_EACH (missing, members[m]->missing)
            instance_report_missing(*missing);
    return group.scheme;
}
