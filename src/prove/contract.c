// Evaluating contracts.
#include "core/build.h"
#include "prove/machine.h"
#include "prove/paradox.h"

// A predicate may name functions and fields that have predicates of their own. Deeper ones are left unknown.
enum { MAX_CONTRACT_DEPTH = 4 };

ContractUse contract_of_call(Frame *frame, const Callable *callee, TermList args, const Outcome *outcome) {
    ContractUse use = {callee->contract, callee->types, {args.items, callee->contract->params, 0}};
    if (!outcome) return use;
    const Function *function = callee->function;
    use.is_inout = ARENA_ARRAY(frame->terms->arena, bool, use.before.len);
    for (uint32_t i = 0; i < use.before.len; i++) {
        use.is_inout[i] = core_param(function, i)->mode == MODE_INOUT;
        VEC_PUSH(frame->terms->arena, &use.after, use.is_inout[i] ? outcome->leaves[i] : args.items[i]);
    }
    VEC_PUSH(frame->terms->arena, &use.after, outcome->value);
    use.has_impure_callback = !callable_is_pure(callee, frame_calls_pure_instance(frame));
    VEC_EACH (arg, args)
        use.has_impure_callback |= !is_stateless(frame, *arg);
    return use;
}

static const Condition *index_condition(const Contract *contract, uint32_t index) {
    VEC_EACH (condition, contract->conditions)
        if (condition->is_index && index-- == 0) return condition;
    internal_error("a contract has no such index");
}

static Term subject_value(Frame *frame, ContractUse use, TermList positions, Subject subject) {
    switch (subject.kind) {
    case SUBJECT_POSITION:
        return positions.items[subject.index];
    case SUBJECT_OLD:
        return use.before.items[subject.index];
    case SUBJECT_INDEX:
        return condition_evaluate(frame, use, index_condition(use.contract, subject.index)).value;
    case SUBJECT_NUMBER:
        break;
    }
    return term_number_of(frame->terms, type_substitute(frame->terms->types, subject.number, use.types));
}

Outcome condition_evaluate(Frame *frame, ContractUse use, const Condition *condition) {
    // An index keeps the value that it had on entry.
    bool is_early = use.after.len == 0 || (condition->is_index && condition->position < use.contract->params);
    TermList args = {};
    VEC_EACH (subject, condition->args)
        VEC_PUSH(frame->terms->arena, &args,
                 subject_value(frame, use, is_early ? use.before : use.after, *subject));
    Callable *predicate =
        callable_of_reference(&frame->attempt->prover->callables, condition->function, use.types);
    if (condition->position < use.contract->params
        && predicate_is_circular(&frame->attempt->prover->callables, predicate))
        return outcome_unknown(
            frame, args, type_substitute(frame->terms->types, predicate->function->result, predicate->types));
    // A callback that it never names may have state, which would make the whole unknown.
    for (uint32_t i = 0; !condition->names_callback && i < args.len && i < predicate->function->params.len;
         i++) {
        const Type *type = args.items[i]->type;
        if (core_param(predicate->function, i)->type->kind == TYPE_FUNCTION)
            args.items[i] = term_apply(frame->terms, (TermSymbol){SYMBOL_UNNAMED, .types = TYPE_LIST(type)},
                                       type, (TermList){});
    }
    RunContext run_context = frame->run_context;
    frame->run_context.is_ghost = frame->run_context.is_pure = true;
    if (++frame->run_context.contract_depth > MAX_CONTRACT_DEPTH)
        frame->run_context.budget = ARENA_NEW(frame->terms->arena, int64_t, 0);
    else if (!run_context.is_ghost)
        frame->run_context.budget = nullptr;
    Outcome outcome = unfold_call(frame, predicate, args);
    frame->run_context = run_context;
    frame_assume(frame, outcome.facts);
    return outcome;
}

// What comes back is the result, and each inout argument.
static bool applies(ContractUse use, const Condition *condition) {
    uint32_t position = condition->position;
    if (use.after.len == 0) return position < use.contract->params;
    return position == use.contract->params || (!condition->is_index && use.is_inout[position]);
}

static Term condition_holds(Terms *terms, const Condition *condition, Outcome outcome) {
    return term_and(terms, term_not(terms, outcome.fails),
                    condition->is_index ? terms->truth : outcome.value);
}

Term contract_holds(Frame *frame, ContractUse use) {
    Terms *terms = frame->terms;
    Term all = terms->truth;
    // What is asked of the arguments is always required, and so may be assumed.
    bool is_whole = use.after.len == 0 || !use.has_impure_callback;
    VEC_EACH (condition, use.contract->conditions)
        if (applies(use, condition) && (is_whole || !condition->names_callback))
            all = term_and(terms, all,
                           condition_holds(terms, condition, condition_evaluate(frame, use, condition)));
    return all;
}

void contract_require(Frame *frame, ContractUse use, PendingObligation obligation) {
    VEC_EACH (condition, use.contract->conditions) {
        if (!applies(use, condition)
            || (use.after.len > 0 && condition->names_callback && ghost_is_skipped(frame, use.before)))
            continue;
        Outcome outcome = condition_evaluate(frame, use, condition);
        obligation.stated = condition->span;
        obligation.predicate = outcome;
        frame_require(frame, condition_holds(frame->terms, condition, outcome), obligation);
    }
}

static const Contract *constructor_contract(const Frame *frame, const Type *type, uint32_t tag) {
    if (!type->data->is_refined) return nullptr;
    const Contract *contract = contract_of_constructor(frame->attempt->prover->program->source,
                                                       &type->data->constructors.items[tag]);
    return contract && !contract->broken ? contract : nullptr;
}

void constructor_assume(Frame *frame, Term value, uint32_t tag) {
    const Contract *contract = constructor_contract(frame, value->type, tag);
    if (!contract || !(frame->attempt->claim || frame->attempt->seeks_descents)) return;
    TermList fields = {};
    for (uint32_t i = 0; i < contract->params; i++)
        VEC_PUSH(frame->terms->arena, &fields, term_field(frame->terms, value, tag, i));
    frame_assume(frame, contract_holds(frame, (ContractUse){contract, value->type->args, fields}));
}

void constructor_require(Frame *frame, const Type *type, uint32_t tag, TermList fields, Span span) {
    const Contract *contract = constructor_contract(frame, type, tag);
    if (contract)
        contract_require(
            frame, (ContractUse){contract, type->args, fields},
            (PendingObligation){OBLIGATION_FIELD, span, .subject = type->data->constructors.items[tag].name});
}
