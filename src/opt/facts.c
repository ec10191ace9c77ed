#include "opt/facts.h"

#include "core/build.h"

#include <stdlib.h>

enum { RECENT_FACTS = 12, MAX_DEPTH = 9, STEPS_PER_GOAL = 400, STEPS_PER_VAR = 40, MAX_INDUCTIONS = 3 };

Facts facts_create(Arena *arena, const Function *function, Definitions definitions, uint32_t atom_count) {
    Facts facts = {
        .arena = arena,
        .function = function,
        .cfg = cfg_build(arena, function),
        .definitions = definitions,
        .steps_left = 20 * (uint64_t)STEPS_PER_GOAL + (uint64_t)STEPS_PER_VAR * function->vars.len,
        .intervals = ARENA_ARRAY(arena, Interval, atom_count),
        .forms = ARENA_ARRAY(arena, Linear, atom_count),
        .born = ARENA_ARRAY(arena, VarId, atom_count),
        .bounds = ARENA_ARRAY(arena, FactList, atom_count),
        .learned = ARENA_ARRAY(arena, FactList, atom_count),
    };
    for (Atom atom = 0; atom < atom_count; atom++) {
        facts.forms[atom] = linear_atom(atom);
        facts.born[atom] = atom;
    }
    return facts;
}

void facts_bound(Facts *facts, Atom atom, Linear form) {
    if (!form.too_large) VEC_PUSH(facts->arena, &facts->bounds[atom], ARENA_NEW(facts->arena, Fact, form));
}

void facts_learn(Facts *facts, ProgramPoint since, Linear form, bool unequal) {
    if (form.too_large || (!unequal && linear_interval(&form, facts->intervals).least >= 0)) return;
    Fact *fact = ARENA_NEW(facts->arena, Fact, unequal ? form : linear_reduce(form), unequal, since);
    for (uint32_t i = 0; i < form.len; i++)
        VEC_PUSH(facts->arena, &facts->learned[form.terms[i].atom], fact);
}

static bool fact_holds_at(const Facts *facts, const Fact *fact, ProgramPoint point) {
    if (fact->since.block == point.block) return fact->since.var < point.var;
    return cfg_dominates(&facts->cfg, fact->since.block, point.block);
}

// Facts are learned in the order of their points.
// The latest of the facts that have been learned of an atom, which are all that anything looks at.
static FactList facts_recent(const Facts *facts, Atom atom, ProgramPoint point) {
    FactList all = facts->learned[atom];
    uint32_t before = 0;
    for (uint32_t after = all.len; before < after;) {
        uint32_t middle = before + (after - before) / 2;
        ProgramPoint since = all.items[middle]->since;
        if (since.block < point.block || (since.block == point.block && since.var < point.var))
            before = middle + 1;
        else
            after = middle;
    }
    uint32_t count = before < RECENT_FACTS ? before : RECENT_FACTS;
    return count > 0 ? (FactList){all.items + before - count, count} : (FactList){};
}

static Linear without(const Linear *form, Atom atom) {
    Linear alone = linear_atom(atom);
    return linear_combine(1, form, -linear_factor(form, atom), &alone);
}

static Interval narrowed_by(const Facts *facts, const Fact *fact, Atom atom, Interval interval) {
    Whole factor = linear_factor(&fact->form, atom);
    Linear rest = without(&fact->form, atom);
    Interval narrower = interval;
    if (fact->unequal) {
        narrower.least += rest.len == 0 && factor * interval.least + rest.constant == 0;
        narrower.most -= rest.len == 0 && factor * interval.most + rest.constant == 0;
    } else if (factor > 0) {
        narrower.least = -whole_floor_divide(linear_interval(&rest, facts->intervals).most, factor);
    } else {
        narrower.most = whole_floor_divide(linear_interval(&rest, facts->intervals).most, -factor);
    }
    return interval_meet(interval, narrower);
}

static Interval atom_interval(const Facts *facts, Atom atom, ProgramPoint point) {
    Interval interval = facts->intervals[atom];
    FactList recent = facts_recent(facts, atom, point);
    VEC_EACH (fact, recent)
        if (fact_holds_at(facts, *fact, point)) interval = narrowed_by(facts, *fact, atom, interval);
    return interval;
}

