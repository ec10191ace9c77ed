// Loops. One round is run, from a state that stands for the start of any round.
#include "core/build.h"
#include "prove/bounds.h"
#include "prove/machine.h"

enum { MAX_UNROLLED = 64 };

typedef struct {
    Term *slots;
    TermList measures;
    Term measure_fails;
} RoundStart;

// Forgetting

// What a write through `steps` leaves alone is kept: other fields, and the length of what is indexed.
static Term forget(Frame *frame, Term value, const Step *steps, uint32_t count) {
    Terms *terms = frame->terms;
    if (count == 0 || steps->kind != STEP_FIELD || value->type->data->constructors.len != 1) {
        Term fresh = term_fresh(terms, value->type);
        if (count > 0 && steps->kind != STEP_FIELD)
            frame_assume(frame, term_same(terms, term_length(terms, fresh), term_length(terms, value)));
        return fresh;
    }
    TermList fields = {};
    for (uint32_t i = 0; i < value->type->data->constructors.items[0].fields.len; i++) {
        Term field = term_field(terms, value, 0, i);
        VEC_PUSH(terms->arena, &fields,
                 i == steps->field ? forget(frame, field, steps + 1, count - 1) : field);
    }
    return term_construct(terms, value->type, 0, fields);
}

static void forget_place(Frame *frame, Operand place, bool keeps_length) {
    Term *slot = &frame->slots[frame->callable->outline->slot[place.var]];
    if (!*slot) return;
    Step any_element = {STEP_INDEX};
    if (keeps_length && place.steps.len == 0 && type_element((*slot)->type))
        place.steps = (typeof(place.steps)){&any_element, 1};
    *slot = forget(frame, *slot, place.steps.items, place.steps.len);
    frame_name(frame, place.var, *slot);
}

static void forget_assigned(Frame *frame, const NaturalLoop *loop) {
    const Function *function = frame->callable->function;
    Callables *all = &frame->attempt->prover->callables;
    VEC_EACH (id, loop->blocks) {
        InstrList instrs = core_block(function, *id)->instrs;
        frame->attempt->steps += instrs.len;
        VEC_EACH (instr, instrs) {
            // A variable of one round may be left from an earlier round of an unrolled loop around this one.
            if (core_var(function, instr->result)->is_slot)
                frame->slots[frame->callable->outline->slot[instr->result]] = nullptr;
            bool is_ghost = instr != &VEC_LAST(instrs) && form_takes_lambda(form_of(instr + 1))
                            && instr->op == OP_CLOSURE;
            for (uint32_t i = 0; !is_ghost && i < instr->args.len; i++)
                if (core_var(function, instr->args.items[i].var)->is_slot
                    && !instr_keeps(all, KEPT_VALUE, frame->callable, instr, i))
                    forget_place(frame, instr->args.items[i],
                                 instr_keeps(all, KEPT_LENGTH, frame->callable, instr, i));
        }
    }
    VEC_EACH (slot, frame->captured)
        forget_place(frame, core_operand(*slot, (Span){}), false);
}

// Invariants

static bool exists_at_header(const Frame *frame, const NaturalLoop *loop, VarId var) {
    const Outline *outline = frame->callable->outline;
    BlockId home = outline->home[var];
    return home == loop->header ? !outline->definition[var]
                                : cfg_dominates(&outline->cfg, home, loop->header);
}

static void report_stranger(Frame *frame, const Instr *closure, VarId var) {
    Attempt *attempt = frame->attempt;
    Symbol name = core_var(frame->callable->function, var)->name;
    if (!attempt->is_abandoned && attempt->claim) {
        Diag *diag = diag_error(attempt->prover->diags, "invariant", closure->span,
                                "`%s` belongs to one round of the loop", name ? name->text : "_");
        diag_help(diag, "an invariant holds between rounds: it may name the counter of a range, and what "
                        "exists before the loop");
    }
    attempt->is_abandoned = true;
}

// It is written in the loop's body, as a closure, but is evaluated at its header.
static Outcome evaluate_at_header(Frame *frame, const NaturalLoop *loop, const Instr *closure,
                                  bool may_skip) {
    Terms *terms = frame->terms;
    Term reach = frame->reach;
    bool is_audited = frame->is_audited;
    frame->is_audited = false;
    TermList args = {};
    VEC_EACH (captured, closure->args) {
        Operand operand = *captured;
        operand.var = outline_origin(frame->callable->outline, operand.var);
        bool exists = exists_at_header(frame, loop, operand.var);
        if (!exists) report_stranger(frame, closure, captured->var);
        const Type *type =
            core_operand_type(frame->attempt->prover->program, frame->callable->function, &operand);
        VEC_PUSH(terms->arena, &args,
                 exists ? read_operand(frame, operand) : term_fresh(terms, frame_type(frame, type)));
    }
    VEC_PUSH(terms->arena, &args, term_fresh(terms, terms->builtin->unit));
    frame->is_audited = is_audited;
    frame->reach = reach;
    if (may_skip && ghost_is_skipped(frame, args)) return (Outcome){terms->truth, terms->falsehood};
    Outcome outcome = ghost_evaluate(
        frame, callable_named(&frame->attempt->prover->callables, frame->callable, closure), args);
    frame->reach = reach;
    return outcome;
}

