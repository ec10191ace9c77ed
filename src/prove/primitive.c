// The primitives. One that has no model here is an unknown function of its arguments.
#include "core/build.h"
#include "core/vector.h"
#include "prove/machine.h"
#include "prove/vector.h"
#include "types/instance.h"

static Term concatenate(Terms *terms, Outcome *outcome, Term array, Term more) {
    Term both = term_sequence(terms, TERM_CONCAT, array->type, TERMS(array, more));
    outcome->fails = term_numeric(terms, PRIM_ADD_OVERFLOWS, terms->builtin->boolean,
                                  TERMS(term_length(terms, array), term_length(terms, more)));
    return both;
}

static void append(Terms *terms, Outcome *outcome, Term array, Term more) {
    outcome->leaves[0] = concatenate(terms, outcome, array, more);
}

static void pop(Terms *terms, Outcome *outcome, Term array) {
    Term zero = term_int(terms, 0), last = term_minus(terms, term_length(terms, array), term_int(terms, 1));
    outcome->fails = term_less(terms, last, zero);
    outcome->value = term_at(terms, array, last);
    outcome->leaves[0] = term_sequence(terms, TERM_CUT, array->type, TERMS(array, zero, last));
}

static void swap(Terms *terms, Outcome *outcome, Term array, Term i, Term j) {
    outcome->fails =
        term_not(terms, term_and(terms, term_has_index(terms, array, i), term_has_index(terms, array, j)));
    Term half = term_sequence(terms, TERM_STORE, array->type, TERMS(array, i, term_at(terms, array, j)));
    outcome->leaves[0] =
        term_sequence(terms, TERM_STORE, array->type, TERMS(half, j, term_at(terms, array, i)));
}

// Only a number's size is the same on every target.
static Term size_of(Terms *terms, const Type *type) {
    if (type_builtin(type) == BUILTIN_INTEGER || type_is_float(type))
        return term_int(terms, type->data->bits / 8);
    return term_apply(terms, (TermSymbol){SYMBOL_NUMBER, .types = TYPE_LIST(type)}, terms->builtin->integer,
                      (TermList){});
}

static void load(Terms *terms, Outcome *outcome, const Type *type, Term offset, Term bytes) {
    Term rest = term_minus(terms, term_length(terms, bytes), offset);
    TermSymbol unknown = {SYMBOL_PRIMITIVE, nullptr, TYPE_LIST(type), PRIM_BYTES_LOAD};
    outcome->value = type == terms->builtin->u8 ? term_at(terms, bytes, offset)
                                                : term_apply(terms, unknown, type, TERMS(offset, bytes));
    outcome->fails = term_or(terms, term_less(terms, offset, term_int(terms, 0)),
                             term_less(terms, rest, size_of(terms, type)));
}

