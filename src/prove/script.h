// Scripts: a formula as standard SMT-LIB, which any solver can read.
//
// Machine integers have two encodings. As bounded mathematical integers, arithmetic is easy and most bit
// operations are left unknown; as bit vectors, everything is exact and multiplication is hard. Either is
// sound. They can be mixed, with bit vectors for the narrow types alone: that suits bytes that are masked
// and shifted at positions that are added and compared.
#pragma once

#include "prove/prove.h"
#include "prove/term.h"

typedef struct {
    Terms *terms;
    Arena *arena;
    Encoding encoding;
    ConstraintList givens; // What is known of the type parameters.
    bool is_mixed;         // Although the encoding is as integers, the narrow types are bit vectors.
    bool hides_products;   // Products and quotients of unknowns, and arithmetic on floats, are unknown
                           // functions.
    bool has_hidden;       // It did hide one, so it is worth only a brief try: no example of it counts.
    Buffer sorts, datatypes, constructors, functions, bindings, facts;
    Map sort_names, symbol_names, names, inhabited;
    uint32_t count, binding_count;
    TermList pending;                         // Facts that the terms written so far call for.
    TermList made, indices, equated, lengths; // Of sequences.
    TermList widenings, generic_operations;   // On integers whose type is a parameter; one widening a type.
    bool approximates;    // A number operation is left unknown, which the other encoding knows.
    bool has_narrow_bits; // It masks or shifts a narrow type, so the mixed encoding is worth a try.
    bool is_loose;        // A model may be no counterexample, since something is left unknown.
    bool has_instances;   // The formula already says what its equations between sequences mean.
} Script;

// Asserts `formula`, and asks whether it can hold.
Text script_write(Script *script, Term formula);

// A term's name. One that the script does not have yet is declared or bound.
const char *script_term(Script *script, Term term);

// An expression, within the `let`s that bind the names so far. Z3 reads these ten times as fast as
// `define-fun`.
const char *script_in_scope(Script *script, const char *expression);

const char *script_sort(Script *script, const Type *type);

// Whether it is declared with constructors; otherwise nothing is known of its values.
bool script_has_constructors(Script *script, const Type *type);

// script_number.c

bool type_is_narrow(const Type *type);

// Of an integer type or Char: whether its values are bit vectors.
bool script_uses_bits(const Script *script, const Type *type);

const char *script_constant(Script *script, Term term);

// The expression for a TERM_NUMERIC, or null if this encoding has none.
const char *script_numeric(Script *script, Term term);

// What holds of every value of an integer type, in the encoding as integers.
const char *script_in_range(Script *script, const Type *type, const char *value);