// With `is_assumed`, `kind` means nothing.
static void each_invariant(Frame *frame, const NaturalLoop *loop, ObligationKind kind, bool is_assumed) {
    const Outline *outline = frame->callable->outline;
    VEC_EACH (id, loop->blocks) {
        if (outline->innermost[*id] != loop->header || !frame->attempt->claim) continue;
        VEC_EACH (instr, core_block(frame->callable->function, *id)->instrs) {
            if (form_of(instr) != FORM_INVARIANT) continue;
            const Instr *closure = outline->definition[instr->args.items[0].var];
            Outcome outcome = evaluate_at_header(frame, loop, closure, true);
            Term holds = outcome_holds(frame->terms, outcome);
            if (is_assumed)
                frame_assume(frame, holds);
            else
                frame_require(frame, holds,
                              (PendingObligation){kind, instr->span, closure->span, .predicate = outcome});
        }
    }
}

bool loop_can_unroll(const Frame *frame, const NaturalLoop *loop, Term start) {
    Term limit = loop->limit ? frame->values[loop->limit] : nullptr;
    return limit && limit->is_constant && start->is_constant && limit->bits - start->bits <= MAX_UNROLLED
           && !(frame->is_audited && (loop->has_invariant || loop->measure));
}

// The stated one, or else every variable.
static TermList measures_now(Frame *frame, const NaturalLoop *loop, Term *fails) {
    const Outline *outline = frame->callable->outline;
    const Instr *stated = loop->measure;
    TermList measures = {};
    if (stated) {
        Outcome outcome =
            evaluate_at_header(frame, loop, outline->definition[stated->args.items[0].var], false);
        VEC_PUSH(frame->terms->arena, &measures, outcome.value);
        if (fails) *fails = outcome.fails;
    }
    for (uint32_t i = 0; !stated && i < outline->slot_count; i++)
        VEC_PUSH(frame->terms->arena, &measures, frame->slots[i]);
    return measures;
}

static bool is_measured(const Frame *frame, const NaturalLoop *loop) {
    return (!loop->is_bounded || loop->measure) && frame->attempt->claim;
}

void loop_enter(Frame *frame, const NaturalLoop *loop) {
    Terms *terms = frame->terms;
    each_invariant(frame, loop, OBLIGATION_ENTRY, false);
    Term start = loop->counter ? frame->values[loop->counter] : nullptr;
    bounds_note_entry(frame, loop, start);
    VEC_EACH (param, core_block(frame->callable->function, loop->header)->params) {
        frame->values[*param] = term_fresh(terms, frame->values[*param]->type);
        frame_name(frame, *param, frame->values[*param]);
    }
    forget_assigned(frame, loop);
    Term counter = start ? frame->values[loop->counter] : nullptr;
    if (start) frame_assume(frame, term_at_most(terms, start, counter));
    if (loop->limit)
        frame_assume(frame, term_or(terms, term_same(terms, counter, start),
                                    term_at_most(terms, counter, frame->values[loop->limit])));
    each_invariant(frame, loop, OBLIGATION_ENTRY, true);
    RoundStart *round = ARENA_NEW(
        terms->arena, RoundStart,
        .slots = arena_copy(terms->arena, frame->slots, frame->callable->outline->slot_count * sizeof(Term)));
    if (is_measured(frame, loop)) round->measures = measures_now(frame, loop, &round->measure_fails);
    map_put(terms->arena, &frame->round_starts, loop->header, round);
}

// Some variable must move one way, as an argument must in a recursion.
static void note_round(Frame *frame, const NaturalLoop *loop) {
    const RoundStart *start = map_get(&frame->round_starts, loop->header);
    const Instr *stated = loop->measure;
    TermList after = measures_now(frame, loop, nullptr);
    Span span = stated ? stated->span : core_block(frame->callable->function, loop->header)->end.span;
    Descent round = {loop,
                     loop,
                     span,
                     frame_known(frame),
                     start->measures,
                     after,
                     frame->attempt->claim,
                     frame->attempt,
                     stated != nullptr,
                     start->measure_fails};
    if (frame->attempt->strategy.is_total || stated)
        VEC_PUSH(frame->terms->arena, &frame->attempt->rounds, round);
    if (!loop->is_bounded) bounds_note_round(frame, loop, round);
}

void loop_repeat(Frame *frame, const NaturalLoop *loop, TermList values) {
    VarList params = core_block(frame->callable->function, loop->header)->params;
    frame->earlier = ((const RoundStart *)map_get(&frame->round_starts, loop->header))->slots;
    for (int pass = 0; pass < 2; pass++) {
        // The second pass puts this round's values back.
        for (uint32_t i = 0; i < params.len; i++) {
            Term other = frame->values[params.items[i]];
            frame->values[params.items[i]] = values.items[i];
            values.items[i] = other;
        }
        if (pass == 0 && is_measured(frame, loop)) note_round(frame, loop);
        if (pass == 0) each_invariant(frame, loop, OBLIGATION_ROUND, false);
    }
    frame->earlier = nullptr;
}
