// Looking into a callee.
//
// One that does not recurse is run in place. One that does becomes an unknown function, with an equation for
// each call that the fuel reaches. One with a loop or an effect is known by its contract alone, unless the
// loop can be unrolled.
#include "core/build.h"
#include "prove/machine.h"

// In instructions, for each call that an audited function makes.
enum { CODE_BUDGET = 400, GHOST_BUDGET = 30000, MAX_DEPTH = 2000 };

typedef struct {
    Outcome outcome;
    uint32_t fuel;
    bool is_ghost;
} Remembered;

// A closure that holds a `var` gives different results for the same arguments. It is only ever an argument.
bool is_stateless(const Frame *frame, Term value) {
    bool may_be_function =
        value->type->kind == TYPE_FUNCTION
        || (value->type->kind == TYPE_PARAM && frame->attempt->prover->has_function_instances);
    if (!may_be_function || value->kind == TERM_FIELD || value->kind == TERM_AT) return true;
    if (map_get(&frame->attempt->stateful, value->id)) return false;
    if (value->kind != TERM_IF && !(value->symbol && value->symbol->kind == SYMBOL_CLOSURE))
        return frame->run_context.is_pure;
    VEC_EACH (part, value->args)
        if (!is_stateless(frame, *part)) return false;
    return true;
}

static bool is_deterministic(const Frame *frame, const Callable *callee, TermList args) {
    // A lambda's effect is not in its definition's type.
    if (!callee->group->is_deterministic
        || (callee->function->is_lifted ? !frame->run_context.is_pure
                                        : !callable_is_pure(callee, frame_calls_pure_instance(frame))))
        return false;
    VEC_EACH (arg, args)
        if (!is_stateless(frame, *arg)) return false;
    return true;
}

static Outcome as_unknown_function(Frame *frame, Callable *callee, TermList args, Term result) {
    Terms *terms = frame->terms;
    Function *function = callee->function;
    Outcome outcome = {result, terms->falsehood, terms->truth, ARENA_ARRAY(terms->arena, Term, args.len)};
    if (callee->group->may_trap || !group_terminates(frame->attempt->prover, callee->group))
        outcome.fails = term_apply(terms, (TermSymbol){SYMBOL_FAILS, function, callee->types},
                                   terms->builtin->boolean, args);
    for (uint32_t i = 0; i < args.len; i++)
        if (core_param(function, i)->mode == MODE_INOUT)
            outcome.leaves[i] = term_apply(terms, (TermSymbol){SYMBOL_LEAVES, function, callee->types, i},
                                           args.items[i]->type, args);
    return outcome;
}

static Term equation(Terms *terms, Outcome call, Outcome body, uint32_t arity) {
    Term same = term_same(terms, call.value, body.value);
    for (uint32_t i = 0; i < arity; i++)
        if (call.leaves[i]) same = term_and(terms, same, term_same(terms, call.leaves[i], body.leaves[i]));
    return term_and(
        terms, body.facts,
        term_and(terms, term_same(terms, call.fails, body.fails), term_or(terms, body.fails, same)));
}

static bool is_affordable(const Callable *callee, RunContext run_context) {
    return callee->outline && !callee->is_runaway && run_context.depth < MAX_DEPTH
           && *run_context.budget >= callee->outline->size;
}

static bool may_enter(const Callable *callee, RunContext run_context) {
    return is_affordable(callee, run_context) && callee->outline->loops.len == 0;
}

static Outcome enter(Frame *frame, Callable *callee, TermList args, RunContext run_context) {
    *run_context.budget -= callee->outline->size;
    run_context.depth++;
    attempt_note_unfolded(frame->attempt, callee->function->definition);
    Frame inner = frame_open(frame->attempt, callee, run_context);
    Outcome outcome = frame_run(&inner, args);
    if (!callee->may_release || !outcome.value) return outcome;
    Terms *terms = frame->terms;
    TermSymbol release = {SYMBOL_FAILS, callee->function, callee->types, .index = 1};
    outcome.fails = term_or(terms, outcome.fails, term_apply(terms, release, terms->builtin->boolean, args));
    return outcome;
}

// It has no value unless every loop that the call meets has constant bounds.
static Outcome enter_loops(Frame *frame, Callable *callee, TermList args, RunContext run_context) {
    const Outline *outline = callee->outline;
    bool is_counted =
        is_affordable(callee, run_context) && outline->loops.len > 0 && !callee->group->is_recursive;
    for (uint32_t i = 0; is_counted && i < outline->loops.len; i++)
        is_counted = outline->loops.items[i].limit;
    frame->attempt->may_unroll |= is_counted;
    return is_counted && frame->attempt->strategy.unrolls ? enter(frame, callee, args, run_context)
                                                          : (Outcome){};
}

