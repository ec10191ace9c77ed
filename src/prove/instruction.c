// Instructions and places. Values have value semantics, so a write makes a new value and there is no heap.
#include "core/build.h"
#include "core/lower.h"
#include "prove/machine.h"
#include "prove/paradox.h"

static Term field_of(Frame *frame, Term value, uint32_t tag, uint32_t field) {
    constructor_assume(frame, value, tag);
    return term_field(frame->terms, value, tag, field);
}

static Term construct(Frame *frame, const Type *type, uint32_t tag, TermList fields) {
    for (uint32_t i = 0; i < fields.len; i++)
        if (field_applies_itself(&frame->attempt->prover->callables, type, tag, i))
            fields.items[i] = term_fresh(frame->terms, fields.items[i]->type);
    return term_construct(frame->terms, type, tag, fields);
}

static Term element_of(Frame *frame, Term sequence, Term index, Span span, bool *unchecked) {
    Terms *terms = frame->terms;
    frame_guard(frame, term_not(terms, term_has_index(terms, sequence, index)), span, unchecked);
    return term_at(terms, sequence, index);
}

// To the solver an array is a slice, but a Fixed is not.
static bool is_whole(Terms *terms, Term sequence, Term start, Term end) {
    return type_builtin(sequence->type) != BUILTIN_FIXED && start == term_int(terms, 0)
           && end == term_length(terms, sequence);
}

static Term cut_of(Frame *frame, Term sequence, Term start, Term end, Span span, bool *unchecked) {
    Terms *terms = frame->terms;
    frame_guard(frame, term_not(terms, term_has_range(terms, sequence, start, end)), span, unchecked);
    return is_whole(terms, sequence, start, end)
               ? sequence
               : term_cut(terms, sequence, start, term_minus(terms, end, start));
}

// Places

static Term take_step(Frame *frame, Term value, Step *step) {
    switch (step->kind) {
    case STEP_FIELD:
        return step->was_unfinished ? term_field(frame->terms, value, step->tag, step->field)
                                    : field_of(frame, value, step->tag, step->field);
    case STEP_INDEX:
        return element_of(frame, value, frame->values[step->index], step->span, &step->unchecked);
    case STEP_CUT:
        break;
    }
    return cut_of(frame, value, frame->values[step->index], frame->values[step->end], step->span,
                  &step->unchecked);
}

static Term *slot_of(const Frame *frame, VarId var) {
    return &frame->slots[frame->callable->outline->slot[var]];
}

// Any call may change a static variable, and the hardware a register. Nothing else changes what a parameter
// is lent: the ownership check sees to that.
static bool is_volatile(const Frame *frame, VarId var) {
    const Instr *definition = frame->callable->outline->definition[var];
    return definition && definition->op == OP_STATIC;
}

static Term root_of(Frame *frame, VarId var) {
    const Var *declared = core_var(frame->callable->function, var);
    if (!declared->is_slot) return frame->values[var];
    return is_volatile(frame, var) || !*slot_of(frame, var)
               ? term_fresh(frame->terms, frame_type(frame, declared->type))
               : *slot_of(frame, var);
}

Term read_operand(Frame *frame, Operand operand) {
    Term value = root_of(frame, operand.var);
    VEC_EACH (step, operand.steps)
        value = take_step(frame, value, step);
    return value;
}

static Term rebuilt(Frame *frame, Term whole, Operand place, uint32_t depth, Term value) {
    if (depth == place.steps.len) return value;
    Terms *terms = frame->terms;
    Step *step = &place.steps.items[depth];
    Term old = take_step(frame, whole, step), part = rebuilt(frame, old, place, depth + 1, value);
    if (step->kind == STEP_INDEX)
        return term_sequence(terms, TERM_STORE, whole->type, TERMS(whole, frame->values[step->index], part));
    if (step->kind == STEP_CUT) {
        frame_guard(frame,
                    term_not(terms, term_same(terms, term_length(terms, part), term_length(terms, old))),
                    step->span, nullptr);
        if (old == whole) return part;
        Term start = old->args.items[1], end = term_plus(terms, start, old->args.items[2]);
        Term front = term_sequence(terms, TERM_CONCAT, old->type,
                                   TERMS(term_cut(terms, whole, term_int(terms, 0), start), part));
        Term back = term_cut(terms, whole, end, term_minus(terms, term_length(terms, whole), end));
        return term_sequence(terms, TERM_CONCAT, whole->type, TERMS(front, back));
    }
    TermList fields = {};
    for (uint32_t i = 0; i < whole->type->data->constructors.items[step->tag].fields.len; i++)
        VEC_PUSH(terms->arena, &fields, i == step->field ? part : term_field(terms, whole, step->tag, i));
    if (!step->stays_unfinished) constructor_require(frame, whole->type, step->tag, fields, place.span);
    return construct(frame, whole->type, step->tag, fields);
}

static void write_place(Frame *frame, Operand place, Term value) {
    Term whole = rebuilt(frame, root_of(frame, place.var), place, 0, value);
    *slot_of(frame, place.var) = whole;
    frame_name(frame, place.var, whole);
}

