// The prover's own forms, which have no code: see ProverForm.
#include "core/build.h"
#include "prove/machine.h"
#include "types/instance.h"

Outcome ghost_evaluate(Frame *frame, Callable *body, TermList args) {
    RunContext run_context = frame->run_context;
    bool is_audited = frame->is_audited;
    frame->is_audited = false;
    frame->run_context.is_ghost = frame->run_context.is_pure = true;
    Outcome outcome = unfold_call(frame, body, args);
    frame->run_context = run_context;
    frame->is_audited = is_audited;
    frame_assume(frame, outcome.facts);
    return outcome;
}

Outcome ghost_apply(Frame *frame, Term closure, Term argument) {
    if (!closure->symbol) return outcome_unknown(frame, (TermList){}, function_result(closure->type));
    TermList args = closure->args;
    VEC_UNSHARE(frame->terms->arena, &args);
    VEC_PUSH(frame->terms->arena, &args, argument);
    Callables *all = &frame->attempt->prover->callables;
    return ghost_evaluate(frame, callable_of(all, closure->symbol->function, closure->symbol->types), args);
}

static Outcome force(Frame *frame, Term thunk) {
    return ghost_apply(frame, thunk, term_fresh(frame->terms, frame->terms->builtin->unit));
}

static bool owes(const Frame *frame) {
    return frame->is_audited && frame->attempt->claim;
}

// Only a pure function has such a run. Elsewhere a callback is unknown, as any effect is.
bool ghost_is_skipped(Frame *frame, TermList captured) {
    bool names_callback = false;
    VEC_EACH (value, captured)
        names_callback |=
            frame->caller.source ? (*value)->type->kind == TYPE_FUNCTION : !is_stateless(frame, *value);
    if (!names_callback || frame->caller.source) return names_callback;
    bool skips = !frame->run_context.is_pure && callable_is_pure(frame->attempt->root, true);
    frame->attempt->skipped_callbacks |= skips;
    return skips;
}

static void require_true(Frame *frame, Term thunk, PendingObligation obligation) {
    if (!owes(frame) || ghost_is_skipped(frame, thunk->args)) return;
    Outcome outcome = force(frame, thunk);
    obligation.predicate = outcome;
    frame_require(frame, outcome_holds(frame->terms, outcome), obligation);
}

// A loop's own invariants hold at its header. One whose loop never repeats is judged where it stands.
static bool stands_in_loop(const Frame *frame, Span span) {
    const Outline *outline = frame->callable->outline;
    VEC_EACH (id, outline->cfg.order)
        VEC_EACH (instr, core_block(frame->callable->function, *id)->instrs)
            if (instr->op == OP_CALL && instr->span.start == span.start
                && outline->innermost[*id] != NO_BLOCK)
                return true;
    return false;
}

static Outcome compare_outcomes(Frame *frame, const Callable *callee, TermList thunks, Span span) {
    Terms *terms = frame->terms;
    Outcome sides[2];
    for (int i = 0; i < 2; i++)
        sides[i] = run_apply(frame, thunks.items[i], TERMS(term_fresh(terms, terms->builtin->unit)),
                             callee->types.items[0], span);
    return (Outcome){outcomes_agree(terms, sides[0], sides[1]), terms->falsehood,
                     term_and(terms, sides[0].facts, sides[1].facts)};
}

static bool plainly_has_value(const Frame *frame, const Type *type, uint32_t depth) {
    enum { MAX_DEPTH = 3 };
    VEC_EACH (arg, frame->attempt->args)
        if ((*arg)->type == type) return true;
    if (type->kind != TYPE_DATA) return type->kind == TYPE_FUNCTION;
    if (type_builtin(type) == BUILTIN_FIXED) return plainly_has_value(frame, type_element(type), depth);
    if (type_is_discrete(type) || type_is_float(type) || type_is_unbounded(type)
        || sequence_element(frame->terms, type))
        return true;
    VEC_EACH (constructor, type->data->constructors) {
        bool has = !type->data->is_refined && depth < MAX_DEPTH;
        for (uint32_t i = 0; has && i < constructor->fields.len; i++)
            has = plainly_has_value(frame, type_field(frame->terms->types, type, constructor->tag, i),
                                    depth + 1);
        if (has) return true;
    }
    return false;
}

// Where this run does not show that it has a value, any other serves. But a type may have none to offer.
static Term ghost_value(Frame *frame, Term thunk, Span span) {
    Terms *terms = frame->terms;
    Outcome outcome = force(frame, thunk);
    const Type *type = outcome.value->type;
    if (outcome.fails == terms->falsehood) return outcome.value;
    if ((!owes(frame) || ghost_is_skipped(frame, thunk->args)) && plainly_has_value(frame, type, 0))
        return term_if(terms, outcome.fails, term_fresh(terms, type), outcome.value);
    frame_require(frame, term_not(terms, outcome.fails), (PendingObligation){OBLIGATION_GHOST, span});
    return outcome.value;
}

static Term unbounded(Terms *terms, Primitive primitive, const Type *result, TermList args) {
    return term_make(terms, (struct TermNode){TERM_NUMERIC, .type = result, .bits = primitive, .args = args});
}

Term unbounded_is_natural(Terms *terms, Term number) {
    Term zero = unbounded(terms, PRIM_CONVERT, number->type, TERMS(term_int(terms, 0)));
    return term_not(terms, unbounded_less(terms, number, zero));
}

Term unbounded_less(Terms *terms, Term left, Term right) {
    return unbounded(terms, PRIM_LESS, terms->builtin->boolean, TERMS(left, right));
}

