// Adding to a query what is true of its quantifiers, of its counts and of its equations between sequences.
//
// Each term has a generation. Those of the goal have 0 and the query's others 1, and an instance's new terms
// are one later than the term that it was made for. A depth admits the instances up to one generation, so
// instantiation ends, and what is nearest to the goal is tried first.
#include "core/build.h"
#include "prove/quantifier.h"

#include <sys/param.h>

enum { MAX_INSTANCES = 1500, MAX_EXPANDED = 32, MAX_ROUNDS = 12 };

typedef struct {
    uint32_t generations;
    bool follows_counts; // From an element to its count, and from a count to a position that has the value.
    bool guesses;        // Also at the ends of a range, and at what is only a little like a pattern.
} Depth;

static const Depth DEPTHS[INSTANTIATION_DEPTHS] = {{1}, {2}, {2, true}, {3, true, true}};

typedef enum { MAY_BE_TRUE = 1, MAY_BE_FALSE = 2, EITHER = 3 } Polarity;

typedef struct {
    Polarity polarity;
    uint32_t generation;
    bool is_derived; // A count that was met only in what is true of another.
} Occurrence;

typedef struct {
    Term value, exists; // A type may have no values, so a witness is one only if it is needed.
    uint32_t generation;
} Candidate;

typedef struct {
    Attempt *attempt;
    Terms *terms;
    Arena *scratch;
    Depth depth;
    Map occurrences, done;
    TermList atoms, equations, counts, comparisons;
    Map by_head; // To the TermList of those that one pattern could match.
    Vec(Candidate) witnesses;
    ShownList *shown;
    Term facts;
    uint32_t instances;
} Instantiation;

// What the query holds

static uint64_t head_of(const Terms *terms, Term term) {
    if (term->kind == TERM_AT)
        return map_key_pair(TERM_AT, sequence_element(terms, term->args.items[0]->type)->id);
    return hash_combine(map_key_pair(term->kind, term->args.items[0]->type->id),
                        term->symbol ? map_key(term->symbol) : term->bits);
}

static TermList with_head(const Instantiation *pass, uint64_t head) {
    const TermList *list = map_get(&pass->by_head, head);
    return list ? *list : (TermList){};
}

static TermList reads_like(const Instantiation *pass, Term sequence) {
    return with_head(pass, map_key_pair(TERM_AT, sequence_element(pass->terms, sequence->type)->id));
}

static bool is_symbol(Term term, SymbolKind kind) {
    return term->symbol && term->symbol->kind == kind;
}

static void file_term(Instantiation *pass, Term term) {
    if (map_get(&pass->attempt->quantifiers, term->id)) VEC_PUSH(pass->scratch, &pass->atoms, term);
    if (map_get(&pass->attempt->comparisons, term->id)) VEC_PUSH(pass->scratch, &pass->comparisons, term);
    if (term->args.len == 0 || term->kind == TERM_AND || term->kind == TERM_NOT || term->kind == TERM_IF)
        return;
    if (is_symbol(term, SYMBOL_COUNT)) VEC_PUSH(pass->scratch, &pass->counts, term);
    const Type *compared = term->args.items[0]->type;
    if (term->kind == TERM_SAME && sequence_element(pass->terms, compared) && !type_lane(compared))
        VEC_PUSH(pass->scratch, &pass->equations, term);
    uint64_t head = head_of(pass->terms, term);
    TermList *list = map_get(&pass->by_head, head);
    if (!list) map_put(pass->scratch, &pass->by_head, head, list = ARENA_NEW(pass->scratch, TermList));
    VEC_PUSH(pass->scratch, list, term);
}

static const Occurrence *occurrence_of(const Instantiation *pass, Term term) {
    return map_get(&pass->occurrences, term->id);
}

static uint32_t generation_of(const Instantiation *pass, Term term) {
    return occurrence_of(pass, term)->generation;
}