// Constants

static Term text_term(Terms *terms, const Type *type, Text text) {
    TermList bytes = {};
    for (size_t i = 0; i < text.len; i++)
        VEC_PUSH(terms->arena, &bytes, term_bits(terms, terms->builtin->u8, (unsigned char)text.bytes[i]));
    return term_sequence(terms, TERM_ELEMENTS, type, bytes);
}

static Term constant_term(Frame *frame, const Constant *constant, Span span) {
    Terms *terms = frame->terms;
    const Type *type = frame_type(frame, constant->type);
    TermList items = {};
    VEC_EACH (item, constant->items)
        VEC_PUSH(terms->arena, &items, constant_term(frame, *item, span));
    switch (constant->kind) {
    case CONSTANT_BITS:
        return term_bits(terms, type, constant->value.bits);
    case CONSTANT_REAL:
        return term_real(terms, type, constant->value.real);
    case CONSTANT_TEXT:
        return text_term(terms, type, constant->value.text);
    case CONSTANT_CONSTRUCT:
        constructor_require(frame, type, constant->tag, items, span);
        return construct(frame, type, constant->tag, items);
    case CONSTANT_ELEMENTS:
        return term_sequence(terms, TERM_ELEMENTS, type, items);
    case CONSTANT_ZEROS:
    case CONSTANT_UNDEFINED:
        break;
    }
    return term_fresh(terms, type);
}

// Calls

static bool is_place(const Frame *frame, const Operand *operand) {
    return core_var(frame->callable->function, operand->var)->is_slot;
}

static bool may_write(const Frame *frame, const Instr *instr, uint32_t index) {
    return is_place(frame, &instr->args.items[index])
           && !instr_keeps(&frame->attempt->prover->callables, KEPT_VALUE, frame->callable, instr, index);
}

static void forget_captured(Frame *frame) {
    VEC_EACH (slot, frame->captured) {
        Term *value = slot_of(frame, *slot);
        if (*value) frame_name(frame, *slot, *value = term_fresh(frame->terms, (*value)->type));
    }
}

// Leaves out a function that came from elsewhere, which can hold no place of this one's.
static bool any_holds_place(const Frame *frame, TermList values) {
    Frame pure = *frame;
    pure.run_context.is_pure = true;
    VEC_EACH (value, values)
        if (!is_stateless(&pure, *value)) return true;
    return false;
}

static Term conclude(Frame *frame, Instr *instr, TermList args, Outcome outcome, bool may_be_removed) {
    frame_assume(frame, outcome.facts);
    frame_guard(frame, outcome.fails, instr->span, may_be_removed ? &instr->unchecked : nullptr);
    uint32_t skipped = instr->op == OP_APPLY;
    bool runs_closure = false;
    for (uint32_t i = 0; i < args.len; i++) {
        runs_closure |=
            map_get(&frame->attempt->stateful, args.items[i]->id) || !is_stateless(frame, args.items[i]);
        if (!may_write(frame, instr, i)) continue;
        Term left = outcome.leaves ? outcome.leaves[i - skipped] : nullptr;
        write_place(frame, instr->args.items[i], left ? left : term_fresh(frame->terms, args.items[i]->type));
    }
    if (runs_closure) forget_captured(frame);
    // Given some of its arguments, a closure still holds its places.
    if (outcome.value->type->kind == TYPE_FUNCTION && outcome.value->kind == TERM_VARIABLE
        && any_holds_place(frame, args))
        map_put(frame->terms->arena, &frame->attempt->stateful, outcome.value->id, outcome.value);
    return outcome.value;
}

static const Instr *next_call(const Frame *frame, const Instr *instr) {
    InstrList instrs =
        core_block(frame->callable->function, frame->callable->outline->home[instr->result])->instrs;
    return instr != &VEC_LAST(instrs) && instr[1].op == OP_CALL ? instr + 1 : nullptr;
}

// Whether a closure that reads the variable is used up by one call, before anything can change the variable.
static bool reads_one_value(const Frame *frame, const Instr *closure, VarId var) {
    const Function *function = frame->callable->function;
    if (is_volatile(frame, var) || frame->callable->outline->uses[closure->result] != 1) return false;
    VEC_EACH (held, frame->captured)
        if (*held == var) return false;
    InstrList instrs = core_block(function, frame->callable->outline->home[closure->result])->instrs;
    for (const Instr *next = closure + 1; next <= &VEC_LAST(instrs); next++) {
        bool is_user = false;
        for (uint32_t i = 0; i < next->args.len; i++) {
            if (next->args.items[i].var == var && may_write(frame, next, i)) return false;
            is_user |= next->args.items[i].var == closure->result;
        }
        if (is_user)
            return next->op == OP_CALL && next->callee->attributes.launch != LAUNCH_THREAD
                   && frame_type(frame, core_var_type(function, next->result))->kind != TYPE_FUNCTION;
    }
    return false;
}

