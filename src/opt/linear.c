#include "opt/linear.h"

// With these limits, no sum or product below passes 127 bits.
static const Whole MAX_FACTOR = INT32_MAX;
static const Whole MAX_CONSTANT = (Whole)1 << 94;

static Whole magnitude(Whole value) {
    return value < 0 ? -value : value;
}

Linear linear_constant(Whole value) {
    return (Linear){.constant = value, .too_large = magnitude(value) > MAX_CONSTANT};
}

Linear linear_atom(Atom atom) {
    return (Linear){.terms = {{atom, 1}}, .len = 1};
}

Linear linear_combine(Whole left_factor, const Linear *left, Whole right_factor, const Linear *right) {
    const Linear too_large = {.too_large = true};
    if (left->too_large || right->too_large || magnitude(left_factor) > MAX_FACTOR
        || magnitude(right_factor) > MAX_FACTOR)
        return too_large;
    Linear sum = linear_constant(left_factor * left->constant + right_factor * right->constant);
    for (uint32_t l = 0, r = 0; l < left->len || r < right->len;) {
        bool left_first = r == right->len || (l < left->len && left->terms[l].atom > right->terms[r].atom);
        Atom atom = left_first ? left->terms[l].atom : right->terms[r].atom;
        Whole factor = 0;
        if (l < left->len && left->terms[l].atom == atom) factor += left_factor * left->terms[l++].factor;
        if (!left_first) factor += right_factor * right->terms[r++].factor;
        if (factor == 0) continue;
        if (magnitude(factor) > MAX_FACTOR || sum.len == MAX_TERMS) return too_large;
        sum.terms[sum.len++] = (Term){atom, (int32_t)factor};
    }
    return sum;
}

Linear linear_excess(Linear left, Linear right, Whole gap) {
    Linear excess = linear_combine(1, &left, -1, &right);
    excess.constant -= gap;
    return excess;
}

static Whole common_divisor(Whole left, Whole right) {
    return right == 0 ? left : common_divisor(right, left % right);
}

Linear linear_reduce(Linear form) {
    Whole divisor = 0;
    for (uint32_t i = 0; i < form.len && divisor != 1; i++)
        divisor = common_divisor(magnitude(form.terms[i].factor), divisor);
    if (divisor <= 1) return form;
    for (uint32_t i = 0; i < form.len; i++)
        form.terms[i].factor /= (int32_t)divisor;
    form.constant = whole_floor_divide(form.constant, divisor);
    return form;
}

int32_t linear_factor(const Linear *form, Atom atom) {
    for (uint32_t i = 0; i < form->len; i++)
        if (form->terms[i].atom == atom) return form->terms[i].factor;
    return 0;
}

Interval linear_interval(const Linear *form, const Interval *of_atom) {
    if (form->too_large) return (Interval){-MAX_PRODUCT, MAX_PRODUCT};
    Interval sum = {form->constant, form->constant};
    for (uint32_t i = 0; i < form->len; i++) {
        Term term = form->terms[i];
        sum.least += term.factor * (term.factor > 0 ? of_atom[term.atom].least : of_atom[term.atom].most);
        sum.most += term.factor * (term.factor > 0 ? of_atom[term.atom].most : of_atom[term.atom].least);
    }
    return sum;
}