static void survey(Instantiation *pass, Term term, Occurrence met) {
    Occurrence *known = map_get(&pass->occurrences, term->id);
    bool is_new = !known;
    if (is_new)
        map_put(pass->scratch, &pass->occurrences, term->id,
                known = arena_copy(pass->scratch, &met, sizeof met));
    else if ((known->polarity | met.polarity) == known->polarity && known->generation <= met.generation
             && known->is_derived <= met.is_derived)
        return;
    *known = (Occurrence){known->polarity | met.polarity, MIN(known->generation, met.generation),
                          known->is_derived && met.is_derived};
    for (uint32_t i = 0; i < term->args.len; i++) {
        Occurrence part = met;
        if (term->kind != TERM_AND && !(term->kind == TERM_IF && i > 0))
            part.polarity = term->kind == TERM_NOT && met.polarity != EITHER ? EITHER - met.polarity : EITHER;
        survey(pass, term->args.items[i], part);
    }
    if (is_new) file_term(pass, term);
}

// The premise is left out of the survey, so that an atom keeps the polarity that the query gave it.
static void add_fact(Instantiation *pass, Term premise, Term fact, uint32_t generation) {
    pass->facts = term_and(pass->terms, pass->facts, term_implies(pass->terms, premise, fact));
    survey(pass, fact, (Occurrence){MAY_BE_TRUE, generation});
}

static bool admits(Instantiation *pass, Term subject, Term value, uint32_t generation) {
    uint64_t key = map_key_pair(subject->id, value->id);
    if (generation > pass->depth.generations || map_get(&pass->done, key) || pass->instances >= MAX_INSTANCES)
        return false;
    map_put(pass->scratch, &pass->done, key, subject);
    pass->instances++;
    return true;
}

// Quantifiers

static void add_witness(Instantiation *pass, Term atom, const Quantifier *quantifier) {
    Terms *terms = pass->terms;
    if (!admits(pass, atom, atom, generation_of(pass, atom))) return;
    Candidate witness = {quantifier_symbol(terms, SYMBOL_COUNTEREXAMPLE, atom, quantifier_type(quantifier)),
                         term_and(terms, quantifier->live, term_not(terms, atom)), generation_of(pass, atom)};
    VEC_PUSH(pass->scratch, &pass->witnesses, witness);
    Outcome body = quantifier_body(pass->attempt, quantifier, witness.value);
    Term fails = term_and(terms, body.facts, term_not(terms, body.value));
    add_fact(pass, witness.exists, term_and(terms, quantifier_has(terms, quantifier, witness.value), fails),
             witness.generation);
    const Function *lambda = quantifier->closure->symbol->function;
    Symbol name = core_param(lambda, lambda->params.len - 1)->name;
    if (pass->shown && name && witness.generation == 0)
        VEC_PUSH(terms->arena, pass->shown, (Shown){name->text, witness.value, witness.exists});
}

static void add_instance(Instantiation *pass, Term atom, const Quantifier *quantifier, Candidate at) {
    Terms *terms = pass->terms;
    if (at.value->type != quantifier_type(quantifier)) return;
    uint32_t generation = MAX(generation_of(pass, atom), at.generation + 1);
    Term within = quantifier_has(terms, quantifier, at.value);
    if (within == terms->falsehood || !admits(pass, atom, at.value, generation)) return;
    Outcome body = quantifier_body(pass->attempt, quantifier, at.value);
    Term premise =
        term_and(terms, term_and(terms, quantifier->live, atom), term_and(terms, at.exists, within));
    add_fact(pass, premise, term_and(terms, body.facts, body.value), generation);
}

static bool holds_empty(Script *script, const Type *type, Map *seen) {
    if (type->kind != TYPE_DATA || map_get(seen, type->id)) return false;
    map_put(script->arena, seen, type->id, type);
    if (type_element(type)) return holds_empty(script, type_element(type), seen);
    if (type_builtin(type) != BUILTIN_NONE || type == script->terms->builtin->boolean
        || type_is_unbounded(type))
        return false;
    VEC_EACH (constructor, type->data->constructors)
        for (uint32_t i = 0; i < constructor->fields.len; i++)
            if (holds_empty(script, type_field(script->terms->types, type, constructor->tag, i), seen))
                return true;
    return !script_has_constructors(script, type);
}

