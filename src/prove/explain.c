// Explaining a obligation that is not met.
#include "core/build.h"
#include "prove/machine.h"

#include <string.h>

enum { LONGEST_QUOTE = 70 };

const char *obligation_describe(Arena *arena, const PendingObligation *obligation) {
    static const char *const phrases[] = {[OBLIGATION_ARGUMENT] = "an argument of",
                                          [OBLIGATION_RESULT] = "the result of",
                                          [OBLIGATION_FIELD] = "a field of",
                                          [OBLIGATION_ENTRY] = "the invariant, as the loop starts",
                                          [OBLIGATION_ROUND] = "the invariant, after a round",
                                          [OBLIGATION_CLAIM] = "the claim of",
                                          [OBLIGATION_STEP] = "a step of the proof",
                                          [OBLIGATION_BINDER] = "a binder of",
                                          [OBLIGATION_LEFT] = "what both sides leave in",
                                          [OBLIGATION_TRAP] = "a check that must not fail",
                                          [OBLIGATION_PROVE] = "a `prove`",
                                          [OBLIGATION_GHOST] = "a check in ghost code"};
    return obligation->subject
               ? arena_format(arena, "%s `%s`", phrases[obligation->kind], obligation->subject->text)
               : phrases[obligation->kind];
}

Concern obligation_concern(const PendingObligation *obligation) {
    switch (obligation->kind) {
    case OBLIGATION_RESULT:
        return CONCERN_RESULT;
    case OBLIGATION_ENTRY:
    case OBLIGATION_ROUND:
        return CONCERN_INVARIANT;
    case OBLIGATION_CLAIM:
    case OBLIGATION_STEP:
    case OBLIGATION_PROVE:
    case OBLIGATION_GHOST:
        return CONCERN_CLAIM;
    case OBLIGATION_LEFT:
        return CONCERN_ALIASING;
    case OBLIGATION_TRAP:
        return CONCERN_TRAP;
    default:
        return obligation->is_access ? CONCERN_ACCESS : CONCERN_ARGUMENT;
    }
}

static const char *quote(const Prover *prover, Span span) {
    Text text = span_text(prover->program->context->sources, span);
    if (text.len > LONGEST_QUOTE || memchr(text.bytes, '\n', text.len)) return "its refinement";
    return arena_format(prover->arena, "`%.*s`", (int)text.len, text.bytes);
}

static const char *headline(const Prover *prover, const PendingObligation *obligation, const Answer *answer) {
    const char *what = obligation_describe(prover->arena, obligation);
    switch (obligation->kind) {
    case OBLIGATION_CLAIM:
        return arena_format(
            prover->arena,
            answer->kind == ANSWER_POSSIBLE && !answer->is_loose ? "%s is false" : "%s is not proved", what);
    case OBLIGATION_STEP:
        return "this step of the proof may fail";
    case OBLIGATION_LEFT:
        return arena_format(prover->arena, "the two sides may leave different values in `%s`",
                            obligation->subject->text);
    case OBLIGATION_PROVE:
        return "this is not proved";
    case OBLIGATION_GHOST:
        return "this ghost code may trap";
    case OBLIGATION_TRAP:
        return "this may trap or never return, in a function that is `#[total]`";
    case OBLIGATION_ENTRY:
        return "this invariant may not hold when the loop starts";
    case OBLIGATION_ROUND:
        return "a round of the loop may break this invariant";
    default:
        return arena_format(prover->arena, "%s may not satisfy %s", what, quote(prover, obligation->stated));
    }
}

static const char *advice(const PendingObligation *obligation, const Answer *answer) {
    if (answer->kind == ANSWER_UNKNOWN && obligation->violation->needs_instances)
        return "it may be false; if not, `prove` a step on the way, or move the step into a lemma that knows "
               "less";
    if (answer->kind == ANSWER_UNKNOWN)
        return "split it into smaller lemmas, bound the values, or use narrower types; products of unknowns "
               "and floats are hard";
    switch (obligation->kind) {
    case OBLIGATION_CLAIM:
        return answer->is_loose
                   ? "if it is true, give equations for its cases, and cite itself at a smaller value or "
                     "other lemmas"
                   : "`==` here means the same outcome: both sides trap, or both give the same bits";
    case OBLIGATION_PROVE:
        return "if it is true, `prove` a step on the way, or cite a lemma before it";
    case OBLIGATION_GHOST:
        return "test for the case first, or count with `Integer`, which never overflows";
    case OBLIGATION_STEP:
        return "cite a lemma that shows it, before this step";
    case OBLIGATION_ENTRY:
    case OBLIGATION_ROUND:
        return "a loop forgets what it assigns, so the invariants must say all that the next round needs";
    case OBLIGATION_TRAP:
        return "test for the case first, or rule it out by a refinement or an `invariant`; a callee that "
               "loops "
               "or recurses must be `#[total]` too";
    case OBLIGATION_LEFT:
        return "give both functions a refined result that says what they leave, in terms of `old`";
    case OBLIGATION_BINDER:
        return "a rule fires on any values of its binders' types; test the condition in its replacement";
    default:
        return "test or `assert` it first, refine the signature that the value comes from, or give the loop "
               "an `invariant`";
    }
}

