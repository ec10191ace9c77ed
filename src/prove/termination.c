// Whether a recursion ends.
//
// A measure is the stated one, or an argument: data falls to a part of itself, a sequence to a shorter one,
// and a machine integer moves either way, since its range is finite. A measure that no call raises settles
// the calls that lower it, and the rest go on to the next; so the order is lexicographic.
#include "base/components.h"
#include "core/build.h"
#include "prove/machine.h"

enum { DESCENT_STEPS = 1000000, MAX_COMPARISONS = 10000 };

typedef enum { CHANGE_ANY, CHANGE_NO_RISE, CHANGE_FALLS } Change;

// `x : xs`, rebuilt from what it matched, is the same value.
static Term unrebuilt(Term term) {
    if (term->kind != TERM_CONSTRUCT || term->args.len == 0) return term;
    Term whole = nullptr;
    for (uint32_t i = 0; i < term->args.len; i++) {
        Term field = term->size < UINT8_MAX ? unrebuilt(term->args.items[i]) : term->args.items[i];
        if (field->kind != TERM_FIELD || field->bits != term->bits || field->field != i
            || field->args.items[0]->type != term->type || (whole && field->args.items[0] != whole))
            return term;
        whole = field->args.items[0];
    }
    return whole;
}

static Change structural_change(Term after, Term before, int32_t *budget) {
    after = unrebuilt(after);
    if (after == before) return CHANGE_NO_RISE;
    if (--*budget < 0) return CHANGE_ANY;
    if (after->kind == TERM_FIELD || after->kind == TERM_AT)
        return structural_change(after->args.items[0], before, budget) ? CHANGE_FALLS : CHANGE_ANY;
    if (after->kind != TERM_IF) return CHANGE_ANY;
    Change yes = structural_change(after->args.items[1], before, budget),
           no = structural_change(after->args.items[2], before, budget);
    return yes < no ? yes : no;
}

static bool always(Prover *prover, const Descent *descent, Term fact) {
    Term violation = term_and(prover->terms, descent->condition, term_not(prover->terms, fact));
    if (descent->attempt && violation->needs_instances)
        violation = instantiate_query(descent->attempt, violation, USUAL_DEPTH, nullptr);
    Answer answer = oracle_ask(&prover->oracle,
                               (Query){violation, .steps = DESCENT_STEPS, .is_excerpt = descent->is_brief});
    if (answer.kind == ANSWER_NEVER && descent->claim)
        VEC_PUSH(prover->program->context->arena, &descent->claim->obligations,
                 (Obligation){descent->span, "a measure that falls", VERDICT_PROVED, answer.script,
                              CONCERN_TERMINATION});
    return answer.kind == ANSWER_NEVER;
}

static bool is_data(const Type *type) {
    return type->kind == TYPE_DATA && type->data->builtin == BUILTIN_NONE && !type_is_unbounded(type);
}

static Change change_of(Prover *prover, const Descent *descent, uint32_t column, bool rises) {
    Terms *terms = prover->terms;
    if (column >= descent->before.len || column >= descent->after.len) return CHANGE_ANY;
    Term before = descent->before.items[column], after = descent->after.items[column];
    if (!before || !after) return CHANGE_ANY;
    if (after == before) return CHANGE_NO_RISE;
    if (type_lane(before->type)) return CHANGE_ANY;
    if (is_data(before->type) && is_data(after->type))
        return structural_change(after, before, &(int32_t){MAX_COMPARISONS});
    if (sequence_element(terms, before->type) && sequence_element(terms, after->type) && !rises) {
        before = term_length(terms, before);
        after = term_length(terms, after);
    }
    if (type_is_unbounded(before->type) && before->type == after->type && !rises) {
        if (always(
                prover, descent,
                term_and(terms, unbounded_is_natural(terms, before), unbounded_less(terms, after, before))))
            return CHANGE_FALLS;
        return always(prover, descent, term_not(terms, unbounded_less(terms, before, after))) ? CHANGE_NO_RISE
                                                                                              : CHANGE_ANY;
    }
    if (type_builtin(before->type) != BUILTIN_INTEGER || before->type != after->type) return CHANGE_ANY;
    Term low = rises ? before : after, high = rises ? after : before;
    if (always(prover, descent, term_less(terms, low, high))) return CHANGE_FALLS;
    return always(prover, descent, term_at_most(terms, low, high)) ? CHANGE_NO_RISE : CHANGE_ANY;
}