// A term on a branch that is not taken is a value only if every term of its type is one.
static bool has_only_values(Instantiation *pass, const Type *type) {
    if (type_is_discrete(type) || type_is_float(type) || type_is_unbounded(type)) return true;
    Traits *traits = callables_traits(&pass->attempt->prover->callables);
    Script script = {pass->terms, pass->scratch};
    return !type->has_param && !type_holds_refined(traits, type) && !type_holds_function(traits, type)
           && !holds_empty(&script, type, &(Map){})
           && (type == pass->terms->builtin->boolean || sequence_element(pass->terms, type)
               || script_has_constructors(&script, type));
}

static bool expand(Instantiation *pass, Term atom, const Quantifier *quantifier) {
    Terms *terms = pass->terms;
    Term start = term_field(terms, quantifier->range, 0, 0), end = term_field(terms, quantifier->range, 0, 1);
    if (!start->is_constant || !end->is_constant || end->bits - start->bits > MAX_EXPANDED
        || term_less(terms, end, start) != terms->falsehood)
        return false;
    for (uint64_t i = 0; i <= end->bits - start->bits; i++)
        add_instance(pass, atom, quantifier,
                     (Candidate){term_bits(terms, start->type, start->bits + i), terms->truth});
    return true;
}

// A sequence that no run has can be taken as empty, but not a Fixed: an argument must show that there is one.
static Term reads_value(Instantiation *pass, Term read) {
    Term sequence = read->args.items[0];
    bool may_exist = type_builtin(sequence->type) != BUILTIN_FIXED || has_only_values(pass, read->type);
    VEC_EACH (arg, pass->attempt->args)
        may_exist |= (*arg)->type == sequence->type || (*arg)->type == read->type;
    return may_exist ? term_has_index(pass->terms, sequence, read->args.items[1]) : pass->terms->falsehood;
}

static bool holds_occurrence(Term index) {
    bool holds = is_symbol(index, SYMBOL_OCCURRENCE);
    for (uint32_t i = 0; index->kind == TERM_NUMERIC && index->size < UINT8_MAX && i < index->args.len; i++)
        holds |= holds_occurrence(index->args.items[i]);
    return holds;
}

// An element that is read may be the value that is counted.
static void add_counted_elements(Instantiation *pass, Term atom, const Quantifier *quantifier,
                                 Term sequence) {
    TermList reads = reads_like(pass, sequence);
    VEC_EACH (it, reads) {
        Term read = *it, position = term_position(pass->terms, sequence, read);
        bool is_near = generation_of(pass, read) == 0 && sequence->kind != TERM_CUT;
        if (position && (is_near || pass->depth.guesses) && !holds_occurrence(position))
            add_instance(pass, atom, quantifier,
                         (Candidate){read, reads_value(pass, read), generation_of(pass, read)});
    }
}

static void add_ends(Instantiation *pass, Term atom, const Quantifier *quantifier) {
    Terms *terms = pass->terms;
    Term start = term_field(terms, quantifier->range, 0, 0),
         last = term_field(terms, quantifier->range, 0, 1);
    if (!quantifier->is_closed && type_is_discrete(last->type))
        last = term_minus(terms, last, term_bits(terms, last->type, 1));
    uint32_t generation = MAX(generation_of(pass, atom), 1);
    add_instance(pass, atom, quantifier, (Candidate){start, terms->truth, generation});
    add_instance(pass, atom, quantifier, (Candidate){last, terms->truth, generation});
}

