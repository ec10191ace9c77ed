// The models of the primitives that move and combine lanes: what one lane of the result is.
#include "prove/vector.h"

enum { TABLE_SIZE = 16 };

static Term with_constant(Terms *terms, Primitive primitive, Term left, uint64_t right) {
    return term_numeric(terms, primitive, left->type, TERMS(left, term_bits(terms, left->type, right)));
}

// An index that is written `size * group + place`. Solvers are slow to divide that by `size` themselves.
typedef struct {
    Term group; // Null if it has another form.
    uint64_t size, place;
    Term overflows;
} Grouped;

static bool is_operation(Term term, Primitive primitive) {
    return term->kind == TERM_NUMERIC && term->bits == primitive;
}

static Grouped as_grouped(Terms *terms, Term index) {
    const Type *boolean = terms->builtin->boolean;
    Grouped it = {.overflows = terms->falsehood};
    Term product = index;
    if (is_operation(index, PRIM_ADD) && index->args.items[1]->is_constant) {
        product = index->args.items[0];
        it.place = index->args.items[1]->bits;
        it.overflows = term_numeric(terms, PRIM_ADD_OVERFLOWS, boolean, index->args);
    }
    for (int i = 0; i < 2 && is_operation(product, PRIM_MULTIPLY); i++) {
        Term size = product->args.items[i];
        if (size->is_constant && it.place < size->bits && size->bits <= LARGEST_VECTOR)
            return (Grouped){product->args.items[1 - i], size->bits, it.place,
                             term_or(terms, it.overflows,
                                     term_numeric(terms, PRIM_MULTIPLY_OVERFLOWS, boolean, product->args))};
    }
    return (Grouped){.overflows = terms->falsehood};
}

static Term quotient(Terms *terms, Term index, uint32_t divisor) {
    if (divisor == 1) return index;
    Grouped it = as_grouped(terms, index);
    return it.size == divisor ? it.group : with_constant(terms, PRIM_DIVIDE, index, divisor);
}

static Term remainder_of(Terms *terms, Term index, uint32_t divisor) {
    Grouped it = as_grouped(terms, index);
    return it.size == divisor ? term_int(terms, (int64_t)it.place)
                              : with_constant(terms, PRIM_REMAINDER, index, divisor);
}

static Term leaves(Terms *terms, Term index, uint32_t divisor, uint32_t remainder) {
    return term_same(terms, remainder_of(terms, index, divisor), term_int(terms, remainder));
}

// The lane at `place` in the group of `size` lanes that has this number.
static Term in_group(Terms *terms, Term vector, Term group, uint32_t size, Term place) {
    return term_at(terms, vector, term_plus(terms, with_constant(terms, PRIM_MULTIPLY, group, size), place));
}

// The type may be a parameter. Whether it traps is not asked.
static Term scalar(Terms *terms, Primitive primitive, const Type *result, TermList args) {
    return term_primitive(terms, primitive, result, args, &(Term){});
}

static Term wrap(Terms *terms, const Type *type, Term value) {
    return scalar(terms, PRIM_WRAP, type, TERMS(value));
}

static Term shifted(Terms *terms, Primitive shift, Term value, uint32_t count) {
    return count ? term_numeric(terms, shift, value->type, TERMS(value, term_int(terms, count))) : value;
}

static Term bits_of_lane(Terms *terms, Term lane) {
    return type_is_float(lane->type) ? scalar(terms, PRIM_FLOAT_BITS, terms->builtin->u64, TERMS(lane))
                                     : lane;
}

// Lower lanes hold the lower bits.
static Term cast_lane(Terms *terms, Term source, const Type *lane, Term index) {
    const Type *source_lane = type_lane(source->type);
    if (!lane->data || !source_lane->data)
        return term_apply(
            terms,
            (TermSymbol){SYMBOL_PRIMITIVE, nullptr, TYPE_LIST(lane, source->type), PRIM_LANES_BIT_CAST}, lane,
            TERMS(source, index));
    uint32_t from = source_lane->data->bits, to = lane->data->bits;
    const Type *integer = type_is_float(lane) ? terms->builtin->u64 : lane;
    Term bits = nullptr;
    for (uint32_t i = 0; i < from / to; i++) {
        Term whole = bits_of_lane(terms, term_at(terms, source, quotient(terms, index, from / to)));
        Term part = wrap(terms, integer, shifted(terms, PRIM_SHIFT_RIGHT, whole, i * to));
        bits = bits ? term_if(terms, leaves(terms, index, from / to, i), part, bits) : part;
    }
    for (uint32_t i = 0; from < to && i < to / from; i++) {
        Term part = bits_of_lane(terms, in_group(terms, source, index, to / from, term_int(terms, i)));
        part = with_constant(terms, PRIM_AND, wrap(terms, integer, part), UINT64_MAX >> (64 - from));
        part = shifted(terms, PRIM_SHIFT_LEFT, part, i * from);
        bits = bits ? term_numeric(terms, PRIM_OR, integer, TERMS(bits, part)) : part;
    }
    return type_is_float(lane) ? scalar(terms, PRIM_BITS_FLOAT, lane, TERMS(bits)) : bits;
}

static Term interleaved(Terms *terms, Term *pair, Term start, Term index) {
    Term source = term_plus(terms, start, quotient(terms, index, 2));
    return term_if(terms, leaves(terms, index, 2, 0), term_at(terms, pair[0], source),
                   term_at(terms, pair[1], source));
}

