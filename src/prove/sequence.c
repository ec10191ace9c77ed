// Sequences, as terms. Reading one that was made from others reads those instead, so a query needs no
// quantifier.
#include "prove/vector.h"

// An element at an unknown index of a longer literal is left unknown.
enum { MAX_CHOICES = 256 };

const Type *sequence_element(const Terms *terms, const Type *type) {
    if (type_lane(type))
        return type_builtin(type) == BUILTIN_MASK ? terms->builtin->boolean : type_lane(type);
    return type_builtin(type) == BUILTIN_STRING ? terms->builtin->u8 : type_element(type);
}

Term term_number_of(Terms *terms, const Type *number) {
    if (number->kind == TYPE_NUMBER) return term_int(terms, (int64_t)number->index);
    return term_apply(terms, (TermSymbol){SYMBOL_NUMBER, .types = TYPE_LIST(number)}, terms->builtin->integer,
                      (TermList){});
}

Term term_sequence(Terms *terms, TermKind kind, const Type *type, TermList args) {
    return term_make(terms, (struct TermNode){kind, .type = type, .args = args});
}

static Term not_below_zero(Terms *terms, Term length) {
    Term zero = term_int(terms, 0);
    return term_if(terms, term_less(terms, length, zero), zero, length);
}

static Term length_of(Terms *terms, Term sequence, Term plain) {
    Term *parts = sequence->args.items;
    switch (sequence->kind) {
    case TERM_ELEMENTS:
        return term_int(terms, sequence->args.len);
    case TERM_FILLED:
        return not_below_zero(terms, parts[0]);
    case TERM_CUT:
        return not_below_zero(terms, parts[2]);
    case TERM_STORE:
    case TERM_EACH: // Only a store makes one that is no vector.
        return term_length(terms, parts[0]);
    case TERM_CONCAT:
        return not_below_zero(terms,
                              term_plus(terms, term_length(terms, parts[0]), term_length(terms, parts[1])));
    case TERM_IF:
        return term_if(terms, parts[0], term_length(terms, parts[1]), term_length(terms, parts[2]));
    default:
        return plain;
    }
}

static Term choose(Terms *terms, TermList elements, Term index, Term plain) {
    if (index->is_constant) return index->bits < elements.len ? elements.items[index->bits] : plain;
    if (elements.len == 0 || elements.len > MAX_CHOICES) return plain;
    Term chosen = VEC_LAST(elements);
    for (uint32_t i = elements.len - 1; i-- > 0;)
        chosen = term_if(terms, term_same(terms, index, term_int(terms, i)), elements.items[i], chosen);
    return chosen;
}

// `start + (k -% start)` is `k` unless it overflows. So what is loaded and stored at one position is plainly
// the same element.
static Term from_start(Terms *terms, Term start, Term index) {
    bool undoes =
        index->kind == TERM_NUMERIC && index->bits == PRIM_WRAPPING_SUBTRACT && index->args.items[1] == start;
    return undoes ? index->args.items[0] : term_plus(terms, start, index);
}

static Term element_of(Terms *terms, Term sequence, Term index, Term plain) {
    Term *parts = sequence->args.items;
    switch (sequence->kind) {
    case TERM_ELEMENTS:
        return choose(terms, sequence->args, index, plain);
    case TERM_FILLED:
        return parts[1];
    case TERM_CUT:
        return term_at(terms, parts[0], from_start(terms, parts[1], index));
    case TERM_STORE:
        return term_if(terms, term_same(terms, index, parts[1]), parts[2], term_at(terms, parts[0], index));
    case TERM_CONCAT: {
        Term length = term_length(terms, parts[0]);
        return term_if(terms, term_less(terms, index, length), term_at(terms, parts[0], index),
                       term_at(terms, parts[1], term_minus(terms, index, length)));
    }
    case TERM_EACH:
        return vector_lane(terms, sequence, index);
    case TERM_IF:
        return term_if(terms, parts[0], term_at(terms, parts[1], index), term_at(terms, parts[2], index));
    default:
        return plain;
    }
}

static Term remembered(Terms *terms, Term plain) {
    Term known = map_get(&terms->elements, map_key_pair(plain->id, 0));
    if (known) return known;
    Term *args = plain->args.items;
    known = plain->kind == TERM_LENGTH ? length_of(terms, args[0], plain)
                                       : element_of(terms, args[0], args[1], plain);
    map_put(terms->arena, &terms->elements, map_key_pair(plain->id, 0), known);
    return known;
}

