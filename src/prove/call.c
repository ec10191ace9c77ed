// Calls and closures, with the contracts on either side of them.
#include "core/build.h"
#include "prove/machine.h"

Outcome outcome_unknown(Frame *frame, TermList args, const Type *result) {
    Terms *terms = frame->terms;
    Outcome outcome = {term_fresh(terms, result), term_fresh(terms, terms->builtin->boolean), terms->truth,
                       ARENA_ARRAY(terms->arena, Term, args.len)};
    for (uint32_t i = 0; i < args.len; i++)
        outcome.leaves[i] = term_fresh(terms, args.items[i]->type);
    return outcome;
}

Term outcomes_agree(Terms *terms, Outcome left, Outcome right) {
    return term_if(terms, left.fails, right.fails,
                   term_and(terms, term_not(terms, right.fails), term_same(terms, left.value, right.value)));
}

static TermList joined(Arena *arena, TermList first, TermList second) {
    VEC_UNSHARE(arena, &first);
    VEC_EACH (term, second)
        VEC_PUSH(arena, &first, *term);
    return first;
}

static const Type *type_in(const Frame *frame, const Callable *callee, const Type *type) {
    return type_substitute(frame->terms->types, type, callee->types);
}

// `args`, and any values at all for the parameters after the first `kept`.
static TermList completed(Frame *frame, Callable *callee, TermList args, uint32_t kept) {
    const Function *function = callee->function;
    TermList all = {};
    for (uint32_t i = 0; i < function->params.len; i++) {
        const Var *param = core_param(function, i);
        bool stays =
            i < kept
            && (!param->is_slot || callable_keeps(&frame->attempt->prover->callables, KEPT_VALUE, callee, i));
        VEC_PUSH(frame->terms->arena, &all,
                 stays ? args.items[i] : term_fresh(frame->terms, type_in(frame, callee, param->type)));
    }
    return all;
}

// Local functions

// It is audited where it is named, since what it captures is known there. One that recurses is audited once
// at each list of types, for any arguments.
static void audit_local(Frame *frame, Callable *callee, TermList args, bool is_call) {
    Attempt *attempt = frame->attempt;
    if (!frame->is_audited || !attempt->claim || frame->defined || !callee->function->is_lifted
        || frame->caller.source)
        return;
    VEC_EACH (active, attempt->auditing)
        if (*active == callee || (callee->is_runaway && (*active)->function == callee->function)) return;
    attempt->is_abandoned |= !callee->outline;
    if (attempt->is_abandoned) return;
    bool recurses = false;
    VEC_EACH (member, callable_group(&attempt->prover->callables, callee)->members)
        VEC_EACH (named, (*member)->calls)
            recurses |= (*named)->function == callee->function && (*member)->function->is_lifted;
    if (recurses || !is_call)
        args = completed(frame, callee, args, recurses ? callee->function->capture_count : args.len);
    Frame inner = frame_open(attempt, callee, frame->run_context);
    inner.is_audited = true;
    inner.context = frame_known(frame);
    VEC_PUSH(frame->terms->arena, &attempt->auditing, callee);
    frame_run(&inner, args);
    attempt->auditing.len--;
}

// Where only termination is asked, a call within the group is noted and not looked into.
static bool note_descent(Frame *frame, Callable *callee, TermList args, Span span) {
    Attempt *attempt = frame->attempt;
    if (attempt->claim || !frame->is_audited || callee->group != attempt->root->group) return false;
    TermList after = measures_of(frame, callee, args, nullptr);
    VEC_PUSH(frame->terms->arena, &attempt->descents,
             (Descent){attempt->root, callee, span, frame_known(frame), attempt->measures, after,
                       .attempt = attempt, .is_stated = attempt->measures.items[0] && after.items[0],
                       .measure_fails = attempt->measure_fails});
    return true;
}

static void require_arguments(Frame *frame, Callable *callee, TermList args, Span span) {
    const Definition *definition = callee->function->definition;
    if (contract_has_precondition(callee->contract) && !callee->is_broken)
        contract_require(frame, contract_of_call(frame, callee, args, nullptr),
                         (PendingObligation){OBLIGATION_ARGUMENT, span, .subject = definition->name,
                                             .is_access = definition->kind == DEFINITION_PRIMITIVE});
}

Term run_closure(Frame *frame, Callable *callee, TermList args, const Type *type, Span span) {
    Terms *terms = frame->terms;
    // An instance's method may take fewer arguments than its signature says.
    if (args.len >= callee->function->params.len
        && (callee->function->kind != FUNCTION_METHOD || args.len > 0)) {
        Outcome outcome = run_call(frame, callee, args, type, span);
        frame_assume(frame, outcome.facts);
        frame_guard(frame, outcome.fails, span, nullptr);
        return outcome.value;
    }
    if (frame->is_audited && !frame->defined) {
        TermList all = completed(frame, callee, args, args.len);
        Frame called = frame_suppose(frame);
        note_descent(&called, callee, all, span);
        require_arguments(&called, callee, all, span);
        audit_local(frame, callee, args, false);
    }
    if (callee->takes_witnesses) return term_fresh(terms, type);
    return term_apply(terms, (TermSymbol){SYMBOL_CLOSURE, callee->function, callee->types, args.len}, type,
                      args);
}

// Calls

