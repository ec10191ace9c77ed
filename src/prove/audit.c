// Auditing one definition: its pending are collected and put to the solver, with more fuel if that may help.
#include "core/build.h"
#include "prove/bounds.h"
#include "prove/excerpt.h"
#include "prove/machine.h"

// In Z3's steps, of which it takes some millions a second.
enum { REQUIRED_STEPS = 6000000, OPTIONAL_STEPS = 200000 };
enum { MAX_CODE_FUEL = 2, MAX_PROOF_FUEL = 8, MAX_OPTIONAL_QUERIES = 200 };
// Of those, how many may hold all of a large formula.
enum { MAX_LARGE_QUERIES = 12 };

typedef Vec(Answer) AnswerList;

static void require_rule(Frame *frame, const Rewrite *rule, TermList args) {
    Attempt *attempt = frame->attempt;
    Outcome sides[2];
    frame->reach = frame->terms->truth;
    for (int i = 0; i < 2; i++) {
        sides[i] = unfold_call(
            frame, callable_generic(&attempt->prover->callables, i == 0 ? rule->pattern : rule->replacement),
            args);
        frame_assume(frame, sides[i].facts);
    }
    frame_require(frame, outcomes_agree(frame->terms, sides[0], sides[1]),
                  (PendingObligation){OBLIGATION_CLAIM, rule->proof->span, .subject = rule->name});
    const Function *pattern = callable_generic(&attempt->prover->callables, rule->pattern)->function;
    for (uint32_t i = 0; i < args.len; i++) {
        if (core_param(pattern, i)->mode != MODE_INOUT) continue;
        Term same = term_same(frame->terms, sides[0].leaves[i], sides[1].leaves[i]);
        frame_require(frame, term_or(frame->terms, sides[0].fails, same),
                      (PendingObligation){OBLIGATION_LEFT, rule->replacement->span,
                                          .subject = rule->binders->names.items[i]});
    }
}

static Attempt *attempt_with(Prover *prover, Callable *root, Claim *claim, const Rewrite *rule,
                             uint32_t fuel) {
    const Function *function = root->function;
    bool is_proof = function->definition->purpose == PURPOSE_PROOF;
    Attempt *attempt = ARENA_NEW(prover->arena, Attempt, prover, root, claim);
    attempt->is_total = function->definition->attributes.total.present;
    claim->rests_on.len = claim->unfolded.len = claim->models.len = 0;
    Frame frame = frame_open(attempt, root, (RunContext){is_proof, is_proof, fuel});
    frame.is_audited = true;
    if (is_proof) frame.defined = ARENA_ARRAY(prover->arena, Term, function->vars.len);
    TermList args = {};
    VEC_EACH (param, function->params)
        VEC_PUSH(prover->arena, &args, term_fresh(prover->terms, core_var_type(function, *param)));

    // A rule fires on any values, so the refinements of its binders must hold of them all.
    if (rule)
        contract_require(&frame, (ContractUse){rule->binders, root->types, args},
                         (PendingObligation){OBLIGATION_BINDER, rule->span, .subject = rule->name});
    if (root->contract)
        frame_assume(&frame, contract_holds(&frame, contract_of_call(&frame, root, args, nullptr)));
    attempt->measures = measures_of(&frame, root, args);
    bounds_note_params(&frame, args);
    frame_run(&frame, args);
    if (rule) require_rule(&frame, rule, args);

    const Contract *contract = rule ? rule->binders : root->contract;
    for (uint32_t i = 0; i < args.len; i++) {
        Symbol name = contract && i < contract->names.len ? contract->names.items[i] : nullptr;
        VEC_PUSH(
            prover->arena, &attempt->shown,
            (Shown){name ? name->text : arena_format(prover->arena, "argument %u", i + 1), args.items[i]});
    }
    return attempt;
}

static Query query_of(const Attempt *attempt, const PendingObligation *obligation, Effort effort) {
    return (Query){obligation->violation,
                   attempt->shown,
                   effort == EFFORT_OPTIONAL ? OPTIONAL_STEPS : REQUIRED_STEPS,
                   effort,
                   attempt->prover->callables.givens,
                   attempt->root->function->usage.heat};
}

// Tries an excerpt of a large formula first. `large_left` may be null; otherwise it limits how often the
// whole is asked.
static Answer ask(Prover *prover, Query query, uint32_t *large_left) {
    Query brief = query;
    brief.formula = excerpt_of(prover->terms, query.formula);
    brief.is_excerpt = true;
    if (brief.formula) {
        Answer answer = oracle_ask(&prover->oracle, brief);
        if (answer.kind == ANSWER_NEVER) return answer;
        if (large_left && *large_left == 0) return (Answer){ANSWER_UNKNOWN};
        if (large_left) --*large_left;
    }
    return oracle_ask(&prover->oracle, query);
}

static bool are_the_same_obligations(PendingObligationList left, PendingObligationList right) {
    for (uint32_t i = 0; i < left.len && left.len == right.len; i++)
        if (left.items[i].kind != right.items[i].kind || left.items[i].span.start != right.items[i].span.start
            || left.items[i].stated.start != right.items[i].stated.start)
            return false;
    return left.len == right.len;
}

// Goes on from the answers that there are. False as soon as more fuel is worth trying.
static bool answer_all(Attempt *attempt, bool has_more_fuel, AnswerList *answers) {
    Effort effort = attempt->ran_out_of_fuel && has_more_fuel ? EFFORT_PROVISIONAL : EFFORT_FULL;
    while (answers->len < attempt->pending.len) {
        Answer answer =
            ask(attempt->prover, query_of(attempt, &attempt->pending.items[answers->len], effort), nullptr);
        if (answer.kind == ANSWER_POSSIBLE && answer.is_loose && effort == EFFORT_PROVISIONAL) return false;
        VEC_PUSH(attempt->prover->arena, answers, answer);
    }
    return true;
}

