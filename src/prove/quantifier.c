#include "prove/quantifier.h"

#include "core/build.h"

enum { MAX_NESTING = 4 };

Term quantifier_symbol(Terms *terms, SymbolKind kind, Term atom, const Type *type) {
    TermSymbol symbol = *atom->symbol;
    symbol.kind = kind;
    return term_apply(terms, symbol, type, atom->args);
}

Term quantify(Frame *frame, Term range, Term closure, bool is_universal) {
    Terms *terms = frame->terms;
    if (!closure->symbol) return term_fresh(terms, terms->builtin->boolean);
    TermList args = closure->args;
    VEC_UNSHARE(terms->arena, &args);
    for (uint32_t i = 0; range && i < 2; i++)
        VEC_PUSH(terms->arena, &args, term_field(terms, range, 0, i));
    Term atom =
        term_apply(terms, (TermSymbol){SYMBOL_FORALL, closure->symbol->function, closure->symbol->types},
                   terms->builtin->boolean, args);
    Term live = quantifier_symbol(terms, SYMBOL_LIVE, atom, terms->builtin->boolean);
    frame_assume(frame, live);
    RunContext run_context = frame->run_context;
    run_context.budget = nullptr;
    const Quantifier *known = map_get(&frame->attempt->quantifiers, atom->id);
    if (!known || known->run_context.fuel < run_context.fuel)
        map_put(
            terms->arena, &frame->attempt->quantifiers, atom->id,
            ARENA_NEW(terms->arena, Quantifier, range, closure, !is_universal, live, frame->callable,
                      run_context,
                      range && range->type->data != frame->attempt->prover->program->source->items.range));
    return is_universal ? atom : term_not(terms, atom);
}

Term quantifier_has(Terms *terms, const Quantifier *quantifier, Term value) {
    if (!quantifier->range) return terms->truth;
    Term start = term_field(terms, quantifier->range, 0, 0), end = term_field(terms, quantifier->range, 0, 1);
    // The type may be a parameter, whose comparisons have no model.
    const Type *boolean = terms->builtin->boolean;
    Term traps, from = term_primitive(terms, PRIM_LESS_EQUAL, boolean, TERMS(start, value), &traps);
    Primitive below = quantifier->is_closed ? PRIM_LESS_EQUAL : PRIM_LESS;
    return term_and(terms, from, term_primitive(terms, below, boolean, TERMS(value, end), &traps));
}

Outcome quantifier_body(Attempt *attempt, const Quantifier *quantifier, Term value) {
    Frame frame = frame_open(attempt, quantifier->caller, quantifier->run_context);
    Term holds = outcome_holds(frame.terms, ghost_apply(&frame, quantifier->closure, value));
    return (Outcome){quantifier->denies ? term_not(frame.terms, holds) : holds, .facts = frame.facts};
}

// Patterns

typedef struct {
    Attempt *attempt;
    Quantifier *quantifier;
    Map mentions; // By term: one more than whether it holds the probe.
    uint32_t depth;
} PatternSearch;

static bool is_linear_in(Term index, Term probe) {
    if (index == probe) return true;
    bool shifts = index->kind == TERM_NUMERIC && (index->bits == PRIM_ADD || index->bits == PRIM_SUBTRACT);
    return shifts && is_linear_in(index->args.items[0], probe) != is_linear_in(index->args.items[1], probe);
}

static void add_pattern(PatternSearch *search, Term term) {
    Quantifier *quantifier = search->quantifier;
    bool is_pattern = term->kind == TERM_AT && is_linear_in(term->args.items[1], quantifier->probe);
    bool is_marker = term->symbol
                     && (term->symbol->kind == SYMBOL_LIVE || term->symbol->kind == SYMBOL_FORALL
                         || term->symbol->kind == SYMBOL_FAILS);
    if (!is_marker && (term->kind == TERM_APPLY || term->kind == TERM_NUMERIC || term->kind == TERM_SAME))
        VEC_EACH (arg, term->args)
            is_pattern |=
                term->kind == TERM_APPLY ? is_linear_in(*arg, quantifier->probe) : *arg == quantifier->probe;
    if (is_pattern) VEC_PUSH(search->attempt->prover->arena, &quantifier->patterns, term);
}

