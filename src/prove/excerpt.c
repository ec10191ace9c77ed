#include "prove/excerpt.h"

enum { LARGEST_WHOLE = 400 }; // In distinct terms.
enum { KEPT_AT_EACH_END = 12, LARGEST_KEPT = 40, DEEPEST_KEPT = 5 };

typedef struct {
    Terms *terms;
    Arena *scratch;
    Map counted, holding, outlines;
    uint32_t count;
    TermList plain, conditional; // What holds, the latest first. The second were found under a premise.
} Excerpt;

static bool is_new(Excerpt *excerpt, Map *seen, Term term) {
    if (map_get(seen, term->id)) return false;
    map_put(excerpt->scratch, seen, term->id, term);
    return true;
}

static void count_terms(Excerpt *excerpt, Term term) {
    if (excerpt->count > LARGEST_WHOLE || !is_new(excerpt, &excerpt->counted, term)) return;
    excerpt->count++;
    VEC_EACH (arg, term->args)
        count_terms(excerpt, *arg);
}

// Null unless the term says that two things do not both hold.
static Term *denied_pair(Term term) {
    bool denies = term->kind == TERM_NOT && term->args.items[0]->kind == TERM_AND;
    return denies ? term->args.items[0]->args.items : nullptr;
}

static Term common_start(Excerpt *excerpt, Term left, Term right);

// A path's condition without its last step: a test, or the meeting of two branches.
static Term step_back(Excerpt *excerpt, Term path) {
    Terms *terms = excerpt->terms;
    if (path->kind == TERM_AND) return path->args.items[0];
    Term *pair = denied_pair(path);
    if (!pair || pair[0]->kind != TERM_NOT) return terms->truth;
    return common_start(excerpt, term_not(terms, pair[0]), term_not(terms, pair[1]));
}

// Something that follows from either. A term is younger than its parts.
static Term common_start(Excerpt *excerpt, Term left, Term right) {
    Term truth = excerpt->terms->truth;
    uint64_t key = map_key_pair(left->id + 1, right->id);
    Term known = map_get(&excerpt->terms->common_starts, key);
    if (known) return known;
    while (left != right && left != truth && right != truth) {
        Term *younger = left->id > right->id ? &left : &right;
        *younger = step_back(excerpt, *younger);
    }
    known = left == right ? left : truth;
    map_put(excerpt->terms->arena, &excerpt->terms->common_starts, key, known);
    return known;
}

// Takes apart something that holds. A path comes before the facts that were learned along it.
static void gather(Excerpt *excerpt, Term term, TermList *list) {
    while (term != excerpt->terms->truth && is_new(excerpt, &excerpt->holding, term)) {
        Term *pair = denied_pair(term);
        if (term->kind == TERM_AND) {
            gather(excerpt, term->args.items[1], list);
        } else if (pair && map_get(&excerpt->holding, pair[0]->id)) {
            gather(excerpt, term_not(excerpt->terms, pair[1]), &excerpt->conditional);
            return;
        } else {
            VEC_PUSH(excerpt->scratch, list, term);
        }
        term = step_back(excerpt, term);
    }
}

// The term, with unknown values in place of its large parts.
static Term outline(Excerpt *excerpt, Term term, uint32_t depth) {
    if (term->size <= LARGEST_KEPT || term->is_constant) return term;
    Term known = map_get(&excerpt->outlines, term->id);
    if (known) return known;
    if (depth == DEEPEST_KEPT || term->kind == TERM_IF) {
        known = term_fresh(excerpt->terms, term->type);
    } else {
        struct TermNode node = *term;
        node.args = (TermList){};
        VEC_EACH (arg, term->args)
            VEC_PUSH(excerpt->scratch, &node.args, outline(excerpt, *arg, depth + 1));
        known = term_make(excerpt->terms, node);
    }
    map_put(excerpt->scratch, &excerpt->outlines, term->id, known);
    return known;
}

static Term with_ends(Excerpt *excerpt, Term all, TermList list) {
    for (uint32_t i = 0; i < list.len; i++)
        if (i < KEPT_AT_EACH_END || list.len - i <= KEPT_AT_EACH_END)
            all = term_and(excerpt->terms, all, outline(excerpt, list.items[i], 0));
    return all;
}

Term excerpt_of(Terms *terms, Term formula) {
    Excerpt excerpt = {terms, arena_create()};
    Term result = nullptr;
    count_terms(&excerpt, formula);
    if (excerpt.count > LARGEST_WHOLE) {
        gather(&excerpt, formula, &excerpt.plain);
        result = with_ends(&excerpt, with_ends(&excerpt, terms->truth, excerpt.plain), excerpt.conditional);
    }
    arena_destroy(excerpt.scratch);
    return result;
}