// Whether the measure settles some of them. Those that it does not are left in `rest`.
static bool settles(Prover *prover, DescentList descents, uint32_t column, bool rises, DescentList *rest) {
    *rest = (DescentList){};
    VEC_EACH (descent, descents) {
        Change change = change_of(prover, descent, column, rises);
        if (change == CHANGE_ANY) return false;
        if (change == CHANGE_NO_RISE) VEC_PUSH(prover->arena, rest, *descent);
    }
    return rest->len < descents.len;
}

// Whether some integers never turn back, and one or another of them always moves, as the ends of a binary
// search do.
static bool move_together(Prover *prover, const Descent *descent) {
    Terms *terms = prover->terms;
    Term moves = terms->falsehood;
    for (uint32_t column = 0; column < descent->before.len && column < descent->after.len; column++) {
        Term before = descent->before.items[column], after = descent->after.items[column];
        if (before && after && before != after && type_builtin(before->type) == BUILTIN_INTEGER
            && (change_of(prover, descent, column, false) || change_of(prover, descent, column, true)))
            moves = term_or(terms, moves, term_not(terms, term_same(terms, before, after)));
    }
    return moves != terms->falsehood && always(prover, descent, moves);
}

// A tuple is compared from its first part on.
static TermList stated_parts(Prover *prover, TermList measures) {
    Term stated = measures.items[0];
    TermList parts = {};
    for (uint32_t i = 0;
         stated && stated->type->data && stated->type->data->is_tuple && i < stated->type->args.len; i++)
        VEC_PUSH(prover->arena, &parts, term_field(prover->terms, stated, 0, i));
    return parts.len ? parts : (TermList){measures.items, 1};
}

static DescentList unfounded_as_stated(Prover *prover, DescentList cycle) {
    DescentList left = {}, rest;
    VEC_EACH (descent, cycle) {
        VEC_PUSH(prover->arena, &left, *descent);
        VEC_LAST(left).before = stated_parts(prover, descent->before);
        VEC_LAST(left).after = stated_parts(prover, descent->after);
    }
    for (uint32_t column = 0; column < left.items[0].before.len; column++)
        if (settles(prover, left, column, false, &rest)) {
            VEC_EACH (descent, rest)
                descent->is_stated = false;
            return descents_unfounded(prover, rest);
        }
    return cycle;
}

// Where a measure traps, its term is no function of the state. It is enough to look before each descent,
// since in a run without end another always follows.
static void drop_failing_measure(Prover *prover, Descent *descent) {
    Term fails = descent->measure_fails;
    descent->measure_fails = nullptr;
    if (!fails || fails == prover->terms->falsehood
        || always(prover, descent, term_not(prover->terms, fails)))
        return;
    VEC_UNSHARE(prover->arena, &descent->before);
    descent->before.items[0] = nullptr;
}

static bool some_measure_settles(Prover *prover, DescentList cycle, DescentList *rest) {
    const TermList *before = &cycle.items[0].before;
    // Data is tried first, since it needs no solver.
    for (int pass = 0; pass < 3; pass++)
        for (uint32_t column = 0; column < before->len; column++)
            if (before->items[column] && is_data(before->items[column]->type) == (pass == 0)
                && settles(prover, cycle, column, pass == 2, rest))
                return true;
    *rest = (DescentList){};
    return cycle.len == 1 && move_together(prover, cycle.items);
}

