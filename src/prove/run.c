// Running a function's blocks.
#include "core/build.h"
#include "prove/bounds.h"
#include "prove/machine.h"

static Arena *arena_of(const Frame *frame) {
    return frame->terms->arena;
}

Frame frame_open(Attempt *attempt, Callable *callable, RunContext run_context) {
    Terms *terms = attempt->prover->terms;
    return (Frame){attempt,
                   terms,
                   callable,
                   run_context,
                   .context = terms->truth,
                   .reach = terms->truth,
                   .facts = terms->truth};
}

Frame frame_suppose(const Frame *frame) {
    return *frame;
}

const Type *frame_type(const Frame *frame, const Type *type) {
    return type_substitute(frame->terms->types, type, frame->callable->types);
}

Term frame_known(const Frame *frame) {
    return term_and(frame->terms, term_and(frame->terms, frame->context, frame->facts), frame->reach);
}

void frame_assume(Frame *frame, Term fact) {
    frame->facts = term_and(frame->terms, frame->facts, term_implies(frame->terms, frame->reach, fact));
}

void frame_guard(Frame *frame, Term fails, Span span, bool *unchecked) {
    Terms *terms = frame->terms;
    if (frame->is_audited && frame->attempt->strategy.is_total && fails != terms->falsehood)
        frame_require(frame, term_not(terms, fails), (PendingObligation){OBLIGATION_TRAP, span});
    else if (frame->is_audited && !frame->caller.source && unchecked && !*unchecked)
        VEC_PUSH(arena_of(frame), &frame->attempt->checks,
                 (PendingObligation){.span = span,
                                     .violation = term_and(terms, frame_known(frame), fails),
                                     .unchecked = unchecked});
    frame->reach = term_and(terms, frame->reach, term_not(terms, fails));
}

static ShownList variables_now(const Frame *frame) {
    const Function *function = frame->callable->function;
    ShownList shown = {};
    for (VarId id = 1; frame->slots && !frame->caller.source && id < function->vars.len; id++) {
        const Var *var = core_var(function, id);
        uint32_t slot = frame->callable->outline->slot[id], position = param_position(function, id);
        if (!var->is_slot || !var->name || !frame->slots[slot]) continue;
        Term earlier = frame->earlier               ? frame->earlier[slot]
                       : position < frame->args.len ? frame->args.items[position]
                                                    : nullptr;
        VEC_PUSH(arena_of(frame), &shown, (Shown){var->name->text, frame->slots[slot], .earlier = earlier});
    }
    return shown;
}

// Conjuncts with quantifiers are asked one at a time, so that each needs only its own instances.
static void owe(Frame *frame, Term holds, PendingObligation obligation) {
    Terms *terms = frame->terms;
    if (holds->kind == TERM_AND && holds->needs_instances) {
        owe(frame, holds->args.items[0], obligation);
        owe(frame, holds->args.items[1], obligation);
        return;
    }
    obligation.violation = term_and(terms, frame_known(frame), term_not(terms, holds));
    VEC_PUSH(arena_of(frame), &frame->attempt->pending, obligation);
    frame_assume(frame, holds);
}

void frame_require(Frame *frame, Term holds, PendingObligation obligation) {
    if (!frame->is_audited) frame->reach = term_and(frame->terms, frame->reach, holds);
    if (!frame->is_audited || !frame->attempt->claim) return;
    obligation.variables = variables_now(frame);
    if (frame->caller.source) obligation.span = frame->caller;
    // The callee's own audit has shown all but that it returns.
    if (frame->caller.source && obligation.kind != OBLIGATION_TRAP)
        frame_assume(frame, holds);
    else
        owe(frame, holds, obligation);
}

void frame_name(Frame *frame, VarId var, Term value) {
    const Var *named = core_var(frame->callable->function, var);
    if (frame->is_audited && !frame->caller.source && named->name
        && (value->kind == TERM_VARIABLE || value->kind == TERM_APPLY))
        VEC_PUSH(arena_of(frame), &frame->attempt->shown,
                 (Shown){named->name->text, value, .is_variable = named->is_slot});
}

