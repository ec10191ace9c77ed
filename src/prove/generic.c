// Calls from a total function of one that cannot promise to return, since that depends on the functions and
// the instances that it is given. Its body is audited for traps at each such call.
#include "core/build.h"
#include "prove/machine.h"

enum { MAX_NESTED_CALLS = 16 };

static bool is_function(Term value) {
    return value->type->kind == TYPE_FUNCTION;
}

static bool depends_on_caller(const Callable *callee, TermList args) {
    bool depends = callee->function->definition->scheme.constraints.len > 0;
    VEC_EACH (arg, args)
        depends |= is_function(*arg);
    return depends;
}

// A recursion is audited once for any values, so it covers a call that passes the same functions on.
static bool is_covered(const GenericCall *active, TermList args) {
    for (uint32_t i = 0; i < args.len; i++)
        if (is_function(args.items[i]) && args.items[i] != active->args.items[i]) return false;
    return true;
}

static void audit_for_traps(Frame *frame, Callable *callee, TermList args, Span span) {
    Attempt *attempt = frame->attempt;
    Frame inner = frame_open(attempt, callee, frame->run_context);
    inner.is_audited = true;
    inner.context = frame_known(frame);
    inner.caller = frame->caller.source ? frame->caller : span;
    if (callee->group->is_recursive) {
        VEC_UNSHARE(frame->terms->arena, &args);
        VEC_EACH (arg, args)
            if (!is_function(*arg)) *arg = term_fresh(frame->terms, (*arg)->type);
        if (callee->contract)
            frame_assume(&inner, contract_holds(&inner, contract_of_call(&inner, callee, args, nullptr)));
    }
    attempt_note_unfolded(attempt, callee->function->definition);
    if (callee->function->definition->is_refined)
        attempt_rest_on(attempt, claim_of(attempt->prover, callee->function->definition));
    VEC_PUSH(frame->terms->arena, &attempt->generic_calls, (GenericCall){callee, args});
    frame_run(&inner, args);
    attempt->generic_calls.len--;
}

bool generic_call_returns(Frame *frame, Callable *callee, TermList args, Span span) {
    Attempt *attempt = frame->attempt;
    const Function *function = callee->function;
    if (!attempt->strategy.is_total || !attempt->claim || frame->run_context.is_ghost || !callee->outline
        || callee->is_runaway || callee->is_broken || callee->may_release)
        return false;
    // The total function's own local ones are audited where they are named.
    if (function->definition == attempt->root->function->definition)
        return function->is_lifted && !function->is_ghost;
    if (!frame->is_audited || function->definition->attributes.total.present
        || callable_group(&attempt->prover->callables, callee)->is_plain
        || callee->group == attempt->root->group
        || !(frame->caller.source || depends_on_caller(callee, args)))
        return false;
    VEC_EACH (active, attempt->generic_calls)
        if (active->callee == callee) return is_covered(active, args);
    if (attempt->generic_calls.len == MAX_NESTED_CALLS) return false;
    audit_for_traps(frame, callee, args, span);
    return true;
}