static void add_instances(Instantiation *pass, Term atom, Quantifier *quantifier) {
    Terms *terms = pass->terms;
    if (quantifier->range && expand(pass, atom, quantifier)) return;
    bool takes_any = quantifier->range || has_only_values(pass, quantifier_type(quantifier)), reads = false;
    TermList patterns = quantifier_patterns(pass->attempt, quantifier);
    VEC_EACH (read, quantifier->reads)
        survey(pass, *read, (Occurrence){EITHER, generation_of(pass, atom)});
    VEC_EACH (it, patterns) {
        Term pattern = *it;
        reads |= pattern->kind == TERM_AT;
        // Arithmetic matches so much that it waits until the last.
        bool waits = pattern->kind == TERM_NUMERIC && quantifier->range && !pass->depth.guesses;
        TermList found = !waits ? with_head(pass, head_of(terms, pattern)) : (TermList){};
        VEC_EACH (term, found) {
            uint32_t generation = generation_of(pass, *term);
            if (generation >= pass->depth.generations) continue;
            Term value = quantifier_match(terms, quantifier, pattern, *term,
                                          pass->depth.guesses && generation <= (pattern->kind != TERM_AT));
            if (value && (takes_any || value->kind == TERM_AT))
                add_instance(
                    pass, atom, quantifier,
                    (Candidate){value, takes_any ? terms->truth : reads_value(pass, value), generation});
        }
        if (is_symbol(pattern, SYMBOL_COUNT) && pass->depth.follows_counts)
            add_counted_elements(pass, atom, quantifier, pattern->args.items[1]);
    }
    for (uint32_t i = 0, count = pass->witnesses.len; !reads && i < count; i++)
        add_instance(pass, atom, quantifier, pass->witnesses.items[i]);
    for (uint32_t i = 0; !reads && i < pass->attempt->args.len; i++)
        add_instance(pass, atom, quantifier, (Candidate){pass->attempt->args.items[i], terms->truth, 1});
    if (quantifier->range && pass->depth.guesses) add_ends(pass, atom, quantifier);
}

// Sequences

static void read_both(Instantiation *pass, Term same, Term index, uint32_t generation) {
    Terms *terms = pass->terms;
    Term left = same->args.items[0], right = same->args.items[1];
    if (!index || !admits(pass, same, index, generation)) return;
    Term agree = term_same(terms, term_at(terms, left, index), term_at(terms, right, index));
    add_fact(pass, term_and(terms, same, term_has_index(terms, left, index)), agree, generation);
}

// What is read of one of two equal sequences is read of the other. Two that differ do so at their witness.
static void follow_equation(Instantiation *pass, Term same) {
    Terms *terms = pass->terms;
    Occurrence own = *occurrence_of(pass, same);
    if (own.polarity & MAY_BE_FALSE) read_both(pass, same, term_difference(terms, same), own.generation);
    TermList reads = own.polarity & MAY_BE_TRUE ? reads_like(pass, same->args.items[0]) : (TermList){};
    VEC_EACH (read, reads) {
        uint32_t generation = MAX(own.generation, generation_of(pass, *read) + 1);
        for (uint32_t i = 0; generation <= pass->depth.generations && i < 2; i++)
            read_both(pass, same, term_position(terms, same->args.items[i], *read), generation);
    }
}

static void add_about_count(Instantiation *pass, Term count, Term fact, bool is_derived) {
    if (!admits(pass, count, fact, 0)) return;
    pass->facts = term_and(pass->terms, pass->facts, fact);
    survey(pass, fact, (Occurrence){MAY_BE_TRUE, generation_of(pass, count), is_derived});
}

static bool end_alike(Term *cut, Term *other) {
    Term left = cut[2], right = other[2];
    return left->kind == TERM_NUMERIC && left->bits == PRIM_SUBTRACT && right->kind == TERM_NUMERIC
           && right->bits == PRIM_SUBTRACT && left->args.items[0] == right->args.items[0];
}

// To the other counts in cuts that have the same start, or the same end. One whose length was computed
// earlier may be one shorter.
static void relate_cuts(Instantiation *pass, Term count) {
    Term *own = count->args.items[1]->args.items;
    for (uint32_t i = 0; i < pass->counts.len; i++) {
        Term other = pass->counts.items[i], cut = other->args.items[1];
        if (other == count || cut->kind != TERM_CUT || cut->args.items[0] != own[0]
            || occurrence_of(pass, other)->is_derived)
            continue;
        if (cut->args.items[1] != own[1] && end_alike(own, cut->args.items))
            add_about_count(pass, count, count_grows_at_front(pass->terms, count), true);
        if (cut->args.items[1] != own[1]) continue;
        if (cut->args.items[2]->id < own[2]->id)
            add_about_count(pass, count, count_grows(pass->terms, count), true);
        if (other->args.items[0] == count->args.items[0])
            add_about_count(pass, count, count_extends(pass->terms, count, other), true);
    }
}