static void define(Frame *frame, VarId var, Term value) {
    if (core_var(frame->callable->function, var)->is_slot)
        frame->slots[frame->callable->outline->slot[var]] = value;
    else
        frame->values[var] = value;
    frame_name(frame, var, value);
}

// Meeting

static Term choose(Terms *terms, Term reach, Term here, Term otherwise) {
    return here && otherwise ? term_if(terms, reach, here, otherwise) : nullptr;
}

// At most one of them is reached.
static Arrival merge(Frame *frame, ArrivalList arrivals) {
    Terms *terms = frame->terms;
    uint32_t slots = frame->callable->outline->slot_count;
    Arrival merged = VEC_LAST(arrivals);
    merged.slots = arena_copy(arena_of(frame), merged.slots, slots * sizeof(Term));
    frame->attempt->steps += (int64_t)slots * arrivals.len;
    for (uint32_t a = arrivals.len - 1; a-- > 0;) {
        const Arrival *arrival = &arrivals.items[a];
        for (uint32_t i = 0; i < slots; i++)
            merged.slots[i] = choose(terms, arrival->reach, arrival->slots[i], merged.slots[i]);
        for (uint32_t i = 0; i < merged.values.len; i++)
            merged.values.items[i] =
                choose(terms, arrival->reach, arrival->values.items[i], merged.values.items[i]);
        for (uint32_t i = 0; i < merged.defined.len; i++)
            merged.defined.items[i] =
                choose(terms, arrival->reach, arrival->defined.items[i], merged.defined.items[i]);
        merged.reach = term_or(terms, arrival->reach, merged.reach);
    }
    return merged;
}

static Arrival departure(Frame *frame, Term reach, OperandList args) {
    Arrival arrival = {reach, frame->slots};
    VEC_EACH (arg, args) {
        VEC_PUSH(arena_of(frame), &arrival.values, frame->values[arg->var]);
        if (frame->defined) VEC_PUSH(arena_of(frame), &arrival.defined, frame->defined[arg->var]);
    }
    return arrival;
}

static void go_to(Frame *frame, BlockId from, BlockId target, Arrival arrival) {
    const Outline *outline = frame->callable->outline;
    if (arrival.reach == frame->terms->falsehood) return;
    if (outline->cfg.position[target] > outline->cfg.position[from]
        || map_get(&frame->unrolled, target + 1)) {
        VEC_PUSH(arena_of(frame), &frame->arrivals[target], arrival);
        return;
    }
    Term reach = frame->reach;
    frame->reach = arrival.reach;
    loop_repeat(frame, outline_loop(outline, target), arrival.values);
    frame->reach = reach;
}

// Ending a block

static bool gives_false(const Frame *frame, BlockId id) {
    const Block *block = core_block(frame->callable->function, id);
    const Instr *value = block->end.args.len == 1 && block->end.kind != END_SWITCH
                             ? frame->callable->outline->definition[block->end.args.items[0].var]
                             : nullptr;
    return value && value->op == OP_CONSTANT && value->constant->type == frame->terms->builtin->boolean
           && value->constant->tag == 0;
}

// The left of an `&&` is tested, and its right is handed on.
static void note_conjunct(Frame *frame, const Terminator *end) {
    const Instr *maker =
        end->args.len == 1 ? frame->callable->outline->definition[end->args.items[0].var] : nullptr;
    const Function *function = frame->callable->function;
    if (!frame->run_context.is_ghost || !maker || maker->op == OP_CONSTANT
        || function->result != frame->terms->builtin->boolean
        || core_var_type(function, maker->result) != function->result)
        return;
    bool decides = end->kind != END_SWITCH;
    VEC_EACH (arm, end->arms)
        decides |= (arm->keys.len == 0 || arm->keys.items[0] == 0) && gives_false(frame, arm->target);
    Span span = end->args.items[0].span.source ? end->args.items[0].span : maker->span;
    if (decides)
        VEC_PUSH(arena_of(frame), &frame->conjuncts,
                 (Conjunct){span, frame->reach, frame->values[maker->result]});
}