Term term_length(Terms *terms, Term sequence) {
    if (type_lane(sequence->type)) return vector_width(terms, sequence->type);
    if (type_builtin(sequence->type) == BUILTIN_FIXED)
        return term_number_of(terms, sequence->type->args.items[0]);
    return remembered(terms, term_sequence(terms, TERM_LENGTH, terms->builtin->integer, TERMS(sequence)));
}

Term term_at(Terms *terms, Term sequence, Term index) {
    return remembered(terms, term_sequence(terms, TERM_AT, sequence_element(terms, sequence->type),
                                           TERMS(sequence, index)));
}

Term term_has_index(Terms *terms, Term sequence, Term index) {
    return term_and(terms, term_at_most(terms, term_int(terms, 0), index),
                    term_less(terms, index, term_length(terms, sequence)));
}

Term term_has_range(Terms *terms, Term sequence, Term start, Term end) {
    Term is_ordered =
        term_and(terms, term_at_most(terms, term_int(terms, 0), start), term_at_most(terms, start, end));
    return term_and(terms, is_ordered, term_at_most(terms, end, term_length(terms, sequence)));
}

Term term_difference(Terms *terms, Term same) {
    return term_apply(terms, (TermSymbol){SYMBOL_WITNESS, .index = same->id}, terms->builtin->integer,
                      (TermList){});
}

Term term_cut(Terms *terms, Term sequence, Term start, Term length) {
    const Type *slice =
        type_data_of(terms->types, terms->builtin->slice, sequence_element(terms, sequence->type));
    return term_sequence(terms, TERM_CUT, slice, TERMS(sequence, start, length));
}

Term cut_fits(Terms *terms, Term *parts) {
    Term zero = term_int(terms, 0), room = term_minus(terms, term_length(terms, parts[0]), parts[1]);
    return term_and(
        terms, term_has_range(terms, parts[0], zero, parts[1]),
        term_and(terms, term_at_most(terms, zero, parts[2]), term_at_most(terms, parts[2], room)));
}

Term cut_simplifies(Terms *terms, Term cut) {
    // A vector has a sort of its own, so it is never the same as a slice.
    if (type_lane(cut->type)) return terms->truth;
    Term source = cut->args.items[0], start = cut->args.items[1], length = cut->args.items[2];
    Term *parts = source->args.items, end = term_plus(terms, start, length), facts = terms->truth;
    if (type_builtin(source->type) != BUILTIN_FIXED && !type_lane(source->type))
        facts = term_implies(terms, term_same(terms, length, term_length(terms, source)),
                             term_same(terms, cut, source));
    Term applies = nullptr, simpler = nullptr;
    if (source->kind == TERM_CUT) {
        applies = cut_fits(terms, parts);
        simpler = term_cut(terms, parts[0], term_plus(terms, parts[1], start), length);
    } else if (source->kind == TERM_STORE) {
        applies = term_or(terms, term_less(terms, parts[1], start), term_at_most(terms, end, parts[1]));
        simpler = term_cut(terms, parts[0], start, length);
    } else if (source->kind == TERM_CONCAT) {
        applies = term_at_most(terms, end, term_length(terms, parts[0]));
        simpler = term_cut(terms, parts[0], start, length);
    }
    if (simpler && source->size < UINT8_MAX)
        facts = term_and(
            terms, facts,
            term_implies(terms, applies,
                         term_and(terms, term_same(terms, cut, simpler), cut_simplifies(terms, simpler))));
    return term_implies(terms, cut_fits(terms, cut->args.items), facts);
}

Term term_offset(Terms *terms, Term index, Term start) {
    if (index == start) return term_bits(terms, index->type, 0);
    for (uint32_t i = 0; index->kind == TERM_NUMERIC && index->bits == PRIM_ADD && i < 2; i++)
        if (index->args.items[i] == start) return index->args.items[1 - i];
    return term_minus(terms, index, start);
}

Term term_position(Terms *terms, Term sequence, Term read) {
    Term source = read->args.items[0], *parts = sequence->args.items;
    if (sequence == source) return read->args.items[1];
    if (sequence->kind == TERM_STORE) return term_position(terms, parts[0], read);
    bool has_two = (sequence->kind == TERM_CONCAT || sequence->kind == TERM_IF) && sequence->size < UINT8_MAX;
    if (!has_two && sequence->kind != TERM_CUT) return nullptr;
    Term first = term_position(terms, parts[sequence->kind == TERM_IF], read);
    if (sequence->kind == TERM_CUT) return first ? term_offset(terms, first, parts[1]) : nullptr;
    Term second = first ? nullptr : term_position(terms, VEC_LAST(sequence->args), read);
    if (!second) return first;
    return sequence->kind == TERM_IF ? second : term_plus(terms, term_length(terms, parts[0]), second);
}
