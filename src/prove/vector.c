#include "prove/vector.h"

#include "core/vector.h"

enum { GRANULE_BITS = 8 * VECTOR_GRANULE, WIDEST_LANE = 64 };

// Widths

static Term within(Terms *terms, Term value, int64_t lowest, int64_t highest) {
    return term_and(terms, term_at_most(terms, term_int(terms, lowest), value),
                    term_at_most(terms, value, term_int(terms, highest)));
}

Term vector_width(Terms *terms, const Type *type) {
    const Type *marker = type->args.items[0], *lane = type_lane(type);
    VectorShape shape = type_vector_shape(type);
    if (marker->data && marker->data->target && !shape.is_scalable && lane->data && lane->data->bits)
        return term_int(terms, shape.bytes * 8 / lane->data->bits);
    return term_apply(terms, (TermSymbol){SYMBOL_WIDTH, .types = TYPE_LIST(marker, lane)},
                      terms->builtin->integer, (TermList){});
}

Term vector_width_facts(Terms *terms, Term width) {
    const Type *marker = width->symbol->types.items[0], *lane = width->symbol->types.items[1];
    if (!lane->data || !lane->data->bits)
        return within(terms, width, GRANULE_BITS / WIDEST_LANE, LARGEST_VECTOR);
    Term granules = term_apply(terms, (TermSymbol){SYMBOL_GRANULES, .types = TYPE_LIST(marker)},
                               terms->builtin->integer, (TermList){});
    Term lanes = term_numeric(terms, PRIM_MULTIPLY, granules->type,
                              TERMS(granules, term_int(terms, GRANULE_BITS / lane->data->bits)));
    return term_and(terms, within(terms, granules, 1, LARGEST_VECTOR / VECTOR_GRANULE),
                    term_same(terms, width, lanes));
}

// Lane by lane

static Term on_booleans(Terms *terms, Primitive scalar, Term left, Term right) {
    switch (scalar) {
    case PRIM_AND:
        return term_and(terms, left, right);
    case PRIM_OR:
        return term_or(terms, left, right);
    case PRIM_XOR:
        return term_not(terms, term_same(terms, left, right));
    default:
        return term_not(terms, left);
    }
}

static Term lane_and_trap(Terms *terms, Term vector, Term index, Term *traps) {
    *traps = terms->falsehood;
    if (primitive_mixes_lanes((Primitive)vector->bits)) return vector_mixed_lane(terms, vector, index);
    const Type *lane = sequence_element(terms, vector->type);
    Term operands[3] = {};
    for (uint32_t i = 0; i < vector->args.len; i++) {
        Term whole = vector->args.items[i];
        operands[i] = type_lane(whole->type) ? term_at(terms, whole, index) : whole;
    }
    Primitive scalar;
    if (vector->bits == PRIM_LANES_SELECT) return term_if(terms, operands[0], operands[1], operands[2]);
    if (!primitive_is_lanewise((Primitive)vector->bits, &scalar))
        return term_primitive(terms, PRIM_WRAP, lane, TERMS(index), traps);
    if (type_builtin(vector->args.items[0]->type) == BUILTIN_MASK)
        return on_booleans(terms, scalar, operands[0], operands[1]);
    return term_primitive(terms, scalar, lane, (TermList){operands, vector->args.len, 0}, traps);
}

static Term after_store(Terms *terms, Term *parts, Term index) {
    Term start = parts[1],
         lane = term_numeric(terms, PRIM_WRAPPING_SUBTRACT, index->type, TERMS(index, start));
    Term is_stored = term_and(terms, term_at_most(terms, start, index), term_less(terms, lane, parts[2]));
    return term_if(terms, is_stored, term_at(terms, parts[3], lane), term_at(terms, parts[0], index));
}

Term vector_lane(Terms *terms, Term vector, Term index) {
    if (vector->bits == PRIM_LANES_STORE) return after_store(terms, vector->args.items, index);
    return lane_and_trap(terms, vector, index, &(Term){});
}

// It is asked of one unknown lane, which stands for a lane that traps if there is one.
static Term some_lane_traps(Terms *terms, Term vector) {
    Term witness = term_apply(terms, (TermSymbol){SYMBOL_WITNESS, .index = vector->id},
                              terms->builtin->integer, (TermList){});
    Term traps, lane = term_if(terms, term_has_index(terms, vector, witness), witness, term_int(terms, 0));
    lane_and_trap(terms, vector, lane, &traps);
    return traps;
}

// Memory

static Term lacks_room(Terms *terms, Term slice, Term start, Term count) {
    Term last = term_minus(terms, term_length(terms, slice), count);
    return term_or(terms, term_less(terms, start, term_int(terms, 0)), term_less(terms, last, start));
}

static Term rest_of(Terms *terms, Term slice, Term start) {
    return term_sequence(terms, TERM_CUT, slice->type,
                         TERMS(slice, start, term_minus(terms, term_length(terms, slice), start)));
}

static Term stored(Terms *terms, Term slice, Term start, Term count, Term vector) {
    return term_make(terms, (struct TermNode){TERM_EACH, .type = slice->type, .bits = PRIM_LANES_STORE,
                                              .args = TERMS(slice, start, count, vector)});
}

static Term splat(Terms *terms, const Type *type, Term lane) {
    return term_sequence(terms, TERM_FILLED, type, TERMS(vector_width(terms, type), lane));
}

bool vector_primitive(Terms *terms, Primitive primitive, const Type *result, TermList args, Term *value,
                      Term *traps) {
    Term *it = args.items;
    switch (primitive) {
    case PRIM_LANES_AT:
        *traps = term_not(terms, term_has_index(terms, it[1], it[0]));
        *value = term_at(terms, it[1], it[0]);
        return true;
    case PRIM_LANES_LOAD:
        *traps = lacks_room(terms, it[1], it[0], vector_width(terms, result));
        *value = term_sequence(terms, TERM_CUT, result, TERMS(it[1], it[0], vector_width(terms, result)));
        return true;
    case PRIM_LANES_LOAD_PADDED:
        *traps = lacks_room(terms, it[2], it[1], term_int(terms, 0));
        *value = term_sequence(terms, TERM_CONCAT, result,
                               TERMS(rest_of(terms, it[2], it[1]), splat(terms, result, it[0])));
        return true;
    case PRIM_LANES_STORE:
        *traps = lacks_room(terms, it[0], it[1], term_length(terms, it[2]));
        *value = stored(terms, it[0], it[1], term_length(terms, it[2]), it[2]);
        return true;
    case PRIM_LANES_STORE_FIRST:
        *traps = term_or(terms, lacks_room(terms, it[3], it[2], term_int(terms, 0)),
                         lacks_room(terms, it[0], it[1], it[2]));
        *value = stored(terms, it[0], it[1], it[2], it[3]);
        return true;
    case PRIM_LANES_COUNT:
        *value = term_length(terms, it[0]);
        return true;
    case PRIM_LANES_SPLAT:
        *value = splat(terms, result, it[0]);
        return true;
    default:
        if (primitive != PRIM_LANES_INDICES && primitive != PRIM_LANES_SELECT
            && !primitive_mixes_lanes(primitive) && !primitive_is_lanewise(primitive, &(Primitive){}))
            return false;
        *value =
            term_make(terms, (struct TermNode){TERM_EACH, .type = result, .bits = primitive, .args = args});
        *traps = some_lane_traps(terms, *value);
        return true;
    }
}