static void run_switch(Frame *frame, BlockId id, const Terminator *end) {
    Terms *terms = frame->terms;
    Term subject = frame->values[end->args.items[0].var], untaken = terms->truth;
    bool is_data = type_builtin(subject->type) == BUILTIN_NONE;
    VEC_EACH (arm, end->arms) {
        Term taken = arm->keys.len > 0 ? terms->falsehood : untaken;
        VEC_EACH (key, arm->keys)
            taken = term_or(terms, taken,
                            is_data ? term_is(terms, subject, (uint32_t)*key)
                                    : term_same(terms, subject, term_bits(terms, subject->type, *key)));
        untaken = term_and(terms, untaken, term_not(terms, taken));
        go_to(frame, id, arm->target,
              departure(frame, term_and(terms, frame->reach, taken), (OperandList){}));
    }
}

static Outcome outcome_of(const Frame *frame, Arrival arrival) {
    const Function *function = frame->callable->function;
    Outcome outcome = {arrival.values.items[0], term_not(frame->terms, arrival.reach), frame->facts,
                       ARENA_ARRAY(arena_of(frame), Term, function->params.len), frame->conjuncts};
    for (uint32_t i = 0; i < function->params.len; i++) {
        if (!core_param(function, i)->is_slot) continue;
        VarId param = function->params.items[i];
        outcome.leaves[i] = arrival.slots[frame->callable->outline->slot[param]];
    }
    return outcome;
}

static void run_return(Frame *frame, const Terminator *end) {
    Arrival arrival = departure(frame, frame->reach, end->args);
    VEC_PUSH(arena_of(frame), &frame->returns, arrival);
    const Callable *callable = frame->callable;
    if (!frame->is_audited || !frame->attempt->claim || !callable->contract || frame->caller.source) return;
    Outcome outcome = outcome_of(frame, arrival);
    Span span = end->args.items[0].span.source ? end->args.items[0].span : end->span;
    const Definition *definition = callable->function->definition;
    // A law that an instance leaves to the solver has the signature's words for its body.
    if (definition->instance && definition->span.start == definition->instance->span.start)
        span = definition->span;
    contract_require(frame, contract_of_call(frame, callable, frame->args, &outcome),
                     (PendingObligation){frame->defined ? OBLIGATION_CLAIM : OBLIGATION_RESULT, span,
                                         .subject = definition->name});
}

static void run_end(Frame *frame, BlockId id, const Terminator *end) {
    note_conjunct(frame, end);
    switch (end->kind) {
    case END_UNREACHABLE:
        if (frame->defined)
            frame_require(frame, frame->terms->falsehood,
                          (PendingObligation){OBLIGATION_STEP, frame->callable->function->span});
        else if (frame->attempt->strategy.is_total)
            frame_guard(frame, frame->terms->truth, frame->callable->function->span, nullptr);
        return;
    case END_RETURN:
        run_return(frame, end);
        return;
    case END_JUMP:
        go_to(frame, id, end->target, departure(frame, frame->reach, end->args));
        return;
    case END_SWITCH:
        run_switch(frame, id, end);
        return;
    }
}

// A step of a proof counts only where its operands have values. One that gives nothing, as `assert` does, is
// there to be proved.
static void run_proof_step(Frame *frame, Instr *instr) {
    Term reach = frame->reach;
    VEC_EACH (arg, instr->args)
        frame->reach = term_and(frame->terms, frame->reach, frame->defined[arg->var]);
    Term started = frame->reach, value = run_instruction(frame, instr);
    define(frame, instr->result, value);
    Term finished = frame->defined[instr->result] = frame->reach;
    frame->reach = started;
    if (value->type == frame->terms->builtin->unit && finished != started)
        frame_require(frame, finished, (PendingObligation){OBLIGATION_STEP, instr->span});
    frame->reach = reach;
}

