// The primitives on numbers, as terms: what each gives, and when it traps.
#include "core/eval/scalar.h"
#include "prove/term.h"

#include <math.h>

uint64_t integer_highest(const Type *type) {
    if (type_builtin(type) == BUILTIN_CHAR) return LAST_CHAR;
    return UINT64_MAX >> (64 - type->data->bits + type->data->is_signed);
}

uint64_t integer_lowest(const Type *type) {
    return type->data->is_signed ? ~integer_highest(type) : 0;
}

static bool is_scalar(const Type *type) {
    return type_is_float(type) || type_is_discrete(type);
}

// Null unless the arguments are constants on which it does not trap.
static Term fold(Terms *terms, Primitive primitive, const Type *result, TermList args) {
    ScalarCall call = {primitive, result};
    for (uint32_t i = 0; i < args.len; i++) {
        if (!args.items[i]->is_constant) return nullptr;
        call.types[i] = args.items[i]->type;
        call.args[i].bits = args.items[i]->bits;
    }
    ScalarResult folded = scalar_evaluate(&call);
    if (folded.traps) return nullptr;
    return type_is_float(result) ? term_real(terms, result, folded.value.real)
                                 : term_bits(terms, result, folded.value.bits);
}

static bool is_zero(Term term) {
    return term->kind == TERM_BITS && term->bits == 0;
}

Term term_numeric(Terms *terms, Primitive primitive, const Type *result, TermList args) {
    Term folded = fold(terms, primitive, result, args);
    if (folded) return folded;
    Term left = args.items[0], right = VEC_LAST(args);
    bool adds = primitive == PRIM_ADD || primitive == PRIM_WRAPPING_ADD;
    if ((adds || primitive == PRIM_SUBTRACT || primitive == PRIM_WRAPPING_SUBTRACT) && is_zero(right))
        return left;
    if (adds && is_zero(left)) return right;
    if (primitive == PRIM_LESS && left == right) return terms->falsehood;
    if (primitive == PRIM_LESS_EQUAL && !type_is_float(left->type))
        return term_not(terms, term_less(terms, right, left));
    if (primitive == PRIM_EQUAL && !type_is_float(left->type)) return term_same(terms, left, right);
    if ((primitive == PRIM_CONVERT || primitive == PRIM_WRAP) && left->type == result) return left;
    return term_make(terms, (struct TermNode){TERM_NUMERIC, .type = result, .bits = primitive, .args = args});
}

static Term test(Terms *terms, Primitive primitive, Term left, Term right) {
    return term_numeric(terms, primitive, terms->builtin->boolean, TERMS(left, right));
}

Term term_less(Terms *terms, Term left, Term right) {
    return test(terms, PRIM_LESS, left, right);
}

Term term_at_most(Terms *terms, Term left, Term right) {
    return test(terms, PRIM_LESS_EQUAL, left, right);
}

Term term_plus(Terms *terms, Term left, Term right) {
    return term_numeric(terms, PRIM_ADD, left->type, TERMS(left, right));
}

Term term_minus(Terms *terms, Term left, Term right) {
    return term_numeric(terms, PRIM_SUBTRACT, left->type, TERMS(left, right));
}

static Term equals(Terms *terms, Term term, uint64_t bits) {
    return term_same(terms, term, term_bits(terms, term->type, bits));
}

// `lowest` is signed and `highest` is not; the type may hold neither.
static Term integer_within(Terms *terms, Term value, int64_t lowest, uint64_t highest) {
    const Type *type = value->type;
    if (lowest > 0 && (uint64_t)lowest > integer_highest(type)) return terms->falsehood;
    Term within = terms->truth;
    if (lowest > (int64_t)integer_lowest(type))
        within = term_at_most(terms, term_bits(terms, type, (uint64_t)lowest), value);
    if (highest < integer_highest(type))
        within = term_and(terms, within, term_at_most(terms, value, term_bits(terms, type, highest)));
    return within;
}

