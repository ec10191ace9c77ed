// Whether a constraint holds: because a signature around it grants it, or because an instance provides it.
#include "types/hidden.h"
#include "types/infer/infer.h"
#include "types/instance.h"

// Instances whose contexts are larger than their heads could ask for more without end.
enum { MAX_EXPANSIONS = 4 * TYPE_MAX_NODES, MAX_GROWTH = 200, MAX_GIVENS = 1000 };

static bool same_constraint(Constraint left, Constraint right) {
    for (uint32_t i = 0; i < left.args.len && left.class == right.class; i++)
        if (left.args.items[i] != right.args.items[i]) return false;
    return left.class == right.class;
}

static void add_given(Checker *checker, ConstraintList *givens, Constraint given) {
    if (givens->len >= MAX_GIVENS) return;
    VEC_EACH (known, *givens)
        if (same_constraint(*known, given)) return;
    VEC_PUSH(checker->arena, givens, given);
    VEC_EACH (super, given.class->supers)
        add_given(checker, givens, constraint_substitute(checker->types, *super, given.args));
}

const Generics *generics_extend(Checker *checker, const Generics *outer, const Scheme *scheme) {
    Generics *inner = ARENA_NEW(checker->arena, Generics, scheme->params, scheme->arities, outer->givens,
                                outer->has_open_effect || (scheme->type && scheme->type->has_open_effect));
    VEC_UNSHARE(checker->arena, &inner->givens);
    VEC_EACH (constraint, scheme->constraints)
        add_given(checker, &inner->givens, *constraint);
    return inner;
}

// Matching

typedef enum { MATCH_NO, MATCH_MAYBE, MATCH_YES } Match;

typedef struct {
    Wanted *wanted;
    const Type **bound; // For an instance's parameters; null where the pattern's parameters are rigid.
    TypeList blockers;  // The unknowns that a MATCH_MAYBE depends on.
} Matcher;

static Match match(Matcher *matcher, const Type *pattern, const Type *type, bool rigid) {
    if (!rigid && pattern->kind == TYPE_PARAM) {
        if (matcher->bound[pattern->index]) return match(matcher, matcher->bound[pattern->index], type, true);
        matcher->bound[pattern->index] = type;
        return MATCH_YES;
    }
    // Effects choose no instance. They are compared once one is chosen.
    if ((pattern == type && (rigid || !pattern->has_param)) || pattern->kind == TYPE_EFFECT) return MATCH_YES;
    const Type *head = type->kind == TYPE_APPLY ? type->args.items[0] : type;
    if (head->kind == TYPE_UNKNOWN || pattern->kind == TYPE_UNKNOWN) {
        VEC_PUSH(matcher->wanted->infer->arena, &matcher->blockers,
                 head->kind == TYPE_UNKNOWN ? head : pattern);
        return MATCH_MAYBE;
    }
    if (pattern->kind != type->kind || pattern->data != type->data || pattern->index != type->index
        || pattern->mode != type->mode || pattern->args.len != type->args.len)
        return MATCH_NO;
    Match outcome = MATCH_YES;
    for (uint32_t i = 0; i < type->args.len && outcome != MATCH_NO; i++) {
        Match part = match(matcher, pattern->args.items[i], type->args.items[i], rigid);
        if (part < outcome) outcome = part;
    }
    return outcome;
}

static Match match_head(Matcher *matcher, Constraint head, bool rigid) {
    uint32_t earlier = matcher->blockers.len;
    Match outcome = MATCH_YES;
    for (uint32_t i = 0; i < head.args.len && outcome != MATCH_NO; i++) {
        if (class_determines(head.class, i)) continue;
        Match part = match(matcher, head.args.items[i], matcher->wanted->constraint.args.items[i], rigid);
        if (part < outcome) outcome = part;
    }
    if (outcome == MATCH_NO) matcher->blockers.len = earlier;
    return outcome;
}

static void fail(Wanted *wanted) {
    VEC_PUSH(wanted->infer->arena, &wanted->infer->missing, wanted);
    wanted->infer->failed = true;
}