static void run_block(Frame *frame, BlockId id) {
    Block *block = core_block(frame->callable->function, id);
    Arrival arrival = merge(frame, frame->arrivals[id]);
    frame->arrivals[id] = (ArrivalList){};
    frame->reach = arrival.reach;
    frame->slots = arrival.slots;
    for (uint32_t i = 0; i < block->params.len; i++) {
        frame->values[block->params.items[i]] = arrival.values.items[i];
        if (frame->defined) frame->defined[block->params.items[i]] = arrival.defined.items[i];
    }
    const NaturalLoop *loop = outline_loop(frame->callable->outline, id);
    if (loop && !map_get(&frame->unrolled, id + 1)) loop_enter(frame, loop);
    VEC_EACH (instr, block->instrs) {
        if (frame->defined)
            run_proof_step(frame, instr);
        else
            define(frame, instr->result, run_instruction(frame, instr));
        if (frame->reach == frame->terms->falsehood) return;
    }
    run_end(frame, id, &block->end);
}

static void run_blocks(Frame *frame, BlockList blocks);

// After the loop, what it defines has its value from the last round that was reached.
static void unroll(Frame *frame, const NaturalLoop *loop) {
    Terms *terms = frame->terms;
    const Function *function = frame->callable->function;
    Term *last = arena_copy(arena_of(frame), frame->values, function->vars.len * sizeof(Term));
    map_put(arena_of(frame), &frame->unrolled, loop->header + 1, loop);
    while (frame->arrivals[loop->header].len > 0 && !frame->attempt->is_abandoned && !frame->is_stuck) {
        Term reached = terms->falsehood;
        VEC_EACH (arrival, frame->arrivals[loop->header])
            reached = term_or(terms, reached, arrival->reach);
        frame->attempt->steps += frame->callable->outline->size;
        run_blocks(frame, loop->blocks);
        for (VarId var = 1; var < function->vars.len; var++)
            last[var] =
                last[var] ? choose(terms, reached, frame->values[var], last[var]) : frame->values[var];
    }
    map_put(arena_of(frame), &frame->unrolled, loop->header + 1, nullptr);
    frame->values = last;
}

static bool should_unroll(Frame *frame, const NaturalLoop *loop) {
    ArrivalList arrivals = frame->arrivals[loop->header];
    Term start = arrivals.len == 1 && loop->counter ? arrivals.items[0].values.items[0] : nullptr;
    bool can = start && loop_can_unroll(frame, loop, start);
    frame->attempt->may_unroll |= can;
    frame->is_stuck |= !can && !frame->is_audited;
    if (can && frame->attempt->strategy.unrolls) bounds_note_entry(frame, loop, start);
    return can && frame->attempt->strategy.unrolls;
}

static void run_blocks(Frame *frame, BlockList blocks) {
    VEC_EACH (id, blocks) {
        frame->attempt->is_abandoned |= frame->attempt->steps > MAX_STEPS;
        if (frame->attempt->is_abandoned || frame->arrivals[*id].len == 0) continue;
        const NaturalLoop *loop = outline_loop(frame->callable->outline, *id);
        if (loop && !map_get(&frame->unrolled, *id + 1) && should_unroll(frame, loop))
            unroll(frame, loop);
        else if (!frame->is_stuck)
            run_block(frame, *id);
    }
}

Outcome frame_run(Frame *frame, TermList args) {
    Arena *arena = arena_of(frame);
    const Function *function = frame->callable->function;
    const Outline *outline = frame->callable->outline;
    frame->args = args;
    frame->values = ARENA_ARRAY(arena, Term, function->vars.len);
    frame->slots = ARENA_ARRAY(arena, Term, outline->slot_count);
    frame->arrivals = ARENA_ARRAY(arena, ArrivalList, function->blocks.len);
    for (uint32_t i = 0; i < args.len; i++) {
        define(frame, function->params.items[i], args.items[i]);
        if (frame->defined) frame->defined[function->params.items[i]] = frame->terms->truth;
    }
    VEC_PUSH(arena, &frame->arrivals[0], (Arrival){frame->reach, frame->slots});
    frame->attempt->steps += outline->size;
    run_blocks(frame, outline->cfg.order);
    if (frame->attempt->is_abandoned)
        return outcome_unknown(frame, args, frame_type(frame, function->result));
    if (frame->is_stuck) return (Outcome){};
    if (frame->returns.len > 0) return outcome_of(frame, merge(frame, frame->returns));
    Outcome never = outcome_unknown(frame, args, frame_type(frame, function->result));
    never.fails = frame->terms->truth;
    never.facts = frame->facts;
    return never;
}
