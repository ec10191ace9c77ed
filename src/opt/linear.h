// Linear forms over whole numbers, which are exact: nothing here wraps.
#pragma once

#include "analysis/ranges.h"

// An integer, or the length of a sequence, of which nothing more exact is known.
typedef uint32_t Atom;

enum { MAX_TERMS = 5 };

typedef struct {
    Atom atom;
    int32_t factor; // Never 0.
} Term;

// `constant` plus its terms, whose atoms are in falling order.
typedef struct {
    Whole constant;
    Term terms[MAX_TERMS];
    uint8_t len;
    bool too_large; // It stands for nothing, and so does any form made from it.
} Linear;

Linear linear_constant(Whole value);
Linear linear_atom(Atom atom);

// `left_factor * left + right_factor * right`.
Linear linear_combine(Whole left_factor, const Linear *left, Whole right_factor, const Linear *right);

// `left - right - gap`, which is at least 0 where `left >= right + gap`.
Linear linear_excess(Linear left, Linear right, Whole gap);

// A form with the smallest factors that is at least 0 exactly where this one is.
Linear linear_reduce(Linear form);

int32_t linear_factor(const Linear *form, Atom atom); // 0 where it has no such term.

// What it can be, given an interval for each atom.
Interval linear_interval(const Linear *form, const Interval *of_atom);
