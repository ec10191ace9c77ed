// The queue of what is wanted, and the rule for effects.
#include "types/infer/infer.h"

static void report_effect(const Wanted *wanted, const Type *performed, const Type *allowed) {
    const Frame *frame = wanted->frame;
    Infer *infer = wanted->infer;
    const char *cause = wanted->name ? arena_format(infer->arena, "`%s`", wanted->name->text) : "this";
    const char *effect = type_show(infer->arena, performed, (NameList){});
    const char *purity = allowed->has_open_effect ? "pure whenever the function that it is given is" : "pure";
    Diag *diag =
        INFER_ERROR(infer, "io-in-pure", wanted->span, "%s is in `%s`, but %s", cause, effect,
                    !frame        ? "a pure function is expected"
                    : frame->name ? arena_format(infer->arena, "`%s` is %s", frame->name->text, purity)
                                  : "the lambda around it must be pure");
    const Definition *method = infer->definition->implements.definition;
    if (!frame || !frame->name) {
        diag_help(diag, "a function that may be given an action says so in its type, with `IO?` or `IO`; or "
                        "use a `for` loop");
    } else if (method && frame->name == infer->definition->name) {
        diag_label(diag, method->span, "the type class declares it so");
        diag_help(diag, "an instance cannot add `IO` to a method: do the input or output before the call, or "
                        "in a function of your own");
    } else if (infer->definition->kind == DEFINITION_STATIC) {
        diag_help(diag, "a `static var` starts as a constant");
    } else if (infer->definition->is_upgrade && frame->name == infer->definition->name) {
        diag_help(diag, "a migration is always pure: make the new value from the old one alone");
    } else {
        diag_label(diag, frame->span, "its type has no `%s`", effect);
        diag_help(diag, "put `%s` before the result type of `%s`", effect, frame->name->text);
    }
}

// Effects flow one way, so each unknown one ends as the least that its uses allow.
static void effect_try(Wanted *wanted) {
    Infer *infer = wanted->infer;
    const Type *performed = resolve(infer, wanted->subject), *allowed = resolve(infer, wanted->other);
    if (performed == infer->builtin->pure || allowed == infer->builtin->io || performed == allowed) return;
    if (performed->kind == TYPE_UNKNOWN) {
        wanted_wait(wanted, performed);
    } else if (performed->has_open_effect && allowed->kind == TYPE_UNKNOWN) {
        if (!infer->checker->solver->closes_effects)
            wanted_wait(wanted, allowed);
        else
            unify(infer, allowed,
                  unknown_of(infer, allowed)->sees_open_effect ? performed : infer->builtin->io);
    } else if (performed->has_io && unify(infer, performed, allowed) != UNIFY_OK) {
        report_effect(wanted, performed, allowed);
    }
}

void wanted_wait(Wanted *wanted, const Type *unknown) {
    wanted->settled = false;
    VEC_PUSH(wanted->infer->arena, &unknown_of(wanted->infer, unknown)->waiters, wanted);
}

void wanted_try(Wanted *wanted) {
    if (wanted->settled) return;
    wanted->settled = true;
    Infer *infer = wanted->infer;
    if (infer->gave_up) return;
    const Generics *current = infer->generics;
    infer->generics = wanted->generics;
    if (wanted->kind == WANTED_EFFECT)
        effect_try(wanted);
    else if (wanted->kind == WANTED_INSTANCE)
        instance_try(wanted);
    else
        shape_try(wanted);
    infer->generics = current;
}

void solver_settle(Solver *solver) {
    if (solver->settling) return;
    solver->settling = true;
    for (uint32_t i = 0; i < solver->woken.len; i++)
        wanted_try(solver->woken.items[i]);
    solver->woken.len = 0;
    solver->settling = false;
}

void want(Infer *infer, Wanted wanted) {
    if (wanted.kind == WANTED_EFFECT
        && (wanted.subject == infer->builtin->pure || wanted.other == infer->builtin->io))
        return;
    wanted.infer = infer;
    wanted.generics = infer->generics;
    Wanted *kept = arena_copy(infer->arena, &wanted, sizeof wanted);
    wanted_try(kept);
    if (!kept->settled) VEC_PUSH(infer->arena, &infer->wanted, kept);
}

void want_instance(Infer *infer, Constraint constraint, Span span, Symbol name) {
    constraint.args = type_list_copy(infer->arena, constraint.args);
    want(infer, (Wanted){.kind = WANTED_INSTANCE,
                         .span = span,
                         .constraint = constraint,
                         .origin = ARENA_NEW(infer->arena, Origin, .constraint = constraint, .name = name)});
}