Term term_is_scalar_value(Terms *terms, Term code) {
    if (type_builtin(code->type) == BUILTIN_CHAR)
        code = term_numeric(terms, PRIM_WRAP, terms->builtin->u32, TERMS(code));
    return term_and(terms, integer_within(terms, code, 0, LAST_CHAR),
                    term_not(terms, integer_within(terms, code, FIRST_SURROGATE, LAST_SURROGATE)));
}

static Term converts(Terms *terms, Term value, const Type *to) {
    if (type_is_float(to)) return terms->truth;
    if (!type_is_float(value->type))
        return type_builtin(to) == BUILTIN_CHAR
                   ? term_is_scalar_value(terms, value)
                   : integer_within(terms, value, (int64_t)integer_lowest(to), integer_highest(to));
    // Both limits are powers of two, which a float holds exactly.
    double beyond = ldexp(1, (int)(to->data->bits - to->data->is_signed));
    Term whole = term_numeric(terms, PRIM_TRUNC, value->type, TERMS(value));
    return term_and(
        terms, term_at_most(terms, term_real(terms, value->type, to->data->is_signed ? -beyond : 0), whole),
        term_less(terms, whole, term_real(terms, value->type, beyond)));
}

static Term traps_on_integers(Terms *terms, Primitive primitive, Term left, Term right) {
    const Type *type = left->type;
    switch (primitive) {
    case PRIM_ADD:
        return test(terms, PRIM_ADD_OVERFLOWS, left, right);
    case PRIM_SUBTRACT:
        return test(terms, PRIM_SUBTRACT_OVERFLOWS, left, right);
    case PRIM_MULTIPLY:
        return test(terms, PRIM_MULTIPLY_OVERFLOWS, left, right);
    case PRIM_DIVIDE: {
        Term overflows = type->data->is_signed ? term_and(terms, equals(terms, left, integer_lowest(type)),
                                                          equals(terms, right, UINT64_MAX))
                                               : terms->falsehood;
        return term_or(terms, equals(terms, right, 0), overflows);
    }
    case PRIM_REMAINDER:
        return equals(terms, right, 0);
    case PRIM_SHIFT_LEFT:
    case PRIM_SHIFT_RIGHT:
        return term_not(terms, integer_within(terms, right, 0, type->data->bits - 1));
    default:
        return terms->falsehood;
    }
}

static bool has_model(Primitive primitive, const Type *result, TermList args) {
    VEC_EACH (arg, args)
        if (!is_scalar((*arg)->type)) return false;
    if (args.len == 0)
        return (primitive == PRIM_MIN_VALUE || primitive == PRIM_MAX_VALUE) && is_scalar(result);
    if (primitive == PRIM_CONVERT || primitive == PRIM_CONVERTS || primitive == PRIM_WRAP) {
        const Type *to = primitive == PRIM_CONVERTS ? args.items[1]->type : result;
        return is_scalar(to) && !(type_is_float(args.items[0]->type) && type_builtin(to) == BUILTIN_CHAR);
    }
    if (primitive == PRIM_REMAINDER) return !type_is_float(result);
    return primitive <= PRIM_TRAILING_ZEROS || (primitive >= PRIM_FMA && primitive <= PRIM_ROUND)
           || (primitive == PRIM_BITS_FLOAT && is_scalar(result));
}

static Term unknown_function(Terms *terms, Primitive primitive, const Type *result, TermList args,
                             Term *traps) {
    TypeList types = {};
    VEC_PUSH(terms->arena, &types, result);
    VEC_EACH (arg, args)
        VEC_PUSH(terms->arena, &types, (*arg)->type);
    bool fits_any_type =
        primitive == PRIM_CONVERT && args.items[0]->kind == TERM_BITS && args.items[0]->bits <= INT8_MAX;
    if (primitive_info(primitive)->flags & PRIM_TRAPS && !fits_any_type)
        *traps = term_apply(terms, (TermSymbol){SYMBOL_FAILS, nullptr, types, primitive},
                            terms->builtin->boolean, args);
    return term_apply(terms, (TermSymbol){SYMBOL_PRIMITIVE, nullptr, types, primitive}, result, args);
}

