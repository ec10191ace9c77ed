// Auditing one definition: its pending are collected and put to the solver, with more fuel if that may help.
#include "core/build.h"
#include "prove/bounds.h"
#include "prove/excerpt.h"
#include "prove/machine.h"

// In Z3's steps, of which it takes some millions a second.
enum { REQUIRED_STEPS = 6000000, OPTIONAL_STEPS = 200000, COSTLY_STEPS = 1000000 };
// Code gets its last fuel only for a query that is still short, in bytes.
enum { USUAL_CODE_FUEL = 2, MAX_CODE_FUEL = 4, SHORT_SCRIPT = 64000 };
enum { MAX_PROOF_FUEL = 8, MAX_OPTIONAL_QUERIES = 200 };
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
                             Strategy strategy) {
    const Function *function = root->function;
    bool is_proof = function->definition->purpose == PURPOSE_PROOF;
    Attempt *attempt = ARENA_NEW(prover->arena, Attempt, prover, root, claim, strategy);
    if (!strategy.has_pure_callbacks) claim->rests_on.len = claim->unfolded.len = claim->models.len = 0;
    Frame frame = frame_open(attempt, root,
                             (RunContext){is_proof, is_proof || strategy.has_pure_callbacks, strategy.fuel});
    frame.is_audited = true;
    if (is_proof) frame.defined = ARENA_ARRAY(prover->arena, Term, function->vars.len);
    TermList args = {};
    VEC_EACH (param, function->params)
        VEC_PUSH(prover->arena, &args,
                 term_fresh(prover->terms, frame_type(&frame, core_var_type(function, *param))));
    attempt->args = args;

    // A rule fires on any values, so the refinements of its binders must hold of them all.
    if (rule)
        contract_require(&frame, (ContractUse){rule->binders, root->types, args},
                         (PendingObligation){OBLIGATION_BINDER, rule->span, .subject = rule->name});
    if (root->contract)
        frame_assume(&frame, contract_holds(&frame, contract_of_call(&frame, root, args, nullptr)));
    attempt->measures = measures_of(&frame, root, args, &attempt->measure_fails);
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

// Without a depth, the formula is left as it is.
enum { NO_DEPTH = -1 };

static Query query_of(Attempt *attempt, const PendingObligation *obligation, Effort effort, int depth) {
    ShownList shown = {};
    Term formula = depth == NO_DEPTH
                       ? obligation->violation
                       : instantiate_query(attempt, obligation->violation, (uint32_t)depth, &shown);
    VEC_EACH (value, obligation->variables)
        VEC_PUSH(attempt->prover->arena, &shown, *value);
    VEC_EACH (value, attempt->shown)
        if (!value->is_variable || obligation->unchecked) VEC_PUSH(attempt->prover->arena, &shown, *value);
    return (Query){formula,
                   shown,
                   effort == EFFORT_OPTIONAL ? OPTIONAL_STEPS : REQUIRED_STEPS,
                   effort,
                   attempt->prover->callables.givens,
                   attempt->root->function->usage.heat,
                   .has_instances = formula != obligation->violation};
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

// Few instances of the quantifiers are tried before many. Where the solver gives up, more would not help it.
static Answer answer_of(Attempt *attempt, const PendingObligation *obligation, Effort effort) {
    Prover *prover = attempt->prover;
    Answer answer = {ANSWER_POSSIBLE, .is_loose = true};
    Query asked = {};
    if (!obligation->violation->needs_instances)
        answer = ask(prover, asked = query_of(attempt, obligation, effort, NO_DEPTH), nullptr);
    bool goes_on = answer.kind == ANSWER_UNKNOWN || (answer.kind == ANSWER_POSSIBLE && answer.is_loose);
    for (int depth = 0; depth < INSTANTIATION_DEPTHS && goes_on; depth++) {
        Query query = query_of(attempt, obligation, EFFORT_PROVISIONAL, depth);
        if (query.formula == asked.formula) continue;
        Answer deeper = oracle_ask(&prover->oracle, query);
        deeper.is_costly = deeper.is_loose && deeper.steps > COSTLY_STEPS;
        if (deeper.kind == ANSWER_UNKNOWN && !obligation->violation->needs_instances) break;
        answer = deeper;
        asked = query;
        goes_on = answer.kind == ANSWER_POSSIBLE;
    }
    if (answer.kind != ANSWER_POSSIBLE || answer.is_costly || asked.effort == effort) return answer;
    asked.effort = effort;
    Answer with_example = oracle_ask(&prover->oracle, asked);
    return with_example.kind == ANSWER_UNKNOWN ? answer : with_example;
}

static bool are_the_same_obligations(PendingObligationList left, PendingObligationList right) {
    for (uint32_t i = 0; i < left.len && left.len == right.len; i++)
        if (left.items[i].kind != right.items[i].kind || left.items[i].span.start != right.items[i].span.start
            || left.items[i].stated.start != right.items[i].stated.start)
            return false;
    return left.len == right.len;
}

static bool has_spent_budget(AnswerList answers) {
    VEC_EACH (answer, answers)
        if (answer->kind == ANSWER_UNKNOWN) return true;
    return false;
}

// Goes on from the answers that there are. False as soon as more fuel is worth trying.
static bool answer_all(Attempt *attempt, AnswerList *answers) {
    bool is_proof = attempt->root->function->definition->purpose == PURPOSE_PROOF;
    bool has_more_fuel = attempt->strategy.fuel < (is_proof ? MAX_PROOF_FUEL : USUAL_CODE_FUEL);
    bool may_get_more = attempt->strategy.fuel < MAX_CODE_FUEL;
    while (answers->len < attempt->pending.len) {
        // One spent budget refuses the claim, and the next obligation with quantifiers may well spend
        // another.
        if (attempt->pending.items[answers->len].violation->needs_instances && has_spent_budget(*answers)) {
            VEC_PUSH(attempt->prover->arena, answers, (Answer){ANSWER_UNKNOWN, .is_skipped = true});
            continue;
        }
        Effort effort = attempt->ran_out_of_fuel && has_more_fuel ? EFFORT_PROVISIONAL : EFFORT_FULL;
        Answer answer = answer_of(attempt, &attempt->pending.items[answers->len], effort);
        // An instance of a quantifier may be the first to run out.
        bool wants_fuel = answer.kind == ANSWER_POSSIBLE && answer.is_loose && attempt->ran_out_of_fuel;
        if (wants_fuel && (has_more_fuel || (may_get_more && answer.script.len < SHORT_SCRIPT))) return false;
        VEC_PUSH(attempt->prover->arena, answers, answer);
    }
    return true;
}

static Verdict verdict_of(const Answer *answer) {
    if (answer->kind == ANSWER_NEVER) return VERDICT_PROVED;
    return answer->kind == ANSWER_POSSIBLE && !answer->is_loose ? VERDICT_REFUTED : VERDICT_UNKNOWN;
}

// If a conjunct is to blame, the answer becomes one that shows it.
static Blame find_blame(Attempt *attempt, PendingObligation obligation, Answer *answer) {
    Terms *terms = attempt->prover->terms;
    Outcome predicate = obligation.predicate;
    Term violation = obligation.violation;
    if (answer->kind != ANSWER_POSSIBLE || answer->is_costly || !predicate.value
        || violation->kind != TERM_AND)
        return (Blame){};
    Term known = violation->args.items[0], goal = violation->args.items[1];
    obligation.violation = term_and(terms, term_and(terms, known, term_not(terms, predicate.fails)), goal);
    if (predicate.fails != terms->falsehood
        && answer_of(attempt, &obligation, EFFORT_PROVISIONAL).kind == ANSWER_NEVER)
        return (Blame){.only_traps = true};
    for (uint32_t i = 0; predicate.conjuncts.len > 1 && i < predicate.conjuncts.len; i++) {
        Conjunct part = predicate.conjuncts.items[i];
        obligation.violation = term_and(
            terms, term_and(terms, known, term_and(terms, part.reach, term_not(terms, part.value))), goal);
        Answer own = answer_of(attempt, &obligation, EFFORT_FULL);
        if (own.kind == ANSWER_UNKNOWN) break;
        if (own.kind == ANSWER_NEVER) continue;
        *answer = own;
        return (Blame){part.span};
    }
    return (Blame){};
}

static void record(Attempt *attempt, AnswerList answers) {
    Prover *prover = attempt->prover;
    Arena *arena = prover->program->context->arena;
    Claim *claim = attempt->claim;
    Map reported = {};
    claim->verdict = VERDICT_PROVED;
    for (uint32_t i = 0; i < answers.len; i++) {
        const PendingObligation *obligation = &attempt->pending.items[i];
        if (verdict_of(&answers.items[i]) == VERDICT_REFUTED)
            answers.items[i].is_loose = example_may_not_exist(attempt, obligation);
        Verdict verdict = verdict_of(&answers.items[i]);
        VEC_PUSH(arena, &claim->obligations,
                 (Obligation){obligation->span, obligation_describe(arena, obligation), verdict,
                              answers.items[i].script, obligation_concern(obligation)});
        if (verdict == VERDICT_PROVED || answers.items[i].is_skipped
            || map_get(&reported, obligation->span.start))
            continue;
        map_put(prover->arena, &reported, obligation->span.start, obligation);
        if (claim->verdict != VERDICT_REFUTED) claim->verdict = verdict;
        bool is_loose = answers.items[i].is_loose;
        Blame blame = find_blame(attempt, *obligation, &answers.items[i]);
        answers.items[i].is_loose |= is_loose;
        report_obligation(attempt, obligation, &answers.items[i], blame);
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
        Query query =
            query_of(attempt, check, EFFORT_OPTIONAL, check->violation->needs_instances ? 0 : NO_DEPTH);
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

static void list_claim(Prover *prover, Claim *claim) {
    VEC_EACH (listed, prover->proofs.claims)
        if (*listed == claim) return;
    VEC_PUSH(prover->program->context->arena, &prover->proofs.claims, claim);
}

// Nothing is reported if it may trap. If it cannot, the queries that show so join its claim, to be rechecked.
static bool ghost_never_traps(Prover *prover, Callable *member) {
    const Definition *definition = member->function->definition;
    if (member->function->is_lifted || !definition->attributes.ghost.present) return false;
    Arena *arena = prover->program->context->arena;
    Claim *trial = ARENA_NEW(prover->arena, Claim), *claim = claim_of(prover, definition);
    Attempt *attempt =
        attempt_with(prover, member, trial, nullptr, (Strategy){true, .fuel = USUAL_CODE_FUEL});
    if (attempt->is_abandoned) return false;
    VEC_EACH (trap, attempt->pending) {
        if (trap->kind != OBLIGATION_TRAP) continue;
        Answer answer = answer_of(attempt, trap, EFFORT_PROVISIONAL);
        if (answer.kind != ANSWER_NEVER) return false;
        VEC_PUSH(prover->arena, &trial->obligations,
                 (Obligation){trap->span, obligation_describe(arena, trap), VERDICT_PROVED, answer.script,
                              CONCERN_TRAP});
    }
    VEC_EACH (obligation, trial->obligations)
        VEC_PUSH(arena, &claim->obligations, *obligation);
    if (claim->obligations.len > 0 && map_get(&prover->finished, map_key(definition)))
        list_claim(prover, claim);
    return true;
}

// Each member may take its calls within the group to return, since the recursion ends.
bool ghost_group_is_total(Prover *prover, CallableGroup *group) {
    if (group->is_total) return group->is_total == FINDING_YES;
    if (!group_terminates(prover, group)) return false;
    group->is_total = FINDING_PENDING;
    bool is_total = true;
    VEC_EACH (member, group->members)
        is_total = is_total && ghost_never_traps(prover, *member);
    group->is_total = is_total ? FINDING_YES : FINDING_NO;
    return is_total;
}

static Attempt *attempt_with_fuel(Prover *prover, Callable *root, const Rewrite *rule, Strategy strategy,
                                  AnswerList *answers) {
    const Definition *definition = root->function->definition;
    Attempt *attempt = nullptr;
    *answers = (AnswerList){};
    for (strategy.fuel = 1;; strategy.fuel *= 2) {
        const Attempt *last = attempt;
        attempt = attempt_with(prover, root, claim_of(prover, definition), rule, strategy);
        if (last && !are_the_same_obligations(last->pending, attempt->pending)) answers->len = 0;
        if (attempt->is_abandoned || answer_all(attempt, answers)) return attempt;
    }
}

static bool are_all(AnswerList answers, Verdict worst) {
    VEC_EACH (answer, answers)
        if (verdict_of(answer) != VERDICT_PROVED && verdict_of(answer) != worst) return false;
    return true;
}

// Unrolling makes large queries, so it is tried only where the plain way fails, and kept only if it decides.
static Attempt *best_attempt(Prover *prover, Callable *root, const Rewrite *rule, Strategy strategy,
                             AnswerList *answers) {
    Attempt *plain = attempt_with_fuel(prover, root, rule, strategy, answers);
    if (plain->is_abandoned || !plain->may_unroll || are_all(*answers, VERDICT_PROVED)) return plain;
    strategy.unrolls = true;
    AnswerList others;
    Attempt *unrolled = attempt_with_fuel(prover, root, rule, strategy, &others);
    if (unrolled->is_abandoned || !are_all(others, VERDICT_REFUTED)) return plain;
    *answers = others;
    return unrolled;
}

// What is stated of a callback holds where it is pure. No check is removed on the strength of that.
static void audit_callbacks(Prover *prover, Callable *root, Attempt *first) {
    AnswerList answers;
    Attempt *attempt = best_attempt(prover, root, nullptr, (Strategy){.has_pure_callbacks = true}, &answers);
    first->is_abandoned = attempt->is_abandoned;
    first->steps = attempt->steps;
    if (attempt->is_abandoned)
        first->claim->verdict = VERDICT_UNKNOWN;
    else
        record(attempt, answers);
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
        attempt =
            best_attempt(prover, root, rule, (Strategy){definition->attributes.total.present}, &answers);
    }
    if (attempt && !attempt->is_abandoned) {
        record(attempt, answers);
        if (claim->verdict == VERDICT_PROVED && attempt->skipped_callbacks)
            audit_callbacks(prover, root, attempt);
    }
    if (attempt && !attempt->is_abandoned) {
        if (claim->verdict == VERDICT_PROVED && !attempt_terminates(attempt))
            claim->verdict = VERDICT_UNKNOWN;
        if (claim->verdict == VERDICT_PROVED) bounds_settle(attempt);
        if (claim->verdict == VERDICT_PROVED && prover->oracle.options.removes_checks && !definition->purpose)
            remove_checks(attempt);
    } else if (attempt && prover->diags->errors == errors && (errors == 0 || attempt->steps > MAX_STEPS)) {
        Diag *diag = diag_error(prover->diags, is_proof ? "proof-failed" : "refinement", definition->span,
                                "`%s` is too large to prove", definition->name->text);
        diag_help(diag, "split it into functions with refined signatures");
    }
    claim_take_foundations(prover, claim);
    VEC_PUSH(prover->program->context->arena, &prover->proofs.audited, definition);
    root->function->usage.solver_steps += prover->oracle.steps - steps_before;
    if (is_proof || definition->attributes.total.present || claim->obligations.len > 0
        || claim->verdict != VERDICT_PROVED)
        VEC_PUSH(prover->program->context->arena, &prover->proofs.claims, claim);
    callables_give(&prover->callables, (ConstraintList){});
}