static void agree_with(Wanted *wanted, Constraint head) {
    for (uint32_t i = 0; i < head.args.len; i++) {
        const Type *arg = wanted->constraint.args.items[i];
        if (class_determines(head.class, i))
            expect_type(wanted->infer, head.args.items[i], arg, wanted->span);
        else if (unify(wanted->infer, head.args.items[i], arg) != UNIFY_OK)
            fail(wanted);
    }
}

// Closed sets

static Match match_closed(Matcher *matcher, Closed closed, const Type *type) {
    Infer *infer = matcher->wanted->infer;
    if (type->kind == TYPE_UNKNOWN) {
        VEC_PUSH(infer->arena, &matcher->blockers, type);
        return MATCH_MAYBE;
    }
    VEC_EACH (given, infer->generics->givens)
        if (given->args.items[0] == type && closed_within(given->class->closed, closed)) return MATCH_YES;
    if (closed == CLOSED_PLAIN && type_builtin(type) == BUILTIN_FIXED)
        return match_closed(matcher, closed, type_element(type));
    if (closed_admits(infer->types, closed, type)) return MATCH_YES;
    VEC_EACH (arg, type->args)
        if (closed == CLOSED_PLAIN && match_closed(matcher, closed, *arg) == MATCH_MAYBE) return MATCH_MAYBE;
    return MATCH_NO;
}

// Instances

static void use_instance(Matcher *matcher, const Instance *instance) {
    Wanted *wanted = matcher->wanted;
    Infer *infer = wanted->infer;
    TypeList args = {matcher->bound, instance->params.len, 0};
    for (uint32_t i = 0; i < args.len; i++)
        if (!args.items[i]) args.items[i] = fresh_of_arity(infer, instance->arities.items[i]);
    agree_with(wanted, constraint_substitute(infer->types, instance->head, args));
    VEC_EACH (needed, instance->context) {
        if (instance->blanket && needed->class->closed == instance->blanket) continue;
        Constraint next = constraint_substitute(infer->types, *needed, args);
        bool grows = next.args.items[0]->nodes > wanted->constraint.args.items[0]->nodes;
        wanted->origin->expansions += grows ? MAX_EXPANSIONS / MAX_GROWTH : 1;
        if (wanted->origin->expansions > MAX_EXPANSIONS) {
            fail(wanted);
            return;
        }
        want(infer, (Wanted){.kind = WANTED_INSTANCE,
                             .span = wanted->span,
                             .origin = wanted->origin,
                             .constraint = next});
    }
}

static bool try_instances(Matcher *matcher, InstanceList instances) {
    const Type *first = matcher->wanted->constraint.args.items[0];
    VEC_EACH (it, instances) {
        const Instance *instance = *it;
        if (instance->blanket && match_closed(matcher, instance->blanket, first) != MATCH_YES) continue;
        matcher->bound = ARENA_ARRAY(matcher->wanted->infer->arena, const Type *, instance->params.len);
        if (match_head(matcher, instance->head, false) != MATCH_YES) continue;
        use_instance(matcher, instance);
        return true;
    }
    return false;
}

static bool try_givens(Matcher *matcher, ConstraintList givens) {
    VEC_EACH (given, givens) {
        if (given->class != matcher->wanted->constraint.class
            || match_head(matcher, *given, true) != MATCH_YES)
            continue;
        agree_with(matcher->wanted, *given);
        return true;
    }
    return false;
}

static bool try_all(Matcher *matcher) {
    Wanted *wanted = matcher->wanted;
    const Class *class = wanted->constraint.class;
    const Type *deciding = wanted->constraint.args.items[class_deciding_param(class)];
    const Type *head = deciding->kind == TYPE_APPLY ? deciding->args.items[0] : deciding;
    if (head->kind == TYPE_UNKNOWN) {
        VEC_PUSH(wanted->infer->arena, &matcher->blockers, head);
        return false;
    }
    if (class->closed) return match_closed(matcher, class->closed, deciding) == MATCH_YES;
    if (try_givens(matcher, wanted->generics->givens)) return true;
    VEC_EACH (arg, wanted->constraint.args)
        if (type_is_hidden(*arg) && try_givens(matcher, hidden_constraints(wanted->infer->types, *arg, *arg)))
            return true;
    return (deciding->data && try_instances(matcher, class_instances(class, deciding->data)))
           || try_instances(matcher, class_instances(class, nullptr));
}