Interval facts_interval(const Facts *facts, Atom atom, ProgramPoint point) {
    Linear form = facts->forms[atom];
    Interval narrowed[MAX_TERMS] = {};
    for (uint32_t i = 0; i < form.len; i++) {
        narrowed[i] = atom_interval(facts, form.terms[i].atom, point);
        form.terms[i].atom = i;
    }
    return interval_meet(facts->intervals[atom], linear_interval(&form, narrowed));
}

typedef struct {
    Facts *facts;
    uint32_t steps_left;
    bool cut_short; // Some path met the limit of depth.
    // The goals that are being shown at joins. At a loop's header, each is the hypothesis of an induction: it
    // held on every earlier arrival.
    Fact hypotheses[MAX_INDUCTIONS];
    uint32_t joins_passed;
} Search;

static bool search(Search *state, Linear goal, ProgramPoint point, uint32_t depth);

// A fact serves once between one join and the next.
static bool search_using(Search *state, Fact *fact, Linear goal, ProgramPoint point, uint32_t depth) {
    uint32_t outer = fact->in_use;
    if (outer == state->joins_passed + 1) return false;
    fact->in_use = state->joins_passed + 1;
    bool shown = search(state, goal, point, depth - 1);
    fact->in_use = outer;
    return shown;
}

// Where `goal + 1` is not 0, it is enough that it is at least 0.
static bool search_past_inequality(Search *state, Fact *fact, Linear goal, ProgramPoint point,
                                   uint32_t depth) {
    goal.constant++;
    for (int sign = -1; sign <= 1; sign += 2) {
        Linear difference = linear_combine(1, &goal, sign, &fact->form);
        if (!difference.too_large && difference.len == 0 && difference.constant == 0)
            return search_using(state, fact, goal, point, depth);
    }
    return false;
}

static bool eliminate(Search *state, Fact *fact, const Linear *goal, Term term, ProgramPoint point,
                      uint32_t depth) {
    if (fact->unequal) return search_past_inequality(state, fact, *goal, point, depth);
    int32_t factor = linear_factor(&fact->form, term.atom);
    if (factor == 0 || (factor > 0) != (term.factor > 0)) return false;
    Linear rest = linear_combine(abs(factor), goal, -abs(term.factor), &fact->form);
    rest.constant += abs(factor) - 1; // A whole number above -1 is at least 0.
    return search_using(state, fact, rest, point, depth);
}

static bool search_by_facts(Search *state, const Linear *goal, Term term, ProgramPoint point,
                            uint32_t depth) {
    const Facts *facts = state->facts;
    VEC_EACH (bound, facts->bounds[term.atom])
        if (eliminate(state, *bound, goal, term, point, depth)) return true;
    for (uint32_t i = 0; i < state->joins_passed; i++)
        if (fact_holds_at(facts, &state->hypotheses[i], point)
            && eliminate(state, &state->hypotheses[i], goal, term, point, depth))
            return true;
    FactList recent = facts_recent(facts, term.atom, point);
    for (uint32_t i = recent.len; i-- > 0;)
        if (fact_holds_at(facts, recent.items[i], point)
            && eliminate(state, recent.items[i], goal, term, point, depth))
            return true;
    return false;
}

static BlockId join_of(const Facts *facts, Atom atom) {
    return atom < facts->function->vars.len ? definitions_join(&facts->definitions, atom) : 0;
}

// The goal as a jump to `join` must establish it.
static Linear goal_before_jump(const Facts *facts, const Linear *goal, BlockId join, const Terminator *jump) {
    VarId first = core_block(facts->function, join)->params.items[0];
    Linear before = linear_constant(goal->constant);
    for (uint32_t i = 0; i < goal->len; i++) {
        Atom atom = goal->terms[i].atom;
        Linear form = join_of(facts, atom) == join ? facts->forms[jump->args.items[atom - first].var]
                                                   : linear_atom(atom);
        before = linear_combine(1, &before, goal->terms[i].factor, &form);
    }
    return before;
}

