// How often a value occurs in a sequence: an unknown function, and what is true of it.
#include "prove/term.h"

enum { MAX_LISTED = 64 };

static Term count_symbol(Terms *terms, SymbolKind kind, Term value, Term sequence) {
    // Not the value's type: one term stands for a string and its bytes, or an array and its slice.
    const Type *element = sequence_element(terms, sequence->type);
    // The other sequences are all one sort to the solver.
    const Type *sort = type_builtin(sequence->type) == BUILTIN_FIXED ? sequence->type : element;
    return term_apply(terms, (TermSymbol){kind, .types = TYPE_LIST(element, sort)}, terms->builtin->integer,
                      TERMS(value, sequence));
}

Term term_count(Terms *terms, Term value, Term sequence) {
    Term *parts = sequence->args.items;
    if (sequence->kind == TERM_IF && sequence->size < UINT8_MAX)
        return term_if(terms, parts[0], term_count(terms, value, parts[1]),
                       term_count(terms, value, parts[2]));
    return count_symbol(terms, SYMBOL_COUNT, value, sequence);
}

static Term one_if_same(Terms *terms, Term value, Term element) {
    return term_if(terms, term_same(terms, value, element), term_int(terms, 1), term_int(terms, 0));
}

Term count_covers(Terms *terms, Term count, Term index) {
    Term value = count->args.items[0], sequence = count->args.items[1];
    Term occurs = term_and(terms, term_has_index(terms, sequence, index),
                           term_same(terms, value, term_at(terms, sequence, index)));
    return term_implies(terms, occurs, term_less(terms, term_int(terms, 0), count));
}

static Term of_store(Terms *terms, Term count, Term *parts) {
    Term value = count->args.items[0], before = term_count(terms, value, parts[0]);
    Term lost = one_if_same(terms, value, term_at(terms, parts[0], parts[1])),
         rest = term_minus(terms, before, lost);
    Term equation =
        term_and(terms, term_at_most(terms, lost, before),
                 term_same(terms, count, term_plus(terms, rest, one_if_same(terms, value, parts[2]))));
    return term_implies(terms, term_has_index(terms, parts[0], parts[1]), equation);
}

static Term count_in_cut(Terms *terms, Term value, Term whole, Term start, Term length) {
    return length->is_constant && length->bits == 0
               ? length
               : term_count(terms, value, term_cut(terms, whole, start, length));
}

Term count_splits(Terms *terms, Term count) {
    Term value = count->args.items[0], *parts = count->args.items[1]->args.items, whole = parts[0];
    Term end = term_plus(terms, parts[1], parts[2]);
    Term before = count_in_cut(terms, value, whole, term_int(terms, 0), parts[1]);
    Term after = count_in_cut(terms, value, whole, end, term_minus(terms, term_length(terms, whole), end));
    Term sum = term_plus(terms, term_plus(terms, before, count), after);
    return term_implies(terms, cut_fits(terms, parts),
                        term_same(terms, term_count(terms, value, whole), sum));
}

Term count_extends(Terms *terms, Term count, Term shorter) {
    Term value = count->args.items[0], *parts = count->args.items[1]->args.items,
         length = shorter->args.items[1]->args.items[2];
    Term rest = count_in_cut(terms, value, parts[0], term_plus(terms, parts[1], length),
                             term_minus(terms, parts[2], length));
    Term is_shorter = term_and(terms, term_at_most(terms, term_int(terms, 0), length),
                               term_at_most(terms, length, parts[2]));
    Term adds_up = term_and(terms, term_at_most(terms, shorter, count),
                            term_same(terms, term_minus(terms, count, shorter), rest));
    return term_implies(terms, term_and(terms, cut_fits(terms, parts), is_shorter), adds_up);
}

Term count_grows(Terms *terms, Term count) {
    Term value = count->args.items[0], *parts = count->args.items[1]->args.items;
    Term last = term_minus(terms, parts[2], term_int(terms, 1));
    Term sum =
        term_plus(terms, count_in_cut(terms, value, parts[0], parts[1], last),
                  one_if_same(terms, value, term_at(terms, parts[0], term_plus(terms, parts[1], last))));
    Term applies = term_and(terms, cut_fits(terms, parts), term_less(terms, term_int(terms, 0), parts[2]));
    return term_implies(terms, applies, term_same(terms, count, sum));
}

