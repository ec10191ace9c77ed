#include "prove/term.h"

#include <string.h>
#include <sys/param.h>

static bool same_node(Term left, Term right) {
    if (left->kind != right->kind || left->type != right->type || left->bits != right->bits
        || left->field != right->field || left->symbol != right->symbol || left->args.len != right->args.len)
        return false;
    for (uint32_t i = 0; i < left->args.len; i++)
        if (left->args.items[i] != right->args.items[i]) return false;
    return true;
}

Term term_make(Terms *terms, struct TermNode node) {
    uint64_t hash = hash_combine(hash_combine(map_key_pair(node.kind, node.type->id), node.bits),
                                 map_key(node.symbol) + node.field);
    node.is_constant = node.kind <= TERM_REAL || node.kind == TERM_CONSTRUCT || node.kind == TERM_ELEMENTS
                       || (node.symbol && node.symbol->kind == SYMBOL_CLOSURE);
    node.needs_instances =
        node.symbol && (node.symbol->kind == SYMBOL_FORALL || node.symbol->kind == SYMBOL_COUNT);
    node.size = 1;
    VEC_EACH (arg, node.args) {
        node.size = (uint8_t)MIN(node.size + (*arg)->size, UINT8_MAX);
        hash = hash_combine(hash, (*arg)->id);
        node.is_constant &= (*arg)->is_constant;
        node.needs_instances |= (*arg)->needs_instances;
    }
    node.same_hash = map_get(&terms->by_hash, hash);
    for (Term known = node.same_hash; known; known = known->same_hash)
        if (same_node(known, &node)) return known;
    node.id = terms->count++;
    VEC_UNSHARE(terms->arena, &node.args);
    Term added = arena_copy(terms->arena, &node, sizeof node);
    map_put(terms->arena, &terms->by_hash, hash, added);
    return added;
}

Terms *terms_create(Arena *arena, Types *types) {
    Terms *terms = ARENA_NEW(arena, Terms, arena, types, types_builtin(types));
    terms->falsehood = term_bits(terms, terms->builtin->boolean, TAG_FALSE);
    terms->truth = term_bits(terms, terms->builtin->boolean, TAG_TRUE);
    return terms;
}

static bool same_symbol(const TermSymbol *left, const TermSymbol *right) {
    if (left->kind != right->kind || left->function != right->function || left->index != right->index
        || left->types.len != right->types.len)
        return false;
    for (uint32_t i = 0; i < left->types.len; i++)
        if (left->types.items[i] != right->types.items[i]) return false;
    return true;
}

static const TermSymbol *term_symbol(Terms *terms, TermSymbol symbol) {
    uint64_t hash = hash_combine(map_key_pair(symbol.kind, symbol.index), map_key(symbol.function));
    VEC_EACH (type, symbol.types)
        hash = hash_combine(hash, (*type)->id);
    const TermSymbol *known;
    for (; (known = map_get(&terms->symbols, hash)); hash++)
        if (same_symbol(known, &symbol)) return known;
    symbol.types = type_list_copy(terms->arena, symbol.types);
    known = arena_copy(terms->arena, &symbol, sizeof symbol);
    map_put(terms->arena, &terms->symbols, hash, known);
    return known;
}

Term term_apply(Terms *terms, TermSymbol symbol, const Type *type, TermList args) {
    if (type == terms->builtin->unit) return term_construct(terms, type, 0, (TermList){});
    return term_make(terms, (struct TermNode){TERM_APPLY, .type = type, .symbol = term_symbol(terms, symbol),
                                              .args = args});
}

Term term_fresh(Terms *terms, const Type *type) {
    if (type == terms->builtin->unit) return term_construct(terms, type, 0, (TermList){});
    return term_make(terms, (struct TermNode){TERM_VARIABLE, .type = type, .bits = terms->count});
}

Term term_bits(Terms *terms, const Type *type, uint64_t bits) {
    return term_make(terms, (struct TermNode){TERM_BITS, .type = type, .bits = bits});
}

Term term_int(Terms *terms, int64_t value) {
    return term_bits(terms, terms->builtin->integer, (uint64_t)value);
}

Term term_real(Terms *terms, const Type *type, double value) {
    struct TermNode node = {TERM_REAL, .type = type};
    if (value != value) value = __builtin_nan("");
    memcpy(&node.bits, &value, sizeof value);
    return term_make(terms, node);
}

// Logic

static Term boolean(Terms *terms, TermKind kind, TermList args) {
    return term_make(terms, (struct TermNode){kind, .type = terms->builtin->boolean, .args = args});
}

Term term_not(Terms *terms, Term operand) {
    if (operand->kind == TERM_BITS) return operand->bits ? terms->falsehood : terms->truth;
    return operand->kind == TERM_NOT ? operand->args.items[0] : boolean(terms, TERM_NOT, TERMS(operand));
}

