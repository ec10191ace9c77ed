// Terms: symbolic values. They are interned, and simplified as they are made.
//
// Every term is a well-formed value of its type, even where the operation that it stands for would trap:
// there it is some arbitrary value, and a term of its own says that it trapped. So facts about types, such as
// an integer's range, hold of every term on every path.
#pragma once

#include "base/map.h"
#include "core/core.h"

typedef const struct TermNode *Term;
typedef Vec(Term) TermList;

typedef enum {
    TERM_BITS,     // An integer, a Char or a Bool, as in CONSTANT_BITS.
    TERM_REAL,     // `bits` are those of a double.
    TERM_VARIABLE, // Any value; `bits` is its number.
    TERM_APPLY,    // `symbol`, of which nothing is known, applied to `args`.
    TERM_NOT,
    TERM_AND,
    TERM_IF,
    TERM_SAME,      // Equal in structure: floats bit for bit, with all NaNs alike, and sequences by contents.
    TERM_CONSTRUCT, // `bits` is the tag, here and in the next two.
    TERM_IS,
    TERM_FIELD,
    TERM_NUMERIC, // `bits` is a Primitive on numbers.

    // A sequence is an Array, a Slice, a String, a Fixed, a vector or a mask.
    TERM_LENGTH,
    TERM_AT,
    TERM_ELEMENTS, // (elements...)
    TERM_FILLED,   // (length; element)
    TERM_CUT,      // (sequence; start; length)
    TERM_STORE,    // (sequence; index; element)
    TERM_CONCAT,   // (first; second)
    TERM_EACH,     // `bits` is a Primitive that makes each lane of a vector from lanes of its `args`.
} TermKind;

typedef enum {
    SYMBOL_RESULT,  // What `function` returns.
    SYMBOL_FAILS,   // Whether it traps or runs for ever; with `index` 1, whether one of its releases does.
    SYMBOL_LEAVES,  // What it leaves in its inout parameter `index`.
    SYMBOL_CLOSURE, // `function`, with its first `index` arguments.
    SYMBOL_APPLIED, // What a function value returns; this and the rest have no `function`.
    SYMBOL_APPLIED_FAILS,
    SYMBOL_PRIMITIVE, // The result of the primitive `index`.
    SYMBOL_FORALL,    // Whether the lambda `function` holds throughout: see quantifier.c.
    SYMBOL_LIVE,      // Whether a run really meets that quantifier.
    SYMBOL_COUNTEREXAMPLE,
    SYMBOL_COUNT,      // (value; sequence)
    SYMBOL_OCCURRENCE, // Where that value is, if anywhere.
    SYMBOL_CUT,        // A TERM_CUT, as the solver sees it.
    SYMBOL_ORDER,      // Whether a comparison is a strict weak order.
    SYMBOL_UNNAMED,    // Stands for a function that is not used.
    SYMBOL_RANK,       // A value of unknown type, as an Int that has the same place in its order.
    SYMBOL_RANKED,     // The reverse.
    SYMBOL_NUMBER,     // The value of a type parameter that is a number, or the size of any other type.
    SYMBOL_WITNESS,    // Where two sequences differ, or a lane traps, if anywhere.
    SYMBOL_WIDTH,      // How many lanes a vector has, by its target and the type of a lane.
    SYMBOL_GRANULES,   // The size of a target's vectors.
} SymbolKind;

typedef struct {
    SymbolKind kind;
    Function *function;
    TypeList types;
    uint32_t index;
} TermSymbol;

struct TermNode {
    TermKind kind;
    uint32_t id;
    const Type *type;
    uint64_t bits;
    uint32_t field;
    const TermSymbol *symbol;
    TermList args;
    bool is_constant;
    bool needs_instances; // It holds a quantifier or a count.
    uint8_t size;         // Of its tree, in which a shared part counts each time; at most UINT8_MAX.
    Term same_hash;
};

typedef struct {
    Arena *arena;
    Types *types;
    const BuiltinTypes *builtin;
    Map by_hash, symbols, elements, common_starts;
    uint32_t count;
    Term truth, falsehood;
} Terms;

#define TERMS(...) ((TermList){(Term[]){__VA_ARGS__}, sizeof((Term[]){__VA_ARGS__}) / sizeof(Term), 0})