static DescentList unfounded_in_cycle(Prover *prover, DescentList cycle) {
    bool is_stated = true;
    VEC_EACH (descent, cycle) {
        descent->is_brief = false;
        drop_failing_measure(prover, descent);
        is_stated &= descent->is_stated;
    }
    if (is_stated) return unfounded_as_stated(prover, cycle);
    // A counter is seen to move at once, whereas to rule out a checksum may take the whole budget.
    for (int pass = 0; pass < 2; pass++) {
        DescentList rest;
        VEC_EACH (descent, cycle)
            descent->is_brief = pass == 0;
        if (some_measure_settles(prover, cycle, &rest)) return descents_unfounded(prover, rest);
    }
    return cycle;
}

static uint32_t node_of(Arena *arena, Map *nodes, const void *function) {
    const uint32_t *node = map_get(nodes, map_key(function));
    if (!node) map_put(arena, nodes, map_key(function), node = ARENA_NEW(arena, uint32_t, nodes->len));
    return *node;
}

DescentList descents_unfounded(Prover *prover, DescentList descents) {
    Arena *arena = prover->arena;
    Map nodes = {};
    NodeList *edges = ARENA_ARRAY(arena, NodeList, 2 * descents.len);
    VEC_EACH (descent, descents) {
        uint32_t from = node_of(arena, &nodes, descent->from);
        VEC_PUSH(arena, &edges[from], node_of(arena, &nodes, descent->to));
    }
    ComponentList components = components_find(arena, edges, nodes.len);
    uint32_t *component = ARENA_ARRAY(arena, uint32_t, nodes.len);
    for (uint32_t i = 0; i < components.len; i++)
        VEC_EACH (node, components.items[i].nodes)
            component[*node] = i;
    DescentList *cycles = ARENA_ARRAY(arena, DescentList, components.len), unfounded = {};
    VEC_EACH (descent, descents) {
        uint32_t from = component[node_of(arena, &nodes, descent->from)];
        if (from == component[node_of(arena, &nodes, descent->to)]) VEC_PUSH(arena, &cycles[from], *descent);
    }
    for (uint32_t i = 0; i < components.len; i++) {
        DescentList left = cycles[i].len > 0 ? unfounded_in_cycle(prover, cycles[i]) : cycles[i];
        VEC_EACH (descent, left)
            VEC_PUSH(arena, &unfounded, *descent);
    }
    return unfounded;
}

// A call that breaks a refinement goes no further, so those of the arguments are premises.
static bool collect_descents(Prover *prover, Callable *member, DescentList *descents) {
    enum { FUEL_FOR_CONTRACTS = 2 };
    Attempt *attempt = ARENA_NEW(prover->arena, Attempt, prover, member, .seeks_descents = true);
    Frame frame =
        frame_open(attempt, member, (RunContext){.fuel = member->contract ? FUEL_FOR_CONTRACTS : 0});
    frame.is_audited = true;
    TermList args = {};
    VEC_EACH (param, member->function->params)
        VEC_PUSH(prover->arena, &args,
                 term_fresh(prover->terms, frame_type(&frame, core_var_type(member->function, *param))));
    if (member->is_broken) return false;
    if (member->contract)
        frame_assume(&frame, contract_holds(&frame, contract_of_call(&frame, member, args, nullptr)));
    attempt->args = args;
    attempt->measures = measures_of(&frame, member, args, &attempt->measure_fails);
    frame_run(&frame, args);
    VEC_EACH (descent, attempt->descents)
        VEC_PUSH(prover->arena, descents, *descent);
    return !attempt->is_abandoned;
}

bool recursion_is_founded(Prover *prover, CallableGroup *group) {
    if (!group->is_recursive || group->is_founded)
        return !group->is_recursive || group->is_founded == FINDING_YES;
    group->is_founded = FINDING_PENDING;
    DescentList descents = {};
    bool is_whole = true;
    VEC_EACH (member, group->members)
        is_whole = is_whole && collect_descents(prover, *member, &descents);
    Claim trial = {};
    VEC_EACH (descent, descents)
        descent->claim = &trial;
    group->is_founded = is_whole && descents_unfounded(prover, descents).len == 0 ? FINDING_YES : FINDING_NO;
    if (group->is_founded == FINDING_NO) return false;
    VEC_EACH (obligation, trial.obligations)
        VEC_PUSH(prover->arena, &prover->foundations, *obligation);
    return true;
}