static Verdict verdict_of(const Answer *answer) {
    if (answer->kind == ANSWER_NEVER) return VERDICT_PROVED;
    return answer->kind == ANSWER_POSSIBLE && !answer->is_loose ? VERDICT_REFUTED : VERDICT_UNKNOWN;
}

static void record(Attempt *attempt, AnswerList answers) {
    Prover *prover = attempt->prover;
    Arena *arena = prover->program->context->arena;
    Claim *claim = attempt->claim;
    Map reported = {};
    claim->verdict = VERDICT_PROVED;
    for (uint32_t i = 0; i < answers.len; i++) {
        const PendingObligation *obligation = &attempt->pending.items[i];
        Verdict verdict = verdict_of(&answers.items[i]);
        VEC_PUSH(arena, &claim->obligations,
                 (Obligation){obligation->span, obligation_describe(arena, obligation), verdict,
                              answers.items[i].script, obligation_concern(obligation)});
        if (verdict == VERDICT_PROVED || map_get(&reported, obligation->span.start)) continue;
        map_put(prover->arena, &reported, obligation->span.start, obligation);
        if (claim->verdict != VERDICT_REFUTED) claim->verdict = verdict;
        report_obligation(prover, claim, obligation, &answers.items[i]);
    }
    VEC_EACH (descent, attempt->descents)
        VEC_PUSH(prover->arena, &prover->citations, *descent);
}

// A check in a local function is met once for each place that names the function, and must be idle at them
// all.
static void remove_checks(Attempt *attempt) {
    Prover *prover = attempt->prover;
    Arena *arena = prover->program->context->arena;
    Map kept = {};
    uint32_t first_query = prover->oracle.asked, large_left = MAX_LARGE_QUERIES;
    VEC_EACH (check, attempt->checks) {
        if (map_get(&kept, map_key(check->unchecked))) continue;
        bool is_affordable = prover->oracle.asked - first_query < MAX_OPTIONAL_QUERIES;
        Query query = query_of(attempt, check, EFFORT_OPTIONAL);
        Answer answer = is_affordable ? ask(prover, query, &large_left) : (Answer){ANSWER_UNKNOWN};
        if (answer.kind == ANSWER_NEVER) continue;
        map_put(prover->arena, &kept, map_key(check->unchecked), check);
        const char *reason = answer.kind == ANSWER_UNKNOWN ? "the solver's budget ran out"
                             : answer.example ? arena_format(arena, "nothing rules out %s", answer.example)
                                              : "nothing rules out its failure";
        VEC_PUSH(arena, &prover->proofs.kept_checks, (KeptCheck){check->span, reason});
    }
    oracle_close(&prover->oracle);
    VEC_EACH (check, attempt->checks)
        if (!map_get(&kept, map_key(check->unchecked)))
            VEC_PUSH(prover->arena, &prover->idle_checks, check->unchecked);
}

static bool refuse_loops(Prover *prover, const Callable *proof) {
    if (proof->outline->loops.len == 0 && proof->outline->slot_count == 0) return false;
    Diag *diag =
        diag_error(prover->diags, "bad-proof", proof->function->span, "a proof has no loops and no `var`");
    diag_help(diag, "argue by induction: cite the proof itself at something smaller");
    return true;
}

void audit(Prover *prover, const Definition *definition, const Rewrite *rule) {
    callables_give(&prover->callables, definition->scheme.constraints);
    Callable *root = callable_generic(&prover->callables, definition);
    Claim *claim = claim_of(prover, definition);
    bool is_proof = definition->purpose == PURPOSE_PROOF;
    uint32_t errors = prover->diags->errors;
    uint64_t steps_before = prover->oracle.steps;
    Attempt *attempt = nullptr;
    AnswerList answers = {};
    if (root->outline && !(is_proof && refuse_loops(prover, root))) {
        callable_group(&prover->callables, root);
        for (uint32_t fuel = 1, most = is_proof ? MAX_PROOF_FUEL : MAX_CODE_FUEL;; fuel *= 2) {
            const Attempt *last = attempt;
            attempt = attempt_with(prover, root, claim, rule, fuel);
            if (last && !are_the_same_obligations(last->pending, attempt->pending)) answers.len = 0;
            if (attempt->is_abandoned || answer_all(attempt, fuel < most, &answers)) break;
        }
    }
    if (attempt && !attempt->is_abandoned) {
        record(attempt, answers);
        if (claim->verdict == VERDICT_PROVED && attempt->is_total && !total_terminates(attempt))
            claim->verdict = VERDICT_UNKNOWN;
        if (claim->verdict == VERDICT_PROVED) bounds_settle(attempt);
        if (claim->verdict == VERDICT_PROVED && prover->oracle.options.removes_checks && !is_proof)
            remove_checks(attempt);
    } else if (attempt && prover->diags->errors == errors && (errors == 0 || attempt->steps > MAX_STEPS)) {
        Diag *diag = diag_error(prover->diags, is_proof ? "proof-failed" : "refinement", definition->span,
                                "`%s` is too large to prove", definition->name->text);
        diag_help(diag, "split it into functions with refined signatures");
    }
    VEC_PUSH(prover->program->context->arena, &prover->proofs.audited, definition);
    root->function->usage.solver_steps += prover->oracle.steps - steps_before;
    if (is_proof || definition->attributes.total.present || claim->obligations.len > 0
        || claim->verdict != VERDICT_PROVED)
        VEC_PUSH(prover->program->context->arena, &prover->proofs.claims, claim);
    callables_give(&prover->callables, (ConstraintList){});
}
