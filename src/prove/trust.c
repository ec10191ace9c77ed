// What an audit may assume of others without arguing in a circle.
//
// A call that really happens may assume its callee's contract, by induction on the length of the run. A call
// in a claim or a predicate never happens, so it may assume only what does not lead back to the audited
// definition. A lemma that does lead back is an induction hypothesis, and must be cited at something smaller.
#include "prove/machine.h"

static ClaimKind kind_of(const Definition *definition) {
    if (definition->purpose == PURPOSE_ASSUMPTION) return CLAIM_ASSUMPTION;
    if (definition->is_justification) return CLAIM_REWRITE;
    if (definition->purpose == PURPOSE_PROOF) return definition->instance ? CLAIM_LAW : CLAIM_PROOF;
    return definition->kind == DEFINITION_FOREIGN || definition->attributes.naked.present ? CLAIM_FOREIGN
                                                                                          : CLAIM_REFINEMENTS;
}

Claim *claim_of(Prover *prover, const Definition *definition) {
    Claim *claim = map_get(&prover->claims, map_key(definition));
    ClaimKind kind = kind_of(definition);
    bool is_inherited = definition->module->standard && !definition->module->examined;
    bool is_trusted = kind == CLAIM_ASSUMPTION || kind == CLAIM_FOREIGN;
    // The refinements of a primitive are its model.
    bool has_none = definition->kind == DEFINITION_METHOD || definition->kind == DEFINITION_PRIMITIVE;
    if (claim || (!is_trusted && has_none)) return claim;
    Arena *arena = prover->program->context->arena;
    claim = ARENA_NEW(arena, Claim, kind, definition_qualified_name(arena, definition), definition,
                      definition->span,
                      is_trusted     ? VERDICT_ASSUMED
                      : is_inherited ? VERDICT_PROVED
                                     : VERDICT_UNKNOWN,
                      is_inherited);
    map_put(prover->arena, &prover->claims, map_key(definition), claim);
    if (is_trusted || is_inherited) VEC_PUSH(arena, &prover->proofs.claims, claim);
    return claim;
}

static bool is_new(Attempt *attempt, const void *item) {
    if (map_get(&attempt->noted, map_key(item))) return false;
    map_put(attempt->prover->arena, &attempt->noted, map_key(item), item);
    return true;
}

void attempt_rest_on(Attempt *attempt, const Claim *claim) {
    if (claim && attempt->claim && claim != attempt->claim && is_new(attempt, claim))
        VEC_PUSH(attempt->prover->program->context->arena, &attempt->claim->rests_on, claim);
}

void attempt_note_unfolded(Attempt *attempt, const Definition *definition) {
    if (attempt->claim && is_new(attempt, definition))
        VEC_PUSH(attempt->prover->program->context->arena, &attempt->claim->unfolded, definition);
}

void attempt_note_model(Attempt *attempt, Primitive primitive) {
    if (attempt->claim && is_new(attempt, primitive_info(primitive)))
        VEC_PUSH(attempt->prover->program->context->arena, &attempt->claim->models, primitive);
}

// A refined method of an unknown instance may lead anywhere.
static bool leads_back(Attempt *attempt, Callable *callee, bool through_contracts) {
    CallableList reached = callable_closure(&attempt->prover->callables, callee, through_contracts);
    VEC_EACH (it, reached) {
        const Function *function = (*it)->function;
        bool is_open = through_contracts && function->kind == FUNCTION_METHOD && (*it)->contract
                       && !function->definition->purpose;
        if (function->definition == attempt->root->function->definition || (*it)->is_runaway || is_open)
            return true;
    }
    return false;
}

static bool is_independent(Attempt *attempt, Callable *callee) {
    const bool *known = map_get(&attempt->trusted, map_key(callee));
    if (!known) {
        known = ARENA_NEW(attempt->prover->arena, bool, !leads_back(attempt, callee, true));
        map_put(attempt->prover->arena, &attempt->trusted, map_key(callee), known);
    }
    return *known;
}