Terms *terms_create(Arena *arena, Types *types);

// Interns a node as it is.
Term term_make(Terms *terms, struct TermNode node);

Term term_apply(Terms *terms, TermSymbol symbol, const Type *type, TermList args);
Term term_fresh(Terms *terms, const Type *type);
Term term_bits(Terms *terms, const Type *type, uint64_t bits);
Term term_int(Terms *terms, int64_t value);
Term term_real(Terms *terms, const Type *type, double value);

Term term_not(Terms *terms, Term operand);
Term term_and(Terms *terms, Term left, Term right);
Term term_or(Terms *terms, Term left, Term right);
Term term_implies(Terms *terms, Term premise, Term conclusion);
Term term_if(Terms *terms, Term condition, Term yes, Term no);
Term term_same(Terms *terms, Term left, Term right);

Term term_construct(Terms *terms, const Type *type, uint32_t tag, TermList fields);
Term term_is(Terms *terms, Term value, uint32_t tag);
Term term_field(Terms *terms, Term value, uint32_t tag, uint32_t field);

// numeric.c

// A primitive that is a function of its arguments, and whether it traps. Without a model both are unknown.
Term term_primitive(Terms *terms, Primitive primitive, const Type *result, TermList args, Term *traps);

// What holds of a comparison that has no model because its type is a parameter, if that is an integer type.
Term term_order_facts(Terms *terms, Term comparison);

// What a primitive on such a type means in terms of `Integer.from`, of which `widening` is one use.
Term term_widened_facts(Terms *terms, Term operation, Term widening);

// One that is in the logic as it is; whether it traps is not asked.
Term term_numeric(Terms *terms, Primitive primitive, const Type *result, TermList args);
Term term_less(Terms *terms, Term left, Term right);
Term term_at_most(Terms *terms, Term left, Term right);
Term term_plus(Terms *terms, Term left, Term right);
Term term_minus(Terms *terms, Term left, Term right);
Term term_is_scalar_value(Terms *terms, Term code);

// The extremes of an integer type or of Char, as bits.
uint64_t integer_lowest(const Type *type);
uint64_t integer_highest(const Type *type);

// sequence.c

// The element of a sequence; null for other types.
const Type *sequence_element(const Terms *terms, const Type *type);

Term term_length(Terms *terms, Term sequence);
Term term_at(Terms *terms, Term sequence, Term index);
Term term_sequence(Terms *terms, TermKind kind, const Type *type, TermList args);
Term term_number_of(Terms *terms, const Type *number);

// `0 <= index < length`, and `0 <= start <= end <= length`.
Term term_has_index(Terms *terms, Term sequence, Term index);
Term term_has_range(Terms *terms, Term sequence, Term start, Term end);

// Where the two sequences of a TERM_SAME differ, if anywhere.
Term term_difference(Terms *terms, Term same);

Term term_cut(Terms *terms, Term sequence, Term start, Term length);

// Whether the arguments of a TERM_CUT are in bounds.
Term cut_fits(Terms *terms, Term *parts);

// Which simpler sequences a TERM_CUT is the same as, and when. A function gives the same for each of them.
Term cut_simplifies(Terms *terms, Term cut);

// `index - start`, unless something overflows. It is only for choosing where to look.
Term term_offset(Terms *terms, Term index, Term start);

// Where `sequence` has the element that the TERM_AT reads, if it was made from the one that is read; or null.
Term term_position(Terms *terms, Term sequence, Term read);

// count.c

// How many elements of the sequence are the same as the value.
Term term_count(Terms *terms, Term value, Term sequence);

// What is true of a SYMBOL_COUNT: its bounds, and how it follows from the way that its sequence was made.
Term count_facts(Terms *terms, Term count);

// If it is above 0, the value stands somewhere.
Term count_occurs(Terms *terms, Term count);

// The element at `index` is counted.
Term count_covers(Terms *terms, Term count, Term index);

// Of a count in a cut: with what lies before and after, it is the whole; and it is its last element and the
// rest.
Term count_splits(Terms *terms, Term count);
Term count_grows(Terms *terms, Term count);
Term count_grows_at_front(Terms *terms, Term count);

// Of two counts of one value, in cuts that have one start: they differ by the count in what lies between
// their ends.
Term count_extends(Terms *terms, Term count, Term shorter);