static bool find_patterns(PatternSearch *search, Term term) {
    uintptr_t known = (uintptr_t)map_get(&search->mentions, term->id);
    if (known) return known - 1;
    Terms *terms = search->attempt->prover->terms;
    bool mentions = term == search->quantifier->probe;
    VEC_EACH (arg, term->args)
        mentions |= find_patterns(search, *arg);
    map_put(terms->arena, &search->mentions, term->id, (void *)(uintptr_t)(1 + mentions));
    if (!mentions && term->kind == TERM_AT && search->depth == 0)
        VEC_PUSH(terms->arena, &search->quantifier->reads, term);
    if (!mentions) return false;
    add_pattern(search, term);
    const Quantifier *inner = map_get(&search->attempt->quantifiers, term->id);
    if (inner && search->depth++ < MAX_NESTING)
        find_patterns(
            search, quantifier_body(search->attempt, inner, term_fresh(terms, quantifier_type(inner))).value);
    search->depth -= inner != nullptr;
    return true;
}

static bool is_plain(Term pattern, Term probe) {
    VEC_EACH (arg, pattern->args)
        if (*arg == probe) return true;
    return false;
}

static bool is_arithmetic(Term pattern) {
    return pattern->kind != TERM_AT && pattern->kind != TERM_APPLY;
}

// Reading `xs[i + 1]` beside `xs[i]` would find new values without end. Arithmetic finds many and idle ones.
static bool is_needless(const Quantifier *quantifier, Term pattern) {
    VEC_EACH (it, quantifier->patterns) {
        Term other = *it;
        bool is_alike = other->kind == pattern->kind && other->symbol == pattern->symbol
                        && (other->symbol || other->args.items[0] == pattern->args.items[0]);
        if (is_arithmetic(pattern)
                ? !is_arithmetic(other)
                : is_alike && !is_plain(pattern, quantifier->probe) && is_plain(other, quantifier->probe))
            return true;
    }
    return false;
}

TermList quantifier_patterns(Attempt *attempt, Quantifier *quantifier) {
    if (quantifier->probe) return quantifier->patterns;
    quantifier->probe = term_fresh(attempt->prover->terms, quantifier_type(quantifier));
    find_patterns(&(PatternSearch){attempt, quantifier},
                  quantifier_body(attempt, quantifier, quantifier->probe).value);
    TermList kept = {};
    VEC_EACH (pattern, quantifier->patterns)
        if (!is_needless(quantifier, *pattern)) VEC_PUSH(attempt->prover->arena, &kept, *pattern);
    return quantifier->patterns = kept;
}

// The value of the probe at which `index` is `wanted`. Any value makes a true instance, so overflow is no
// harm.
static Term solve_for(Terms *terms, Term index, Term probe, Term wanted) {
    if (index == probe) return wanted;
    Term left = index->args.items[0], right = index->args.items[1];
    bool is_left = is_linear_in(left, probe);
    Term other = is_left ? right : left;
    bool is_alike =
        wanted->kind == TERM_NUMERIC && wanted->bits == index->bits && wanted->args.items[is_left] == other;
    wanted = is_alike                  ? wanted->args.items[!is_left]
             : index->bits == PRIM_ADD ? term_offset(terms, wanted, other)
             : is_left                 ? term_plus(terms, wanted, other)
                                       : term_minus(terms, other, wanted);
    return solve_for(terms, is_left ? left : right, probe, wanted);
}

// Two names for one sequence are rare, unless it is a part of something.
static bool may_be_same(Term pattern, Term found) {
    bool is_part = pattern->kind == TERM_AT || pattern->kind == TERM_FIELD;
    return pattern == found || (is_part && found->kind == pattern->kind && found->field == pattern->field);
}

Term quantifier_match(Terms *terms, const Quantifier *quantifier, Term pattern, Term found, bool is_loose) {
    Term probe = quantifier->probe;
    uint32_t at = 0;
    while (!is_linear_in(pattern->args.items[at], probe))
        at++;
    if (found->args.len != pattern->args.len || found->args.items[at]->type != pattern->args.items[at]->type)
        return nullptr;
    if (pattern->kind == TERM_AT && !is_loose && !may_be_same(pattern->args.items[0], found->args.items[0]))
        return nullptr;
    if (!is_arithmetic(pattern) || pattern->args.len != 2 || is_loose
        || found->args.items[1 - at] == pattern->args.items[1 - at])
        return solve_for(terms, pattern->args.items[at], probe, found->args.items[at]);
    return found->args.items[at] == pattern->args.items[1 - at] ? found->args.items[1 - at] : nullptr;
}