// The import's symbol names the operation. A number whose type is a parameter is left unknown.
static Outcome on_unbounded(Terms *terms, const Definition *form, const Type *result, TermList args) {
    Primitive primitive = PRIM_CONVERT;
    primitive_find(form->symbol, &primitive);
    Outcome outcome = {nullptr, terms->falsehood, terms->truth};
    if (primitive == PRIM_EQUAL)
        outcome.value = term_same(terms, args.items[0], args.items[1]);
    else if (args.items[0]->type->has_param)
        outcome.value = term_apply(
            terms, (TermSymbol){SYMBOL_PRIMITIVE, nullptr, TYPE_LIST(result, args.items[0]->type), primitive},
            result, args);
    else
        outcome.value = unbounded(terms, primitive, result, args);
    if (primitive == PRIM_DIVIDE || primitive == PRIM_REMAINDER)
        outcome.fails = term_same(terms, args.items[1],
                                  unbounded(terms, PRIM_CONVERT, result, TERMS(term_int(terms, 0))));
    return outcome;
}

static Term term_is_order(Terms *terms, Term less) {
    return term_apply(terms, (TermSymbol){SYMBOL_ORDER, .types = TYPE_LIST(less->type)},
                      terms->builtin->boolean, TERMS(less));
}

// A query names few values, so a strict weak order on them is that of some integers. This spares the
// instances of transitivity, which are cubic in number.
void note_comparison(const Frame *frame, Term less, TermList args, Outcome compared) {
    Terms *terms = frame->terms;
    if (args.len != 2 || args.items[0]->type != args.items[1]->type
        || compared.value->type != terms->builtin->boolean)
        return;
    Term ranks[2];
    for (int i = 0; i < 2; i++)
        ranks[i] = term_apply(terms, (TermSymbol){SYMBOL_RANK, .types = TYPE_LIST(less->type)},
                              terms->builtin->integer, TERMS(less, args.items[i]));
    Term agrees = term_same(terms, compared.value, term_less(terms, ranks[0], ranks[1]));
    Comparison *comparison = ARENA_NEW(terms->arena, Comparison, term_is_order(terms, less),
                                       term_and(terms, term_not(terms, compared.fails), agrees));
    map_put(terms->arena, &frame->attempt->comparisons, compared.value->id, comparison);
    if (!compared.fails->is_constant)
        map_put(terms->arena, &frame->attempt->comparisons, compared.fails->id, comparison);
}

Outcome run_form(Frame *frame, const Callable *callee, TermList args, Span span) {
    Terms *terms = frame->terms;
    const Definition *definition = callee->function->definition;
    Outcome outcome = {term_fresh(terms, terms->builtin->unit), terms->falsehood, terms->truth};
    switch (definition->form) {
    case FORM_SAME_OUTCOME:
        return compare_outcomes(frame, callee, args, span);
    case FORM_UNBOUNDED:
        return on_unbounded(terms, definition,
                            type_substitute(terms->types, callee->function->result, callee->types), args);
    case FORM_INVARIANT:
        if (owes(frame) && !stands_in_loop(frame, span))
            require_true(frame, args.items[0], (PendingObligation){OBLIGATION_ENTRY, span, span});
        break;
    case FORM_PROVE:
        require_true(frame, args.items[0], (PendingObligation){OBLIGATION_PROVE, span, span});
        break;
    case FORM_VALUE:
    case FORM_OLD:
        outcome.value = ghost_value(frame, args.items[0], span);
        break;
    case FORM_FORALL:
    case FORM_EXISTS:
        outcome.value = quantify(frame, args.len > 1 ? args.items[0] : nullptr, VEC_LAST(args),
                                 definition->form == FORM_FORALL);
        break;
    case FORM_COUNT:
        outcome.value = term_count(terms, args.items[0], args.items[1]);
        break;
    case FORM_ORDER:
        outcome.value = term_is_order(terms, args.items[0]);
        outcome.facts = term_implies(terms, args.items[1], outcome.value);
        break;
    case FORM_MEASURE:
    case FORM_NONE:
        break;
    }
    return outcome;
}

// Equality

// Whether `==` at the type tells just whether two values are the same. The library's instances for sequences
// and tuples, and derived ones, do so wherever those of their parts do.
static bool equality_is_sameness(Prover *prover, const Type *type, Map *seen) {
    if (type->kind != TYPE_DATA || type->args.len < type->data->params.len) return false;
    Types *types = prover->program->types;
    if (type_is_discrete(type) || type_builtin(type) == BUILTIN_STRING
        || type == types_builtin(types)->boolean)
        return true;
    if (type_element(type)) return equality_is_sameness(prover, type_element(type), seen);
    if (map_get(seen, type->id)) return true;
    map_put(prover->arena, seen, type->id, type);
    const Instance *instance =
        instance_find(types, prover->program->source->items.equal->class, TYPE_LIST(type), &(TypeList){});
    if (!instance || !(instance->derived || (type->data->is_tuple && instance->module->standard)))
        return false;
    VEC_EACH (constructor, type->data->constructors)
        for (uint32_t i = 0; i < constructor->fields.len; i++)
            if (!equality_is_sameness(prover, type_field(types, type, constructor->tag, i), seen))
                return false;
    return true;
}

bool callable_tests_sameness(Prover *prover, Callable *callee) {
    const Function *function = callee->function;
    if (function->is_lifted || function->params.len != 2
        || function->definition->implements.definition != prover->program->source->items.equal)
        return false;
    const Type *type = type_substitute(prover->program->types, core_param(function, 0)->type, callee->types);
    return (sequence_element(prover->terms, type) || !callable_group(&prover->callables, callee)->is_plain)
           && equality_is_sameness(prover, type, &(Map){});
}