// No atom of the goal is born after the join's parameters, so the others mean the same at each jump.
static bool search_by_jumps(Search *state, const Linear *goal, BlockId join, uint32_t depth) {
    const Facts *facts = state->facts;
    for (uint32_t i = 0; i < state->joins_passed; i++)
        if (state->hypotheses[i].since.block == join) return false;
    if (state->joins_passed == MAX_INDUCTIONS) return false;
    state->hypotheses[state->joins_passed++] = (Fact){*goal, .since = {join, BLOCK_START}};
    bool shown = true;
    for (uint32_t i = 0; shown && i < facts->cfg.predecessors[join].len; i++) {
        BlockId from = facts->cfg.predecessors[join].items[i];
        Linear before = goal_before_jump(facts, goal, join, &core_block(facts->function, from)->end);
        shown = search(state, before, (ProgramPoint){from, BLOCK_END}, depth - 1);
    }
    state->joins_passed--;
    return shown;
}

// A remainder is no less than the lesser of 0 and its dividend.
static bool search_past_remainder(Search *state, const Linear *goal, Term term, ProgramPoint point,
                                  uint32_t depth) {
    const Facts *facts = state->facts;
    const Instr *instr =
        term.atom < facts->function->vars.len ? facts->definitions.instr[term.atom] : nullptr;
    if (!instr || instr->op != OP_PRIMITIVE || instr->primitive != PRIM_REMAINDER || term.factor < 0)
        return false;
    Linear rest = without(goal, term.atom);
    return search(state, rest, point, depth - 1)
           && search(state, linear_combine(1, &rest, term.factor, &facts->forms[instr->args.items[0].var]),
                     point, depth - 1);
}

static bool search_past_youngest(Search *state, const Linear *goal, ProgramPoint point, uint32_t depth) {
    const Facts *facts = state->facts;
    Term youngest = goal->terms[0];
    for (uint32_t i = 1; i < goal->len; i++)
        if (facts->born[goal->terms[i].atom] > facts->born[youngest.atom]) youngest = goal->terms[i];
    BlockId join = join_of(facts, youngest.atom);
    if (join != 0 && search_by_jumps(state, goal, join, depth)) return true;
    if (search_past_remainder(state, goal, youngest, point, depth)) return true;
    if (goal->len == 1) return false;
    Interval interval = facts->intervals[youngest.atom];
    Linear rest = without(goal, youngest.atom);
    Linear worst = linear_constant(youngest.factor > 0 ? interval.least : interval.most);
    return search(state, linear_combine(1, &rest, youngest.factor, &worst), point, depth - 1);
}

static bool search(Search *state, Linear goal, ProgramPoint point, uint32_t depth) {
    if (goal.too_large || state->steps_left == 0) return false;
    state->steps_left--;
    Interval interval = linear_interval(&goal, state->facts->intervals);
    if (interval.least >= 0 || interval.most < 0) return interval.least >= 0;
    state->cut_short |= depth == 0;
    if (depth == 0) return false;
    goal = linear_reduce(goal);
    for (uint32_t i = 0; i < goal.len; i++)
        if (search_by_facts(state, &goal, goal.terms[i], point, depth)) return true;
    return search_past_youngest(state, &goal, point, depth);
}

// Short proofs are tried first, so that a long wrong path does not use up the steps.
bool facts_prove(Facts *facts, Linear goal, ProgramPoint point) {
    if (linear_interval(&goal, facts->intervals).least >= 0) return true;
    uint32_t steps = facts->steps_left < STEPS_PER_GOAL ? (uint32_t)facts->steps_left : STEPS_PER_GOAL;
    Search state = {.facts = facts, .steps_left = steps, .cut_short = true};
    bool shown = false;
    for (uint32_t depth = 1; depth <= MAX_DEPTH && state.cut_short && !shown; depth += 2) {
        state.cut_short = false;
        shown = search(&state, goal, point, depth);
    }
    facts->steps_left -= steps - state.steps_left;
    return shown;
}