// A closure that holds a place may find anything there whenever it runs, and if it writes, may leave
// anything.
static Term make_closure(Frame *frame, Instr *instr, TermList args, const Type *type) {
    Prover *prover = frame->attempt->prover;
    const Instr *user = next_call(frame, instr);
    Callable *callee = callable_named(&prover->callables, frame->callable, instr);
    // The guard of an earlier clause may have changed it already.
    if (user && form_of(user) == FORM_OLD) {
        uint32_t position = param_position(frame->callable->function, instr->args.items[0].var);
        args.items[0] = position < frame->args.len ? frame->args.items[position]
                                                   : term_fresh(frame->terms, args.items[0]->type);
    }
    // A recursion through it is still a recursion.
    bool may_descend =
        frame->attempt->seeks_descents && frame->is_audited && callee->group == frame->attempt->root->group;
    if (user && form_takes_lambda(form_of(user)) && !may_descend)
        return term_apply(frame->terms,
                          (TermSymbol){SYMBOL_CLOSURE, callee->function, callee->types, args.len}, type,
                          args);
    bool holds_place = false;
    for (uint32_t i = 0; i < args.len; i++) {
        Operand place = instr->args.items[i];
        bool writes = may_write(frame, instr, i);
        if (!is_place(frame, &place) || (!writes && reads_one_value(frame, instr, place.var))) continue;
        holds_place = true;
        args.items[i] = term_fresh(frame->terms, args.items[i]->type);
        if (!writes) continue;
        VEC_PUSH(frame->terms->arena, &frame->captured, place.var);
        write_place(frame, place, args.items[i]);
    }
    Term closure = run_closure(frame, callee, args, type, instr->span);
    if (!holds_place) return closure;
    closure = term_fresh(frame->terms, type);
    map_put(frame->terms->arena, &frame->attempt->stateful, closure->id, closure);
    return closure;
}

static Term run_named(Frame *frame, Instr *instr, TermList args, const Type *type) {
    Callable *callee = callable_named(&frame->attempt->prover->callables, frame->callable, instr);
    Outcome outcome = run_call(frame, callee, args, type, instr->span);
    // The checks of an operator are spliced into its caller.
    bool has_checks = callee->function->attributes.track_caller.present && callee->outline
                      && callable_group(&frame->attempt->prover->callables, callee)->may_trap;
    return conclude(frame, instr, args, outcome, has_checks);
}

// What only ghost code captures is erased with its checks, so they must be shown to pass.
static Term read_argument(Frame *frame, const Instr *instr, uint32_t index) {
    const Function *callee = instr->callee;
    Operand operand = instr->args.items[index];
    if (operand.steps.len == 0 || !callee || !(callee->is_ghost || param_is_ghost(callee, index)))
        return read_operand(frame, operand);
    Frame reader = *frame;
    reader.is_audited = false;
    Term value = read_operand(&reader, operand);
    frame->facts = reader.facts;
    if (reader.reach != frame->reach)
        frame_require(frame, reader.reach, (PendingObligation){OBLIGATION_GHOST, instr->span});
    return value;
}

Term run_instruction(Frame *frame, Instr *instr) {
    Terms *terms = frame->terms;
    const Type *type = frame_type(frame, core_var_type(frame->callable->function, instr->result));
    if (instr->op == OP_WRITE) {
        write_place(frame, instr->args.items[0], frame->values[instr->args.items[1].var]);
        return term_fresh(terms, type);
    }
    TermList args = {ARENA_ARRAY(terms->arena, Term, instr->args.len), instr->args.len};
    for (uint32_t i = 0; i < args.len; i++)
        args.items[i] = read_argument(frame, instr, i);
    frame->calls_pure_instance = instr->is_pure_instance;
    switch (instr->op) {
    case OP_CONSTANT:
        return constant_term(frame, instr->constant, instr->span);
    case OP_COPY:
    case OP_SHARE:
    case OP_SLOT:
    case OP_READ:
        return args.items[0];
    case OP_CONSTRUCT:
        constructor_require(frame, type, instr->tag, args, instr->span);
        return construct(frame, type, instr->tag, args);
    case OP_FIELD:
        return field_of(frame, args.items[0], instr->tag, instr->field);
    case OP_ELEMENTS:
        return term_sequence(terms, TERM_ELEMENTS, type, args);
    case OP_INDEX:
        return element_of(frame, args.items[0], args.items[1], instr->span, &instr->unchecked);
    case OP_CUT:
        return cut_of(frame, args.items[0], args.items[1], args.items[2], instr->span, &instr->unchecked);
    case OP_PRIMITIVE:
        return conclude(frame, instr, args, run_primitive(frame, instr, type, args),
                        primitive_info(instr->primitive)->flags & PRIM_TRAPS);
    case OP_CALL:
    case OP_GLOBAL:
        return run_named(frame, instr, args, type);
    case OP_CLOSURE:
        return make_closure(frame, instr, args, type);
    case OP_FUN_PTR:
        make_closure(frame, instr, args, type->args.items[0]);
        return term_fresh(terms, type);
    case OP_APPLY:
        return conclude(
            frame, instr, args,
            run_apply(frame, args.items[0], (TermList){args.items + 1, args.len - 1, 0}, type, instr->span),
            false);
    default:
        return term_fresh(terms, type);
    }
}
