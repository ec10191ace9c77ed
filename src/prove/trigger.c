// Lemmas that apply by themselves, wherever a call matches their `trigger`.
//
// The matching is done here rather than by the solver, so that queries have no quantifier and a lemma serves
// at every type.
#include "core/build.h"
#include "prove/machine.h"
#include "types/instance.h"

// A lemma's claim has calls of its own, which may match in turn.
enum { MAX_GENERATIONS = 3, MAX_FIRINGS = 200 };

typedef struct {
    Types *types;
    const Trigger *trigger;
    const Type **type_args;
    Term *args;
} Matching;

static bool match(Matching *matching, Term pattern, Term term) {
    TermList variables = matching->trigger->variables;
    for (uint32_t i = 0; i < variables.len && pattern->kind == TERM_VARIABLE; i++) {
        if (variables.items[i] != pattern) continue;
        if (!matching->args[i]) matching->args[i] = term;
        return matching->args[i] == term
               && type_match(matching->types, pattern->type, term->type, matching->type_args);
    }
    if (pattern->kind != term->kind || pattern->bits != term->bits || pattern->field != term->field
        || pattern->args.len != term->args.len
        || !type_match(matching->types, pattern->type, term->type, matching->type_args))
        return false;
    const TermSymbol *wanted = pattern->symbol, *found = term->symbol;
    if (wanted
        && (wanted->kind != found->kind || wanted->function != found->function
            || wanted->index != found->index || wanted->types.len != found->types.len))
        return false;
    for (uint32_t i = 0; wanted && i < wanted->types.len; i++)
        if (!type_match(matching->types, wanted->types.items[i], found->types.items[i], matching->type_args))
            return false;
    for (uint32_t i = 0; i < pattern->args.len; i++)
        if (!match(matching, pattern->args.items[i], term->args.items[i])) return false;
    return true;
}

// Whether it matches, and gives every parameter and type parameter a value.
static bool determines(Terms *terms, const Trigger *trigger, Term call, TypeList *types, TermList *args) {
    *types = (TypeList){ARENA_ARRAY(terms->arena, const Type *, trigger->lemma->types.len),
                        trigger->lemma->types.len};
    *args = (TermList){ARENA_ARRAY(terms->arena, Term, trigger->variables.len), trigger->variables.len};
    bool is_whole =
        match(&(Matching){terms->types, trigger, types->items, args->items}, trigger->pattern, call);
    VEC_EACH (type, *types)
        is_whole &= *type != nullptr;
    VEC_EACH (arg, *args)
        is_whole &= *arg != nullptr;
    return is_whole;
}

static bool always_evaluates(Term pattern, Term variable) {
    uint32_t sure = pattern->kind == TERM_IF ? 1 : pattern->kind == TERM_AND ? 0 : pattern->args.len;
    for (uint32_t i = 0; i < sure; i++)
        if (always_evaluates(pattern->args.items[i], variable)) return true;
    return pattern == variable;
}

// A term on a branch that is not taken is no value, and a lemma about an empty type may claim anything.
static bool matches_only_values(const Trigger *trigger) {
    VEC_EACH (variable, trigger->variables) {
        const Type *type = (*variable)->type;
        bool has_values = type_is_float(type) || type_is_discrete(type);
        if (!has_values && !always_evaluates(trigger->pattern, *variable)) return false;
    }
    return true;
}

void trigger_add(Prover *prover, Claim *claim, Callable *lemma) {
    const Condition *written = &lemma->contract->trigger;
    Trigger trigger = {claim, lemma};
    VEC_EACH (param, lemma->function->params)
        VEC_PUSH(prover->arena, &trigger.variables,
                 term_fresh(prover->terms, core_var_type(lemma->function, *param)));
    Attempt attempt = {prover, lemma};
    Frame frame = frame_open(&attempt, lemma, (RunContext){});
    trigger.pattern =
        condition_evaluate(&frame, contract_of_call(&frame, lemma, trigger.variables, nullptr), written)
            .value;
    const TermSymbol *head = trigger.pattern->symbol;
    if (head && head->kind == SYMBOL_RESULT
        && determines(prover->terms, &trigger, trigger.pattern, &(TypeList){}, &(TermList){})
        && matches_only_values(&trigger)) {
        VEC_PUSH(prover->arena, &prover->waiting_triggers, trigger);
        return;
    }
    Diag *diag = diag_error(prover->diags, "bad-proof", written->span, "this cannot serve as a trigger");
    diag_help(diag, "a trigger is a call of a function that recurses or is not unfolded, and names every "
                    "parameter of the claim, outside any branch");
}

static bool rests_on_unfinished(Prover *prover, const Trigger *trigger) {
    CallableList reached = callable_closure(&prover->callables, trigger->lemma, true);
    VEC_EACH (it, reached) {
        const Definition *definition = (*it)->function->definition;
        bool promises = definition->is_refined || definition->attributes.total.present;
        const Claim *claim = (*it)->outline && promises ? claim_of(prover, definition) : nullptr;
        bool is_audited = claim && !claim->is_inherited && definition->purpose != PURPOSE_ASSUMPTION;
        if ((*it)->is_runaway || (is_audited && !map_get(&prover->finished, map_key(definition))))
            return true;
    }
    return false;
}

void triggers_release(Prover *prover) {
    uint32_t kept = 0;
    VEC_EACH (trigger, prover->waiting_triggers) {
        if (rests_on_unfinished(prover, trigger))
            prover->waiting_triggers.items[kept++] = *trigger;
        else
            VEC_PUSH(prover->arena, &prover->triggers, *trigger);
    }
    prover->waiting_triggers.len = kept;
}

// The lemma was proved from its constraints. It may rest on their laws, which may be what is being proved.
static bool may_apply(Attempt *attempt, const Trigger *trigger, TypeList types) {
    Prover *prover = attempt->prover;
    const Definition *lemma = trigger->lemma->function->definition;
    ConstraintList givens = attempt->root->function->definition->scheme.constraints;
    VEC_EACH (constraint, lemma->scheme.constraints)
        if (!constraint_holds(prover->program->types,
                              constraint_substitute(prover->program->types, *constraint, types), givens))
            return false;
    if (!lemma_serves(prover, types)) return false;
    if (lemma->scheme.constraints.len == 0) return true;
    return !rests_on_unfinished(
        prover, &(Trigger){.lemma = callable_of(&prover->callables, trigger->lemma->function, types)});
}

Term triggers_fire(Frame *frame, Term call) {
    Attempt *attempt = frame->attempt;
    Terms *terms = frame->terms;
    Frame inner = frame_open(attempt, frame->callable, frame->run_context);
    if (!attempt->claim || ++inner.run_context.generation > MAX_GENERATIONS || !call->symbol)
        return terms->truth;
    VEC_EACH (trigger, attempt->prover->triggers) {
        TypeList types;
        TermList args;
        if (attempt->triggered >= MAX_FIRINGS || trigger->pattern->symbol->function != call->symbol->function
            || !determines(terms, trigger, call, &types, &args) || !may_apply(attempt, trigger, types))
            continue;
        attempt->triggered++;
        inner.run_context.fuel = 0;
        Callable *lemma = callable_of(&attempt->prover->callables, trigger->lemma->function, types);
        Outcome proved = {term_fresh(terms, terms->builtin->unit)};
        Term premise = contract_holds(&inner, contract_of_call(&inner, lemma, args, nullptr));
        Term claim = contract_holds(&inner, contract_of_call(&inner, lemma, args, &proved));
        frame_assume(&inner, term_implies(terms, premise, claim));
        attempt_rest_on(attempt, trigger->claim);
    }
    return inner.facts;
}