// False if it is none of those on sequences and places.
static bool on_values(Terms *terms, Primitive primitive, const Type *result, Term *args, Outcome *outcome) {
    switch (primitive) {
    case PRIM_NOT:
        outcome->value = term_not(terms, args[0]);
        return true;
    case PRIM_ARRAY_EMPTY:
        outcome->value = term_sequence(terms, TERM_ELEMENTS, result, (TermList){});
        return true;
    case PRIM_ARRAY_LENGTH:
    case PRIM_SLICE_LENGTH:
    case PRIM_FIXED_LENGTH:
        outcome->value = term_length(terms, args[0]);
        return true;
    case PRIM_ARRAY_FILLED:
        outcome->fails = term_less(terms, args[0], term_int(terms, 0));
        outcome->value = term_sequence(terms, TERM_FILLED, result, TERMS(args[0], args[1]));
        return true;
    case PRIM_FIXED_FILLED:
        outcome->value = term_sequence(terms, TERM_FILLED, result,
                                       TERMS(term_number_of(terms, result->args.items[0]), args[0]));
        return true;
    case PRIM_ARRAY_RESERVE:
        outcome->leaves[0] = args[0];
        return true;
    case PRIM_ARRAY_PUSH:
        append(terms, outcome, args[0], term_sequence(terms, TERM_ELEMENTS, args[0]->type, TERMS(args[1])));
        return true;
    case PRIM_ARRAY_APPEND:
        append(terms, outcome, args[0], args[1]);
        return true;
    case PRIM_SLICE_APPEND:
        outcome->value = concatenate(terms, outcome, args[0], args[1]);
        return true;
    case PRIM_ARRAY_POP:
        pop(terms, outcome, args[0]);
        return true;
    case PRIM_ARRAY_SWAP:
        swap(terms, outcome, args[0], args[1], args[2]);
        return true;
    case PRIM_ARRAY_FREEZE:
    case PRIM_SLICE_THAW:
    case PRIM_STRING_BYTES:
    case PRIM_BYTES_STRING:
        outcome->value = args[0];
        return true;
    case PRIM_BYTES_EQUAL:
        outcome->value = term_same(terms, args[0], args[1]);
        return true;
    case PRIM_SIZE_OF:
        outcome->value = size_of(terms, args[0]->type->args.items[0]);
        return true;
    case PRIM_BYTES_LOAD:
        load(terms, outcome, result, args[0], args[1]);
        return true;
    case PRIM_EXCHANGE:
        outcome->value = args[0];
        outcome->leaves[0] = args[1];
        return true;
    default:
        return false;
    }
}

static bool on_vectors(Terms *terms, Primitive primitive, const Type *result, TermList args,
                       Outcome *outcome) {
    return vector_primitive(terms, primitive, result, args,
                            primitive_stores_lanes(primitive) ? &outcome->leaves[0] : &outcome->value,
                            &outcome->fails);
}

// Reading memory traps only on bits that the type does not have.
static bool reads_any_bits(Terms *terms, Primitive primitive, const Type *result) {
    return primitive == PRIM_RAW_READ
           && (type_builtin(result) == BUILTIN_RAW_PTR || closed_admits(terms->types, CLOSED_PLAIN, result));
}

// One term stands for a string and its bytes, or an array and its slice. What is hidden keeps its type,
// though.
static Term pack(Frame *frame, const Instr *instr, const Type *result, Term value) {
    const Type *declared =
        frame_type(frame, core_var_type(frame->callable->function, instr->args.items[0].var));
    return term_apply(frame->terms,
                      (TermSymbol){SYMBOL_PRIMITIVE, nullptr, TYPE_LIST(result, declared), PRIM_PACK}, result,
                      TERMS(value));
}

Outcome run_primitive(Frame *frame, const Instr *instr, const Type *result, TermList args) {
    Terms *terms = frame->terms;
    Primitive primitive = instr->primitive;
    Outcome outcome = {term_fresh(terms, terms->builtin->unit), terms->falsehood, terms->truth,
                       ARENA_ARRAY(terms->arena, Term, args.len)};
    if (primitive_is_vector(primitive)) attempt_note_model(frame->attempt, primitive);
    if (primitive == PRIM_PACK) outcome.value = pack(frame, instr, result, args.items[0]);
    if (primitive == PRIM_PACK || on_values(terms, primitive, result, args.items, &outcome)
        || on_vectors(terms, primitive, result, args, &outcome))
        return outcome;

    unsigned flags = primitive_info(primitive)->flags;
    outcome = outcome_unknown(frame, args, result);
    if (!(flags & (PRIM_EFFECT | PRIM_NO_RETURN)))
        outcome.value = term_primitive(terms, primitive, result, args, &outcome.fails);
    else if (flags & PRIM_NO_RETURN || !(flags & PRIM_TRAPS) || reads_any_bits(terms, primitive, result))
        outcome.fails = flags & PRIM_NO_RETURN ? terms->truth : terms->falsehood;
    return outcome;
}