// The choice is made among bytes, so that no byte need become an index.
static Term looked_up(Terms *terms, Term table, Term byte) {
    Term low = with_constant(terms, PRIM_AND, byte, TABLE_SIZE - 1);
    Term found = term_at(terms, table, term_int(terms, 0));
    for (uint32_t i = 1; i < TABLE_SIZE; i++)
        found = term_if(terms, term_same(terms, low, term_bits(terms, byte->type, i)),
                        term_at(terms, table, term_int(terms, i)), found);
    return found;
}

static Term regrouped(Terms *terms, Term bytes, Term index, uint32_t from, uint32_t to) {
    return in_group(terms, bytes, quotient(terms, index, to), from, remainder_of(terms, index, to));
}

static Term group_sum(Terms *terms, TermList factors, const Type *lane, Term index) {
    uint32_t size = lane->data->bits / 8;
    Term sum = term_bits(terms, lane, 0);
    for (uint32_t i = 0; i < size; i++) {
        Term product = nullptr;
        VEC_EACH (vector, factors) {
            Term factor = scalar(terms, PRIM_CONVERT, lane,
                                 TERMS(in_group(terms, *vector, index, size, term_int(terms, i))));
            product = product ? term_numeric(terms, PRIM_MULTIPLY, lane, TERMS(product, factor)) : factor;
        }
        sum = term_plus(terms, sum, product);
    }
    return sum;
}

static Term saturated(Terms *terms, bool adds, Term left, Term right) {
    const Type *type = left->type, *boolean = terms->builtin->boolean;
    Term zero = scalar(terms, PRIM_CONVERT, type, TERMS(term_int(terms, 0)));
    Term is_negative = scalar(terms, PRIM_LESS, boolean, TERMS(right, zero));
    Term limit = term_if(terms, adds ? is_negative : term_not(terms, is_negative),
                         scalar(terms, PRIM_MIN_VALUE, type, (TermList){}),
                         scalar(terms, PRIM_MAX_VALUE, type, (TermList){}));
    return term_if(
        terms,
        scalar(terms, adds ? PRIM_ADD_OVERFLOWS : PRIM_SUBTRACT_OVERFLOWS, boolean, TERMS(left, right)),
        limit, scalar(terms, adds ? PRIM_WRAPPING_ADD : PRIM_WRAPPING_SUBTRACT, type, TERMS(left, right)));
}

// How many lanes of another type it would have. That is a fraction of its width, without a division.
static Term part_of_width(Terms *terms, Term vector, const Type *lane) {
    const Type *type = vector->type;
    return vector_width(terms, type_data(terms->types, type->data, TYPE_LIST(type->args.items[0], lane)));
}

static Term mixed_lane(Terms *terms, Term vector, Term index) {
    const Type *lane = type_lane(vector->type);
    Term *it = vector->args.items, width = term_length(terms, vector);
    switch ((Primitive)vector->bits) {
    case PRIM_LANES_WIDEN_LOW:
        return scalar(terms, PRIM_CONVERT, lane, TERMS(term_at(terms, it[0], index)));
    case PRIM_LANES_WIDEN_HIGH:
        return scalar(terms, PRIM_CONVERT, lane,
                      TERMS(term_at(terms, it[0], term_plus(terms, width, index))));
    case PRIM_LANES_NARROW: {
        Term half = term_length(terms, it[0]);
        return wrap(terms, lane,
                    term_if(terms, term_less(terms, index, half), term_at(terms, it[0], index),
                            term_at(terms, it[1], term_minus(terms, index, half))));
    }
    case PRIM_LANES_BIT_CAST:
        return cast_lane(terms, it[0], lane, index);
    case PRIM_LANES_INTERLEAVE_LOW:
        return interleaved(terms, it, term_int(terms, 0), index);
    case PRIM_LANES_INTERLEAVE_HIGH:
        return interleaved(terms, it,
                           lane == terms->builtin->u8 ? part_of_width(terms, vector, terms->builtin->u16)
                                                      : quotient(terms, width, 2),
                           index);
    case PRIM_LANES_LOOKUP:
        return looked_up(terms, it[0], term_at(terms, it[1], index));
    case PRIM_LANES_SPREAD_TRIPLES:
        return term_if(terms, leaves(terms, index, 4, 3), term_bits(terms, lane, 0),
                       regrouped(terms, it[0], index, 3, 4));
    case PRIM_LANES_PACK_TRIPLES:
        return term_if(
            terms,
            term_less(terms, quotient(terms, index, 3), part_of_width(terms, vector, terms->builtin->u32)),
            regrouped(terms, it[0], index, 4, 3), term_bits(terms, lane, 0));
    case PRIM_LANES_SUM_OCTETS:
    case PRIM_LANES_DOT_QUADS:
        return group_sum(terms, vector->args, lane, index);
    default:
        return saturated(terms, vector->bits == PRIM_LANES_SATURATING_ADD, term_at(terms, it[0], index),
                         term_at(terms, it[1], index));
    }
}

// An index that has overflowed is some other number, so its form tells nothing of its lane.
Term vector_mixed_lane(Terms *terms, Term vector, Term index) {
    return term_if(terms, as_grouped(terms, index).overflows, term_fresh(terms, type_lane(vector->type)),
                   mixed_lane(terms, vector, index));
}