static Term method_value(Terms *terms, const Callable *method) {
    const Type *type =
        type_substitute(terms->types, method->function->definition->scheme.type, method->types);
    return term_apply(terms, (TermSymbol){SYMBOL_CLOSURE, method->function, method->types},
                      type_erase_effects(terms->types, type), (TermList){});
}

static bool are_constants(TermList args) {
    VEC_EACH (arg, args)
        if (!(*arg)->is_constant) return false;
    return true;
}

// A part of the library is not to blame for coming when its callers have spent the budget.
static bool is_too_large(const Callable *callee, RunContext run_context) {
    return callee->outline && *run_context.budget < callee->outline->size
           && (run_context.depth == 0 || !callee->function->definition->module->standard);
}

static Outcome unfold_deterministic(Frame *frame, Callable *callee, TermList args, Term result,
                                    RunContext run_context) {
    bool enters = may_enter(callee, run_context);
    // A real call of more than a few steps is first judged by its contract alone.
    if (enters && !run_context.is_ghost && frame->attempt->strategy.fuel == 1 && !callee->group->is_plain
        && callee->contract && callee->contract->conditions.len > 0) {
        frame->attempt->ran_out_of_fuel = true;
        enters = false;
    }
    if (enters && !callee->group->is_recursive) return enter(frame, callee, args, run_context);
    Outcome unrolled = enter_loops(frame, callee, args, run_context);
    if (unrolled.value) return unrolled;
    // On constants no branch is left open, so unfolding needs no fuel.
    bool computes = run_context.is_ghost && args.len > 0 && are_constants(args);
    frame->attempt->ran_out_of_fuel |= enters && !computes && run_context.fuel == 0;
    enters = enters && (computes || run_context.fuel > 0)
             && recursion_is_founded(frame->attempt->prover, callee->group);
    if (enters && computes) return enter(frame, callee, args, run_context);

    Outcome call = as_unknown_function(frame, callee, args, result);
    call.facts = triggers_fire(frame, result);
    if (callee->function->kind == FUNCTION_METHOD && args.len == 2)
        note_comparison(frame, method_value(frame->terms, callee), args, call);
    const char *reason = callee->outline && callee->outline->loops.len > 0 ? "it has a loop"
                         : callee->group->is_founded == FINDING_NO         ? "it is not shown to terminate"
                         : is_too_large(callee, run_context)               ? "it is too large"
                                                                           : nullptr;
    if (!enters && reason) {
        map_put(frame->terms->arena, &frame->attempt->unopened, call.value->id, reason);
        map_put(frame->terms->arena, &frame->attempt->unopened, call.fails->id, reason);
    }
    if (!enters) return call;
    run_context.fuel--;
    call.facts = term_and(frame->terms, call.facts,
                          equation(frame->terms, call, enter(frame, callee, args, run_context), args.len));
    return call;
}

Outcome unfold_call(Frame *frame, Callable *callee, TermList args) {
    Terms *terms = frame->terms;
    Attempt *attempt = frame->attempt;
    Function *function = callee->function;
    const Type *type = type_substitute(terms->types, function->result, callee->types);
    CallableGroup *group = callable_group(&attempt->prover->callables, callee);
    RunContext run_context = frame->run_context;
    if (!run_context.budget)
        run_context.budget =
            ARENA_NEW(terms->arena, int64_t, run_context.is_ghost ? GHOST_BUDGET : CODE_BUDGET);
    if (callee->takes_witnesses || !is_deterministic(frame, callee, args)) {
        // A function that only hands a callback on is known by those that it hands it to.
        bool is_wrapper = group->is_deterministic && callable_is_pure(callee, true) && !callee->contract;
        if ((function->is_lifted || is_wrapper) && !group->is_recursive && may_enter(callee, run_context))
            return enter(frame, callee, args, run_context);
        Outcome outcome = outcome_unknown(frame, args, type);
        if (function->attributes.no_return.present) outcome.fails = terms->truth;
        return outcome;
    }

    run_context.is_pure = true;
    Term key =
        term_apply(terms, (TermSymbol){SYMBOL_FAILS, function, callee->types}, terms->builtin->boolean, args);
    const Remembered *known = map_get(&attempt->outcomes, key->id);
    if (known && known->fuel >= run_context.fuel && known->is_ghost == run_context.is_ghost)
        return known->outcome;
    Term result = term_apply(terms, (TermSymbol){SYMBOL_RESULT, function, callee->types}, type, args);
    Outcome outcome = unfold_deterministic(frame, callee, args, result, run_context);
    if (function->attributes.no_return.present) outcome.fails = terms->truth;
    map_put(terms->arena, &attempt->outcomes, key->id,
            ARENA_NEW(terms->arena, Remembered, outcome, run_context.fuel, run_context.is_ghost));
    return outcome;
}