static void assume_kept_lengths(Frame *frame, Callable *callee, TermList args, Outcome *outcome) {
    Terms *terms = frame->terms;
    for (uint32_t i = 0; outcome->leaves && i < args.len; i++) {
        Term left = outcome->leaves[i];
        if (!left || !core_param(callee->function, i)->is_slot || !type_element(left->type)) continue;
        Term same = term_same(terms, term_length(terms, left), term_length(terms, args.items[i]));
        if (same != terms->truth
            && callable_keeps(&frame->attempt->prover->callables, KEPT_LENGTH, callee, i))
            frame_assume(frame, term_or(terms, outcome->fails, same));
    }
}

static Outcome run_saturated(Frame *frame, Callable *callee, TermList args, Span span) {
    Terms *terms = frame->terms;
    const Definition *definition = callee->function->definition;
    Outcome nothing = {term_fresh(terms, terms->builtin->unit), terms->falsehood, terms->truth};
    if (definition->form) return run_form(frame, callee, args, span);
    if (callable_tests_sameness(frame->attempt->prover, callee))
        return (Outcome){term_same(terms, args.items[0], args.items[1]), terms->falsehood, terms->truth};
    if (definition->purpose >= PURPOSE_PROOF && !callee->function->is_lifted) {
        if (!frame->is_audited || !frame->attempt->claim) return nothing;
        require_arguments(frame, callee, args, span);
        trust_citation(frame, callee, args, span);
        return nothing;
    }
    if (callee->function->attributes.launch == LAUNCH_JOIN) return nothing;
    if (note_descent(frame, callee, args, span))
        return outcome_unknown(frame, args, type_in(frame, callee, callee->function->result));
    require_arguments(frame, callee, args, span);
    audit_local(frame, callee, args, true);
    // What comes next does not wait for a thread, and so learns nothing from the checks that it makes.
    if (callee->function->attributes.launch == LAUNCH_THREAD)
        return outcome_unknown(frame, args, terms->builtin->unit);
    bool returns = generic_call_returns(frame, callee, args, span);
    Outcome outcome = unfold_call(frame, callee, args);
    if (returns) frame_assume(frame, term_not(terms, outcome.fails));
    assume_kept_lengths(frame, callee, args, &outcome);
    trust_result(frame, callee, args, &outcome);
    return outcome;
}

// `first`, and then its value applied to more arguments.
static Outcome then_apply(Frame *frame, Outcome first, uint32_t taken, TermList args, const Type *result,
                          Span span) {
    Terms *terms = frame->terms;
    if (taken == args.len) return first;
    frame_assume(frame, first.facts);
    frame_guard(frame, first.fails, span, nullptr);
    Outcome outcome =
        run_apply(frame, first.value, (TermList){args.items + taken, args.len - taken, 0}, result, span);
    Term *leaves = ARENA_ARRAY(terms->arena, Term, args.len);
    for (uint32_t i = 0; i < args.len; i++)
        leaves[i] = i < taken        ? first.leaves ? first.leaves[i] : nullptr
                    : outcome.leaves ? outcome.leaves[i - taken]
                                     : nullptr;
    outcome.leaves = leaves;
    return outcome;
}

Outcome run_call(Frame *frame, Callable *callee, TermList args, const Type *result, Span span) {
    uint32_t takes = callee->function->params.len;
    if (args.len < takes)
        return (Outcome){run_closure(frame, callee, args, result, span), frame->terms->falsehood,
                         frame->terms->truth};
    return then_apply(frame, run_saturated(frame, callee, (TermList){args.items, takes, 0}, span), takes,
                      args, result, span);
}

// It was audited when it was made, so here a broken contract is one more way to fail.
static Outcome apply_known(Frame *frame, Term closure, TermList args, const Type *result, Span span) {
    Terms *terms = frame->terms;
    Callable *callee =
        callable_of(&frame->attempt->prover->callables, closure->symbol->function, closure->symbol->types);
    Frame inner = frame_open(frame->attempt, frame->callable, frame->run_context);
    Outcome outcome = run_call(&inner, callee, joined(terms->arena, closure->args, args), result, span);
    frame_assume(&inner, outcome.facts);
    outcome.facts = inner.facts;
    outcome.fails = term_or(terms, term_not(terms, inner.reach), outcome.fails);
    if (outcome.leaves) outcome.leaves += closure->args.len;
    return outcome;
}

Outcome run_apply(Frame *frame, Term function, TermList args, const Type *result, Span span) {
    Terms *terms = frame->terms;
    if (function->symbol && function->symbol->kind == SYMBOL_CLOSURE)
        return apply_known(frame, function, args, result, span);
    bool is_function = frame->run_context.is_pure && is_stateless(frame, function);
    const Type *type = function->type;
    for (uint32_t i = 0; i < args.len; i++, type = function_result(type))
        is_function &= type->mode != MODE_INOUT && is_stateless(frame, args.items[i]);
    if (!is_function) return outcome_unknown(frame, args, result);

    Outcome outcome = {function, terms->falsehood, terms->truth};
    VEC_EACH (arg, args) {
        type = outcome.value->type;
        TermList both = TERMS(outcome.value, *arg);
        outcome.fails =
            term_or(terms, outcome.fails,
                    term_apply(terms, (TermSymbol){SYMBOL_APPLIED_FAILS, .types = TYPE_LIST(type)},
                               terms->builtin->boolean, both));
        outcome.value = term_apply(terms, (TermSymbol){SYMBOL_APPLIED, .types = TYPE_LIST(type)},
                                   function_result(type), both);
    }
    note_comparison(frame, function, args, outcome);
    return outcome;
}