Term count_grows_at_front(Terms *terms, Term count) {
    Term value = count->args.items[0], *parts = count->args.items[1]->args.items, one = term_int(terms, 1);
    Term rest = count_in_cut(terms, value, parts[0], term_plus(terms, parts[1], one),
                             term_minus(terms, parts[2], one));
    Term sum = term_plus(terms, rest, one_if_same(terms, value, term_at(terms, parts[0], parts[1])));
    Term applies = term_and(terms, cut_fits(terms, parts), term_less(terms, term_int(terms, 0), parts[2]));
    return term_implies(terms, applies, term_same(terms, count, sum));
}

// A write counts only if it falls within the cut.
static Term of_written_cut(Terms *terms, Term count, Term *cut) {
    Term value = count->args.items[0], *store = cut[0]->args.items,
         position = term_minus(terms, store[1], cut[1]);
    Term before = term_cut(terms, store[0], cut[1], cut[2]);
    Term is_within =
        term_and(terms, term_at_most(terms, cut[1], store[1]), term_less(terms, position, cut[2]));
    Term equation = term_if(terms, is_within, of_store(terms, count, (Term[]){before, position, store[2]}),
                            term_same(terms, count, term_count(terms, value, before)));
    return term_implies(terms, cut_fits(terms, cut), equation);
}

static Term by_making(Terms *terms, Term count) {
    Term value = count->args.items[0], sequence = count->args.items[1], *parts = sequence->args.items,
         sum = term_int(terms, 0);
    switch (sequence->kind) {
    case TERM_STORE:
        return of_store(terms, count, parts);
    case TERM_CUT:
        if (parts[0]->kind == TERM_STORE) return of_written_cut(terms, count, parts);
        if (parts[0]->kind != TERM_IF) return terms->truth;
        sum = term_if(terms, parts[0]->args.items[0],
                      count_in_cut(terms, value, parts[0]->args.items[1], parts[1], parts[2]),
                      count_in_cut(terms, value, parts[0]->args.items[2], parts[1], parts[2]));
        return term_same(terms, count, sum);
    case TERM_IF:
        return term_same(
            terms, count,
            term_if(terms, parts[0], term_count(terms, value, parts[1]), term_count(terms, value, parts[2])));
    case TERM_FILLED:
        return term_same(
            terms, count,
            term_if(terms, term_same(terms, value, parts[1]), term_length(terms, sequence), sum));
    case TERM_CONCAT:
        return term_or(terms,
                       term_numeric(terms, PRIM_ADD_OVERFLOWS, terms->builtin->boolean,
                                    TERMS(term_length(terms, parts[0]), term_length(terms, parts[1]))),
                       term_same(terms, count,
                                 term_plus(terms, term_count(terms, value, parts[0]),
                                           term_count(terms, value, parts[1]))));
    case TERM_ELEMENTS:
        if (sequence->args.len > MAX_LISTED) return terms->truth;
        VEC_EACH (element, sequence->args)
            sum = term_plus(terms, sum, one_if_same(terms, value, *element));
        return term_same(terms, count, sum);
    default:
        return terms->truth;
    }
}

Term count_facts(Terms *terms, Term count) {
    Term bounds = term_and(terms, term_at_most(terms, term_int(terms, 0), count),
                           term_at_most(terms, count, term_length(terms, count->args.items[1])));
    Term value = count->args.items[0], sequence = count->args.items[1];
    if (sequence->kind == TERM_CUT) {
        Term only = one_if_same(terms, value, term_at(terms, sequence, term_int(terms, 0)));
        Term is_single = term_same(terms, sequence->args.items[2], term_int(terms, 1));
        bounds = term_and(terms, bounds, term_implies(terms, is_single, term_same(terms, count, only)));
    }
    return term_and(terms, bounds, by_making(terms, count));
}

Term count_occurs(Terms *terms, Term count) {
    Term value = count->args.items[0], sequence = count->args.items[1];
    Term index = count_symbol(terms, SYMBOL_OCCURRENCE, value, sequence);
    Term occurs = term_and(terms, term_has_index(terms, sequence, index),
                           term_same(terms, value, term_at(terms, sequence, index)));
    return term_implies(terms, term_less(terms, term_int(terms, 0), count), occurs);
}