// The last call in the term that was not looked into, and that nothing but its name describes.
static Term find_unopened(const Attempt *attempt, Term term, Map *seen) {
    if (map_get(seen, term->id)) return nullptr;
    map_put(attempt->prover->arena, seen, term->id, term);
    const Function *function = term->symbol ? term->symbol->function : nullptr;
    if (function && map_get(&attempt->unopened, term->id) && !function->definition->is_refined
        && (term->symbol->kind != SYMBOL_FAILS || !function->definition->attributes.total.present))
        return term;
    Term found = nullptr;
    for (uint32_t i = term->args.len; i-- > 0 && !found;)
        found = find_unopened(attempt, term->args.items[i], seen);
    return found;
}

// Whether the solver was free to choose more than the arguments, such as the state in some round of a loop.
static bool has_invented_value(const Attempt *attempt, Term term, Map *seen) {
    if (map_get(seen, term->id)) return false;
    map_put(attempt->prover->arena, seen, term->id, term);
    bool is_invented = term->kind == TERM_VARIABLE && term->type != attempt->prover->terms->builtin->unit;
    VEC_EACH (arg, attempt->args)
        is_invented &= *arg != term;
    for (uint32_t i = 0; i < term->args.len && !is_invented; i++)
        is_invented = has_invented_value(attempt, term->args.items[i], seen);
    return is_invented;
}

// The module of an abstract type may never make some of its values, and a field's refinement is known only
// where the field is read.
static bool looks_past_promise(const Attempt *attempt, Term term, Map *seen) {
    if (map_get(seen, term->id)) return false;
    map_put(attempt->prover->arena, seen, term->id, term);
    const Type *type = term->args.len > 0 ? term->args.items[0]->type : nullptr;
    bool looks = term->kind == TERM_FIELD || term->kind == TERM_IS || term->kind == TERM_SAME;
    if (looks && type->kind == TYPE_DATA && type->data->is_abstract && !type->data->builtin
        && !type_is_unbounded(type) && type->data->module != attempt->root->function->definition->module)
        return true;
    if (term->kind == TERM_SAME && type_holds_refined(callables_traits(&attempt->prover->callables), type))
        return true;
    VEC_EACH (arg, term->args)
        if (looks_past_promise(attempt, *arg, seen)) return true;
    return false;
}

bool example_may_not_exist(const Attempt *attempt, const PendingObligation *obligation) {
    Term violation = obligation->violation;
    return looks_past_promise(attempt, violation, &(Map){})
           || (obligation->kind == OBLIGATION_CLAIM && has_invented_value(attempt, violation, &(Map){}));
}

// Whether it walks a sequence by `for x in xs`, whose position has no name.
static bool walks_elements(const Callable *callable) {
    const Outline *outline = callable->outline;
    for (VarId var = 1; var < callable->function->vars.len; var++) {
        const Instr *read = outline->definition[var];
        VEC_EACH (loop, outline->loops)
            if (read && read->op == OP_INDEX && read->args.items[1].var == loop->counter
                && !core_var(callable->function, loop->counter)->name)
                return true;
    }
    return false;
}

void report_obligation(const Attempt *attempt, const PendingObligation *obligation, const Answer *answer,
                       Blame blame) {
    Prover *prover = attempt->prover;
    const Claim *claim = attempt->claim;
    Term goal = obligation->violation->kind == TERM_AND ? obligation->violation->args.items[1]
                                                        : obligation->violation;
    Term unopened = find_unopened(attempt, goal, &(Map){});
    bool is_invariant = obligation->kind == OBLIGATION_ENTRY || obligation->kind == OBLIGATION_ROUND;
    const char *code = claim->kind != CLAIM_REFINEMENTS || obligation->kind >= OBLIGATION_PROVE
                           ? "proof-failed"
                       : obligation->kind == OBLIGATION_TRAP ? "not-total"
                       : is_invariant                        ? "invariant"
                                                             : "refinement";
    Diag *diag =
        diag_error(prover->diags, code, obligation->span, "%s", headline(prover, obligation, answer));
    Span stated = obligation->stated;
    bool is_apart = stated.source != obligation->span.source || stated.end <= obligation->span.start
                    || stated.start >= obligation->span.end;
    if (stated.source && is_apart && !source_get(prover->program->context->sources, stated.source)->standard)
        diag_label(diag, stated, "stated here");
    if (blame.conjunct.source
        && !source_get(prover->program->context->sources, blame.conjunct.source)->standard)
        diag_label(diag, blame.conjunct, "this part may be false");
    if (blame.only_traps && !unopened)
        diag_note(diag, "it is never False, but may trap, as by an overflow or an index out of bounds");
    if (unopened) {
        diag_note(diag, "`%s` was not unfolded: %s",
                  definition_qualified_name(prover->arena, unopened->symbol->function->definition),
                  (const char *)map_get(&attempt->unopened, unopened->id));
        diag_help(diag, "state what it gives by a refinement of its result, and that it returns by "
                        "`#[total]`; a recursion may need `decreasing`");
        return;
    }
    if (answer->kind == ANSWER_UNKNOWN)
        diag_note(diag, "the solver found neither a proof nor a counterexample within its budget");
    else if (answer->example)
        diag_note(diag,
                  answer->is_loose || has_invented_value(attempt, obligation->violation, &(Map){})
                      ? "nothing that is known here rules out %s"
                      : "it fails for %s",
                  answer->example);
    diag_help(diag, "%s",
              goal->needs_instances && walks_elements(attempt->root)
                  ? "`for x in xs` does not say how far it has come; loop over `0 ..< length`, and give an "
                    "`invariant` about the elements so far"
                  : advice(obligation, answer));
}
