// Explaining a duty that is not met.
#include "prove/machine.h"

#include <string.h>

enum { LONGEST_QUOTE = 70 };

const char *duty_describe(Arena *arena, const Duty *duty) {
    static const char *const phrases[] = {[DUTY_ARGUMENT] = "an argument of",
                                          [DUTY_RESULT] = "the result of",
                                          [DUTY_FIELD] = "a field of",
                                          [DUTY_ENTRY] = "the invariant, as the loop starts",
                                          [DUTY_ROUND] = "the invariant, after a round",
                                          [DUTY_CLAIM] = "the claim of",
                                          [DUTY_STEP] = "a step of the proof",
                                          [DUTY_BINDER] = "a binder of",
                                          [DUTY_TRAP] = "a check that must not fail"};
    return duty->subject ? arena_format(arena, "%s `%s`", phrases[duty->kind], duty->subject->text)
                         : phrases[duty->kind];
}

Concern duty_concern(const Duty *duty) {
    switch (duty->kind) {
    case DUTY_RESULT:
        return CONCERN_RESULT;
    case DUTY_ENTRY:
    case DUTY_ROUND:
        return CONCERN_INVARIANT;
    case DUTY_CLAIM:
    case DUTY_STEP:
        return CONCERN_CLAIM;
    case DUTY_TRAP:
        return CONCERN_TRAP;
    default:
        return duty->is_access ? CONCERN_ACCESS : CONCERN_ARGUMENT;
    }
}

static const char *quote(const Prover *prover, Span span) {
    Text text = span_text(prover->program->context->sources, span);
    if (text.len > LONGEST_QUOTE || memchr(text.bytes, '\n', text.len)) return "its refinement";
    return arena_format(prover->arena, "`%.*s`", (int)text.len, text.bytes);
}

static const char *headline(const Prover *prover, const Duty *duty, const Answer *answer) {
    const char *what = duty_describe(prover->arena, duty);
    switch (duty->kind) {
    case DUTY_CLAIM:
        return arena_format(
            prover->arena,
            answer->kind == ANSWER_POSSIBLE && !answer->is_loose ? "%s is false" : "%s is not proved", what);
    case DUTY_STEP:
        return "this step of the proof may fail";
    case DUTY_TRAP:
        return "this may trap or never return, in a function that is `#[total]`";
    case DUTY_ENTRY:
        return "this invariant may not hold when the loop starts";
    case DUTY_ROUND:
        return "a round of the loop may break this invariant";
    default:
        return arena_format(prover->arena, "%s may not satisfy %s", what, quote(prover, duty->stated));
    }
}

static const char *advice(const Duty *duty, const Answer *answer) {
    if (answer->kind == ANSWER_UNKNOWN)
        return "split it into smaller lemmas, bound the values, or use narrower types; products of unknowns "
               "and floats are hard";
    switch (duty->kind) {
    case DUTY_CLAIM:
        return answer->is_loose
                   ? "if it is true, give equations for its cases, and cite itself at a smaller value or "
                     "other lemmas"
                   : "`==` here means the same outcome: both sides trap, or both give the same bits";
    case DUTY_STEP:
        return "cite a lemma that shows it, before this step";
    case DUTY_ENTRY:
    case DUTY_ROUND:
        return "a loop forgets what it assigns, so the invariants must say all that the next round needs";
    case DUTY_TRAP:
        return "test for the case first, or rule it out by a refinement or an `invariant`; a callee that "
               "loops "
               "or recurses must be `#[total]` too";
    case DUTY_BINDER:
        return "a rule fires on any values of its binders' types; test the condition in its replacement";
    default:
        return "test or `assert` it first, refine the signature that the value comes from, or give the loop "
               "an `invariant`";
    }
}

void report_duty(Prover *prover, const Claim *claim, const Duty *duty, const Answer *answer) {
    bool is_invariant = duty->kind == DUTY_ENTRY || duty->kind == DUTY_ROUND;
    const char *code = claim->kind != CLAIM_REFINEMENTS ? "proof-failed"
                       : duty->kind == DUTY_TRAP        ? "not-total"
                       : is_invariant                   ? "invariant"
                                                        : "refinement";
    Diag *diag = diag_error(prover->diags, code, duty->span, "%s", headline(prover, duty, answer));
    Span stated = duty->stated;
    bool is_apart = stated.source != duty->span.source || stated.end <= duty->span.start
                    || stated.start >= duty->span.end;
    if (stated.source && is_apart && !source_get(prover->program->context->sources, stated.source)->standard)
        diag_label(diag, stated, "stated here");
    if (answer->kind == ANSWER_UNKNOWN)
        diag_note(diag, "the solver found neither a proof nor a counterexample within its budget");
    else if (answer->example)
        diag_note(diag, answer->is_loose ? "nothing that is known here rules out %s" : "it fails for %s",
                  answer->example);
    diag_help(diag, "%s", advice(duty, answer));
}