static bool are_opposite(Term left, Term right) {
    return (left->kind == TERM_NOT && left->args.items[0] == right)
           || (right->kind == TERM_NOT && right->args.items[0] == left);
}

Term term_and(Terms *terms, Term left, Term right) {
    if (left == terms->truth || left == right) return right;
    if (right == terms->truth || (left->kind == TERM_AND && left->args.items[1] == right)) return left;
    if (left == terms->falsehood || right == terms->falsehood || are_opposite(left, right)
        || (left->kind == TERM_AND && are_opposite(left->args.items[1], right)))
        return terms->falsehood;
    return boolean(terms, TERM_AND, TERMS(left, right));
}

Term term_or(Terms *terms, Term left, Term right) {
    // The two arms of a branch meet again.
    if (left->kind == TERM_AND && right->kind == TERM_AND && left->args.items[0] == right->args.items[0]
        && are_opposite(left->args.items[1], right->args.items[1]))
        return left->args.items[0];
    return term_not(terms, term_and(terms, term_not(terms, left), term_not(terms, right)));
}

Term term_implies(Terms *terms, Term premise, Term conclusion) {
    return term_or(terms, term_not(terms, premise), conclusion);
}

Term term_if(Terms *terms, Term condition, Term yes, Term no) {
    if (condition == terms->truth || yes == no) return yes;
    if (condition == terms->falsehood) return no;
    if (yes->type == terms->builtin->boolean && yes->kind == TERM_BITS)
        return yes->bits ? term_or(terms, condition, no) : term_and(terms, term_not(terms, condition), no);
    if (no->type == terms->builtin->boolean && no->kind == TERM_BITS)
        return no->bits ? term_implies(terms, condition, yes) : term_and(terms, condition, yes);
    return term_make(terms, (struct TermNode){TERM_IF, .type = yes->type, .args = TERMS(condition, yes, no)});
}

Term term_same(Terms *terms, Term left, Term right) {
    if (left == right) return terms->truth;
    if (left->kind <= TERM_REAL && right->kind <= TERM_REAL) return terms->falsehood;
    if (left->id > right->id) return term_same(terms, right, left);
    if (left == terms->truth) return right;
    if (left->kind != right->kind || (left->kind != TERM_CONSTRUCT && left->kind != TERM_ELEMENTS))
        return boolean(terms, TERM_SAME, TERMS(left, right));
    if (left->bits != right->bits || left->args.len != right->args.len) return terms->falsehood;
    // Shared parts could make a deeper comparison exponential.
    if (!left->is_constant || !right->is_constant) return boolean(terms, TERM_SAME, TERMS(left, right));
    Term all = terms->truth;
    for (uint32_t i = 0; i < left->args.len && all != terms->falsehood; i++)
        all = term_and(terms, all, term_same(terms, left->args.items[i], right->args.items[i]));
    return all;
}

// Data

Term term_construct(Terms *terms, const Type *type, uint32_t tag, TermList fields) {
    if (type == terms->builtin->boolean) return term_bits(terms, type, tag);
    return term_make(terms, (struct TermNode){TERM_CONSTRUCT, .type = type, .bits = tag, .args = fields});
}

Term term_is(Terms *terms, Term value, uint32_t tag) {
    if (value->type == terms->builtin->boolean) return tag == TAG_TRUE ? value : term_not(terms, value);
    if (value->kind == TERM_CONSTRUCT) return value->bits == tag ? terms->truth : terms->falsehood;
    uint32_t count = value->type->data->constructors.len;
    if (count == 1) return terms->truth;
    if (count == 2 && tag == 1) return term_not(terms, term_is(terms, value, 0));
    return term_make(terms, (struct TermNode){TERM_IS, .type = terms->builtin->boolean, .bits = tag,
                                              .args = TERMS(value)});
}

Term term_field(Terms *terms, Term value, uint32_t tag, uint32_t field) {
    if (value->kind == TERM_CONSTRUCT && value->bits == tag) return value->args.items[field];
    const Type *type = type_field(terms->types, value->type, tag, field);
    Term plain = term_make(terms, (struct TermNode){TERM_FIELD, .type = type, .bits = tag, .field = field,
                                                    .args = TERMS(value)});
    if (value->kind != TERM_IF) return plain;
    Term *parts = value->args.items, known = map_get(&terms->elements, map_key_pair(plain->id, 0));
    if (!known) {
        known = term_if(terms, parts[0], term_field(terms, parts[1], tag, field),
                        term_field(terms, parts[2], tag, field));
        map_put(terms->arena, &terms->elements, map_key_pair(plain->id, 0), known);
    }
    return known;
}
