// Loops. One round is run, from a state that stands for the start of any round.
#include "core/build.h"
#include "prove/bounds.h"
#include "prove/machine.h"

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

static void forget_place(Frame *frame, Operand place) {
    Term *slot = &frame->slots[frame->callable->outline->slot[place.var]];
    if (!*slot) return;
    *slot = forget(frame, *slot, place.steps.items, place.steps.len);
    frame_name(frame, place.var, *slot);
}

static bool is_invariant(const Frame *frame, const Instr *instr) {
    return instr->op == OP_CALL
           && instr->callee->definition == frame->attempt->prover->program->source->items.invariant;
}

static void forget_assigned(Frame *frame, const NaturalLoop *loop) {
    const Function *function = frame->callable->function;
    VEC_EACH (id, loop->blocks) {
        InstrList instrs = core_block(function, *id)->instrs;
        frame->attempt->steps += instrs.len;
        VEC_EACH (instr, instrs) {
            bool only_reads = instr->op == OP_READ || instr->op == OP_CUT
                              || (instr != &VEC_LAST(instrs) && is_invariant(frame, instr + 1));
            VEC_EACH (arg, instr->args)
                if (!only_reads && core_var(function, arg->var)->is_slot) forget_place(frame, *arg);
        }
    }
    VEC_EACH (slot, frame->captured)
        forget_place(frame, core_operand(*slot, (Span){}));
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
static Term invariant_holds(Frame *frame, const NaturalLoop *loop, const Instr *closure) {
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
    RunContext run_context = frame->run_context;
    frame->run_context.is_ghost = frame->run_context.is_pure = true;
    Outcome outcome = unfold_call(
        frame, callable_named(&frame->attempt->prover->callables, frame->callable, closure), args);
    frame->run_context = run_context;
    frame->is_audited = is_audited;
    frame_assume(frame, outcome.facts);
    frame->reach = reach;
    return term_and(terms, term_not(terms, outcome.fails), outcome.value);
}

// With `is_assumed`, `kind` means nothing.
static void each_invariant(Frame *frame, const NaturalLoop *loop, ObligationKind kind, bool is_assumed) {
    const Outline *outline = frame->callable->outline;
    VEC_EACH (id, loop->blocks) {
        if (outline->innermost[*id] != loop->header || !frame->attempt->claim) continue;
        VEC_EACH (instr, core_block(frame->callable->function, *id)->instrs) {
            if (!is_invariant(frame, instr)) continue;
            const Instr *closure = outline->definition[instr->args.items[0].var];
            Term holds = invariant_holds(frame, loop, closure);
            if (is_assumed)
                frame_assume(frame, holds);
            else
                frame_require(frame, holds, (PendingObligation){kind, instr->span, closure->span});
        }
    }
}

static TermList slots_now(const Frame *frame) {
    TermList slots = {frame->slots, frame->callable->outline->slot_count, 0};
    VEC_UNSHARE(frame->terms->arena, &slots);
    return slots;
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
    if (frame->attempt->is_total || !loop->is_bounded)
        map_put(terms->arena, &frame->round_starts, loop->header,
                ARENA_NEW(terms->arena, Arrival, .values = slots_now(frame)));
}

// Some variable must move one way, as an argument must in a recursion.
static void note_round(Frame *frame, const NaturalLoop *loop) {
    const Arrival *start = map_get(&frame->round_starts, loop->header);
    Descent round = {loop,
                     loop,
                     core_block(frame->callable->function, loop->header)->end.span,
                     frame_known(frame),
                     start->values,
                     slots_now(frame),
                     frame->attempt->claim};
    if (frame->attempt->is_total) VEC_PUSH(frame->terms->arena, &frame->attempt->rounds, round);
    bounds_note_round(frame, loop, round);
}

void loop_repeat(Frame *frame, const NaturalLoop *loop, TermList values) {
    if (!loop->is_bounded) note_round(frame, loop);
    VarList params = core_block(frame->callable->function, loop->header)->params;
    for (int pass = 0; pass < 2; pass++) {
        // The second pass puts this round's values back.
        for (uint32_t i = 0; i < params.len; i++) {
            Term other = frame->values[params.items[i]];
            frame->values[params.items[i]] = values.items[i];
            values.items[i] = other;
        }
        if (pass == 0) each_invariant(frame, loop, OBLIGATION_ROUND, false);
    }
}