void trust_result(Frame *frame, Callable *callee, TermList args, const Outcome *outcome) {
    Attempt *attempt = frame->attempt;
    const Function *function = callee->function;
    bool is_total = !function->is_lifted && function->definition->attributes.total.present;
    bool is_ghost = !function->is_lifted && function->definition->attributes.ghost.present;
    if (!(callee->contract || is_total || is_ghost) || callee->is_broken
        || !(attempt->claim || attempt->seeks_descents))
        return;
    if ((frame->run_context.is_ghost || !attempt->claim) && !is_independent(attempt, callee)) return;
    CallableGroup *group = callee->group;
    if (is_ghost && !is_total && group->is_recursive)
        is_total = group->is_total == FINDING_PENDING
                       ? attempt->strategy.is_total && attempt->root->group == group
                       : ghost_group_is_total(attempt->prover, group);
    if (is_total) frame_assume(frame, term_not(frame->terms, outcome->fails));
    if (is_total && attempt->claim) attempt_rest_on(attempt, claim_of(attempt->prover, function->definition));
    if (!callee->contract) return;
    Term reach = frame->reach;
    frame->reach = term_and(frame->terms, reach, term_not(frame->terms, outcome->fails));
    Term holds = contract_holds(frame, contract_of_call(frame, callee, args, outcome));
    frame_assume(frame, holds);
    frame->reach = reach;
    if (holds != frame->terms->truth && attempt->claim)
        attempt_rest_on(attempt, claim_of(attempt->prover, callee->function->definition));
}

TermList measures_of(Frame *frame, const Callable *callable, TermList args, Term *fails) {
    const Contract *contract = callable->contract;
    bool is_stated = contract && contract->decreasing.function.definition;
    TermList measures = {};
    Outcome stated = is_stated ? condition_evaluate(frame, contract_of_call(frame, callable, args, nullptr),
                                                    &contract->decreasing)
                               : (Outcome){};
    if (fails) *fails = stated.fails;
    VEC_PUSH(frame->terms->arena, &measures, stated.value);
    VEC_EACH (arg, args)
        VEC_PUSH(frame->terms->arena, &measures, *arg);
    return measures;
}

// Whether the lemma's own audit saw every citation that it makes at these types.
static bool is_as_audited(const Callable *lemma) {
    for (uint32_t i = 0; i < lemma->types.len && lemma->function->definition->scheme.constraints.len > 0; i++)
        if (lemma->types.items[i]->kind != TYPE_PARAM || lemma->types.items[i]->index != i) return false;
    return !lemma->is_runaway;
}

bool lemma_serves(Prover *prover, TypeList types) {
    VEC_EACH (type, types)
        if (callables_need_drop(&prover->callables, *type)) return false;
    return true;
}

void trust_citation(Frame *frame, Callable *lemma, TermList args, Span span) {
    Attempt *attempt = frame->attempt;
    const Definition *citing = attempt->root->function->definition, *cited = lemma->function->definition;
    attempt->is_abandoned |= lemma->is_broken;
    if (lemma->is_broken || !lemma_serves(attempt->prover, lemma->types)) return;
    if (citing->purpose == PURPOSE_PROOF && leads_back(attempt, lemma, false)) {
        Descent descent = {citing,
                           cited,
                           span,
                           .before = attempt->measures,
                           .after = measures_of(frame, lemma, args, nullptr),
                           .measure_fails = attempt->measure_fails};
        descent.condition = frame_known(frame);
        descent.claim = attempt->claim;
        descent.attempt = attempt;
        // It then counts as a citation of the audited lemma itself, at nothing smaller.
        if (!is_as_audited(lemma)) descent = (Descent){citing, citing, span};
        VEC_PUSH(frame->terms->arena, &attempt->descents, descent);
    }
    Outcome proved = {term_fresh(frame->terms, frame->terms->builtin->unit)};
    frame_assume(frame, contract_holds(frame, contract_of_call(frame, lemma, args, &proved)));
    attempt_rest_on(attempt, claim_of(attempt->prover, cited));
}

void proofs_inherit_totals(Proofs *proofs, const CoreProgram *program) {
    Arena *arena = program->context->arena;
    Map listed = {};
    VEC_EACH (claim, proofs->claims)
        map_put(arena, &listed, map_key((*claim)->definition), *claim);
    VEC_EACH (function, program->functions) {
        const Definition *definition = (*function)->definition;
        if (!definition || !definition->module->standard || !definition->attributes.total.present
            || map_get(&listed, map_key(definition)))
            continue;
        map_put(arena, &listed, map_key(definition), definition);
        VEC_PUSH(arena, &proofs->claims,
                 ARENA_NEW(arena, Claim, CLAIM_REFINEMENTS, definition_qualified_name(arena, definition),
                           definition, definition->span, VERDICT_PROVED, .is_inherited = true));
    }
}