void claim_take_foundations(Prover *prover, Claim *claim) {
    VEC_EACH (obligation, prover->foundations)
        VEC_PUSH(prover->program->context->arena, &claim->obligations, *obligation);
    prover->foundations.len = 0;
}

// What has no body, as a C function or a method of an unknown instance, is taken to terminate. The
// loops of a total function, and those with a measure, are left to its own audit.
bool group_terminates(Prover *prover, CallableGroup *group) {
    if (group->is_plain || group->terminates) return group->is_plain || group->terminates == FINDING_YES;
    if (group->is_founded == FINDING_PENDING) return false;
    bool ends = true;
    VEC_EACH (it, group->members) {
        ends &= !(*it)->is_runaway;
        for (uint32_t i = 0; (*it)->outline && i < (*it)->outline->loops.len; i++)
            ends &= (*it)->outline->loops.items[i].is_bounded || (*it)->outline->loops.items[i].measure
                    || (*it)->function->definition->attributes.total.present;
        VEC_EACH (callee, (*it)->calls)
            ends = ends && ((*callee)->group == group || group_terminates(prover, (*callee)->group));
    }
    ends = ends && recursion_is_founded(prover, group);
    group->terminates = ends ? FINDING_YES : FINDING_NO;
    return ends;
}

bool callable_terminates(Callables *all, Callable *callable) {
    Terms *terms = terms_create(all->arena, all->program->types);
    Prover prover = {all->program, all->arena,          &(Diags){.arena = all->arena}, terms,
                     *all,         {terms, all->arena}, .has_function_instances = true};
    bool ends = group_terminates(&prover, callable_group(&prover.callables, callable));
    *all = prover.callables;
    return ends;
}

bool attempt_terminates(Attempt *attempt) {
    Prover *prover = attempt->prover;
    const Definition *definition = attempt->root->function->definition;
    DescentList endless = descents_unfounded(prover, attempt->rounds);
    const Contract *contract = attempt->root->contract;
    bool is_stated =
        definition->purpose != PURPOSE_PROOF && contract && contract->decreasing.function.definition;
    Diag *diag = nullptr;
    if (endless.len > 0) {
        diag = diag_error(prover->diags, "not-total", endless.items[0].span, "this loop is not shown to end");
        diag_help(
            diag,
            endless.items[0].is_stated
                ? "this measure must fall in every round and never trap, and an `Integer` must not be below 0"
                : "each round must move some integer variable the same way, or shorten a slice; "
                  "or say what falls, with `decreasing`");
    } else if (is_stated && !recursion_is_founded(prover, attempt->root->group)) {
        diag = diag_error(prover->diags, "not-total", contract->decreasing.span,
                          "`%s` is not shown to terminate", definition->name->text);
        diag_help(diag, "this measure must fall at every recursive call and never trap, and an `Integer` "
                        "must not be below 0");
    } else if ((attempt->strategy.is_total || definition->attributes.ghost.present)
               && !group_terminates(prover, attempt->root->group)) {
        diag = diag_error(prover->diags, "not-total", definition->span, "`%s` is not shown to terminate",
                          definition->name->text);
        diag_help(diag, "each recursion that it reaches must lower an argument or its `decreasing` measure, "
                        "and each function with a `while` must be `#[total]`");
    } else if (attempt->strategy.is_total && attempt->root->may_release) {
        diag = diag_error(prover->diags, "not-total", definition->span,
                          "`%s` may release a value, which may trap", definition->name->text);
        diag_help(diag, "borrow the value that has `Drop`, and leave it to the caller");
    }
    if (diag && attempt->strategy.is_total)
        diag_label(diag, definition->attributes.total.span, "promised here");
    return !diag;
}