static void describe_count(Instantiation *pass, Term count) {
    Terms *terms = pass->terms;
    Term value = count->args.items[0], sequence = count->args.items[1];
    Occurrence own = *occurrence_of(pass, count);
    add_about_count(pass, count, count_facts(terms, count), own.is_derived);
    bool is_element = value->kind == TERM_AT && own.generation > 0;
    if (sequence->kind == TERM_CUT && !own.is_derived && (!is_element || pass->depth.guesses)) {
        add_about_count(pass, count, count_splits(terms, count), true);
        relate_cuts(pass, count);
    }
    if (own.is_derived) return;
    bool may_occur = pass->depth.follows_counts && sequence->kind != TERM_STORE
                     && sequence->kind != TERM_CONCAT
                     && !(value->kind == TERM_AT && value->args.items[0] == sequence);
    if (may_occur && admits(pass, count, sequence, own.generation + 1))
        add_fact(pass, terms->truth, count_occurs(terms, count), own.generation);
    TermList reads = reads_like(pass, sequence);
    VEC_EACH (read, reads) {
        bool is_wanted =
            *read == value || (pass->depth.guesses && generation_of(pass, *read) + own.generation <= 1);
        Term position = is_wanted ? term_position(terms, sequence, *read) : nullptr;
        if (position && admits(pass, count, *read, 0))
            add_fact(pass, terms->truth, count_covers(terms, count, position),
                     MAX(own.generation, generation_of(pass, *read)));
    }
}

// These add no values to instantiate at, and so come last.
static void add_orders(Instantiation *pass) {
    VEC_EACH (term, pass->comparisons) {
        const Comparison *comparison = map_get(&pass->attempt->comparisons, (*term)->id);
        if (!occurrence_of(pass, comparison->is_order) || map_get(&pass->done, comparison->facts->id))
            continue;
        map_put(pass->scratch, &pass->done, comparison->facts->id, comparison);
        pass->facts = term_and(pass->terms, pass->facts,
                               term_implies(pass->terms, comparison->is_order, comparison->facts));
    }
}

static void run_round(Instantiation *pass) {
    const Map *quantifiers = &pass->attempt->quantifiers;
    for (uint32_t i = 0; i < pass->atoms.len; i++)
        if (occurrence_of(pass, pass->atoms.items[i])->polarity & MAY_BE_FALSE)
            add_witness(pass, pass->atoms.items[i], map_get(quantifiers, pass->atoms.items[i]->id));
    for (uint32_t i = 0; i < pass->equations.len; i++)
        follow_equation(pass, pass->equations.items[i]);
    for (uint32_t i = 0; i < pass->atoms.len; i++)
        if (occurrence_of(pass, pass->atoms.items[i])->polarity & MAY_BE_TRUE)
            add_instances(pass, pass->atoms.items[i], map_get(quantifiers, pass->atoms.items[i]->id));
    for (uint32_t i = 0; i < pass->counts.len; i++)
        describe_count(pass, pass->counts.items[i]);
}

Term instantiate_query(Attempt *attempt, Term formula, uint32_t depth, ShownList *shown) {
    Terms *terms = attempt->prover->terms;
    Instantiation pass = {attempt,       terms,          arena_create(),
                          DEPTHS[depth], .shown = shown, .facts = terms->truth};
    if (formula->kind == TERM_AND) survey(&pass, formula->args.items[1], (Occurrence){MAY_BE_TRUE, 0});
    survey(&pass, formula, (Occurrence){MAY_BE_TRUE, formula->kind == TERM_AND});
    int64_t steps = attempt->steps;
    // The earlier generations go first, in case there is no room for all.
    for (pass.depth.generations = 1; pass.depth.generations <= DEPTHS[depth].generations;
         pass.depth.generations++)
        for (uint32_t round = 0, known = UINT32_MAX; round < MAX_ROUNDS && known != pass.occurrences.len;
             round++) {
            known = pass.occurrences.len;
            run_round(&pass);
        }
    add_orders(&pass);
    attempt->steps = steps;
    arena_destroy(pass.scratch);
    return term_and(terms, formula, pass.facts);
}