Term term_primitive(Terms *terms, Primitive primitive, const Type *result, TermList args, Term *traps) {
    *traps = terms->falsehood;
    if (!has_model(primitive, result, args)) return unknown_function(terms, primitive, result, args, traps);
    if (args.len == 0) return fold(terms, primitive, result, args);
    if (primitive == PRIM_CONVERTS) return converts(terms, args.items[0], args.items[1]->type);
    if (primitive == PRIM_NEGATE && !type_is_float(result))
        return term_primitive(terms, PRIM_SUBTRACT, result, TERMS(term_bits(terms, result, 0), args.items[0]),
                              traps);
    Term value = term_numeric(terms, primitive, result, args);
    if (primitive == PRIM_CONVERT)
        *traps = term_not(terms, converts(terms, args.items[0], result));
    else if (!type_is_float(args.items[0]->type))
        *traps = traps_on_integers(terms, primitive, args.items[0], VEC_LAST(args));
    return type_builtin(result) == BUILTIN_CHAR ? term_if(terms, *traps, term_bits(terms, result, 0), value)
                                                : value;
}

// A query names few enough values that Int has room for them all, whatever their type.
Term term_order_facts(Terms *terms, Term comparison) {
    Term facts = terms->truth, ranks[2];
    for (int i = 0; i < 2; i++) {
        Term operand = comparison->args.items[i];
        TypeList type = TYPE_LIST(operand->type);
        ranks[i] = term_apply(terms, (TermSymbol){SYMBOL_RANK, .types = type}, terms->builtin->integer,
                              TERMS(operand));
        Term back =
            term_apply(terms, (TermSymbol){SYMBOL_RANKED, .types = type}, operand->type, TERMS(ranks[i]));
        facts = term_and(terms, facts, term_same(terms, back, operand));
    }
    return term_and(terms, facts,
                    term_same(terms, comparison, test(terms, comparison->symbol->index, ranks[0], ranks[1])));
}

// Adds to `facts` that different numbers stay different.
static Term widened(Terms *terms, Term widening, Term number, Term *facts) {
    Term wide = term_apply(terms, *widening->symbol, widening->type, TERMS(number));
    TermSymbol narrowing = {SYMBOL_RANKED, .types = TYPE_LIST(number->type, wide->type)};
    *facts = term_and(terms, *facts,
                      term_same(terms, term_apply(terms, narrowing, number->type, TERMS(wide)), number));
    return wide;
}

static Term exactly(Terms *terms, Primitive primitive, const Type *result, TermList args) {
    return term_make(terms, (struct TermNode){TERM_NUMERIC, .type = result, .bits = primitive, .args = args});
}

Term term_widened_facts(Terms *terms, Term operation, Term widening) {
    const Type *type = widening->args.items[0]->type;
    Primitive primitive = operation->symbol->index;
    Term left = operation->args.items[0], right = VEC_LAST(operation->args);
    Term facts = terms->truth, exact = nullptr, traps = terms->falsehood;
    if (operation->symbol == widening->symbol) widened(terms, widening, left, &facts);
    if (primitive == PRIM_CONVERT && operation->type == type && left->type == terms->builtin->integer)
        exact = exactly(terms, primitive, widening->type, TERMS(left));
    bool compares = primitive == PRIM_LESS || primitive == PRIM_LESS_EQUAL;
    if (left->type == type && (compares || primitive == PRIM_ADD || primitive == PRIM_SUBTRACT)) {
        left = widened(terms, widening, left, &facts);
        right = widened(terms, widening, right, &facts);
        exact = primitive == PRIM_LESS_EQUAL
                    ? term_not(terms, exactly(terms, PRIM_LESS, operation->type, TERMS(right, left)))
                    : exactly(terms, primitive, compares ? operation->type : left->type, TERMS(left, right));
    }
    if (!exact) return facts;
    unknown_function(terms, primitive, operation->type, operation->args, &traps);
    Term value = compares ? operation : widened(terms, widening, operation, &facts);
    return term_and(terms, facts, term_or(terms, traps, term_same(terms, value, exact)));
}