void instance_try(Wanted *wanted) {
    Infer *infer = wanted->infer;
    VEC_EACH (arg, wanted->constraint.args) {
        *arg = resolve_deep(infer, *arg, wanted->span);
        infer->failed |= (*arg)->has_error;
        if ((*arg)->has_error) return;
    }
    Matcher matcher = {.wanted = wanted};
    if (try_all(&matcher)) return;
    if (matcher.blockers.len == 0) fail(wanted);
    VEC_EACH (blocker, matcher.blockers)
        wanted_wait(wanted, *blocker);
}

// Reports

static void advise(Diag *diag, const Wanted *wanted, const char *shown) {
    static const char *const derivable[] = {"Eq", "Ord", "Show", "Hash"};
    const Class *class = wanted->constraint.class;
    const Type *type = wanted->constraint.args.items[class_deciding_param(class)];
    if (type->kind == TYPE_PARAM || type->kind == TYPE_APPLY) {
        diag_help(diag, "add `%s =>` to the signature", shown);
    } else if (type->kind == TYPE_FUNCTION) {
        diag_help(diag, "this is a function: an argument may be missing");
    } else if (class == wanted->infer->items->num && type == wanted->infer->builtin->string) {
        diag_help(diag, "`++` joins strings");
    } else if (class->closed) {
        diag_note(diag, "`%s` is a fixed set of types", class->name->text);
    } else if (!class->module->standard
               || (type->data && type->data->module && !type->data->module->standard)) {
        bool derives = false;
        for (size_t i = 0; i < sizeof derivable / sizeof *derivable; i++)
            derives |= class->module->standard && symbol_is(class->name, derivable[i]);
        if (derives)
            diag_help(diag, "add `deriving (%s)` to the declaration of `%s`", class->name->text,
                      type->data->name->text);
        else
            diag_help(diag, "write an `instance %s`", shown);
    }
}

void instance_report_missing(const Wanted *wanted) {
    Infer *infer = wanted->infer;
    const Origin *origin = wanted->origin;
    Constraint constraint = wanted->constraint;
    bool explained = constraint.class->broken;
    VEC_EACH (arg, constraint.args) {
        *arg = resolve_deep(infer, *arg, wanted->span);
        explained |= type_is_broken(infer->checker, *arg);
    }
    if (explained && infer->checker->diags->errors > 0) return;

    if (origin->expansions > MAX_EXPANSIONS) constraint = origin->constraint;
    const char *shown = constraint_show(infer->arena, constraint, wanted->generics->names);
    if (origin->is_literal && constraint.args.items[0]->kind != TYPE_PARAM) {
        bool is_whole = origin->constraint.class == infer->items->num;
        Diag *diag = INFER_ERROR(infer, "type-mismatch", wanted->span, "expected `%s`, found %s",
                                 show_type(infer, wanted->generics, origin->constraint.args.items[0]),
                                 is_whole ? "a number" : "a number with a fraction");
        diag_note(diag, "there is no instance `%s`", shown);
        if (constraint.args.items[0] == infer->builtin->boolean)
            diag_help(diag, "a number is no condition: write `True`, or compare it, as in `n /= 0`");
        return;
    }
    Diag *diag = INFER_ERROR(infer, "missing-instance", wanted->span, "there is no instance `%s`", shown);
    const Instance *instance = infer->definition ? infer->definition->instance : nullptr;
    if (instance && instance->derived) {
        const char *class = instance->head.class->name->text;
        diag_primary(diag, "deriving `%s` needs one for each field", class);
        TypeKind kind = constraint.args.items[0]->kind;
        if (kind == TYPE_DATA)
            advise(diag, wanted, shown);
        else
            diag_help(diag, "remove `%s` from `deriving`, and write its instance by hand", class);
        return;
    }
    if (origin->name) diag_primary(diag, "`%s` needs one", origin->name->text);
    if (origin->expansions > MAX_EXPANSIONS)
        diag_note(diag, "the instances that it needs ask for others without end");
    else
        advise(diag, wanted, shown);
}
