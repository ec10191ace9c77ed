// The literal ladder: each call is followed with the ranges of its arguments, until those rule out another.
//
// Every call counts as a frame, but that a group which recurses only by tail calls takes one in all when the
// stack is measured. A function value may be applied anywhere below, so its depth is added to that of the
// rest.
#include "core/build.h"
#include "safety/depth.h"

enum { MAX_STEPS = 20000000 };

typedef struct {
    Depth direct;
    uint64_t applied; // The frames of the deepest function value.
} Rung;

struct Ladder {
    Symbols *states;
    Map rungs, graphs;
};

// The climb from one assertion.
typedef struct {
    Calls *calls;
    Scope scope;
    int64_t steps_left;
    uint32_t height; // Of the calls that are open within recursions.
} Climb;

typedef struct {
    Climb *climb;
    const RangeGraph *graph;
    bool skips_group;
    Rung *rung;
} Visit;

static Rung climb_from(Climb *climb, const Function *function, const Interval *args);

static const Interval *argument_ranges(const Visit *visit, const Instr *call, const Interval *ranges) {
    Calls *calls = visit->climb->calls;
    if (call->op != OP_CALL
        || (visit->climb->scope == SCOPE_STACK && !growing_recursion(calls, call->callee)))
        return nullptr;
    Interval *args = ARENA_ARRAY(calls->arena, Interval, call->args.len);
    for (uint32_t i = 0; i < call->args.len; i++) {
        VarId var = call->args.items[i].var;
        args[i] = core_var(visit->graph->function, var)->is_slot
                      ? range_of_type(core_var_type(call->callee, call->callee->params.items[i]))
                      : ranges[definitions_original(&visit->graph->definitions, var)];
    }
    return args;
}

static bool visit_call(void *user, const Block *, const Instr *instr, const Interval *ranges) {
    const Visit *visit = user;
    Climb *climb = visit->climb;
    const Function *function = visit->graph->function, *target = instr_target(climb->calls, instr);
    bool recurses = target && graph_same_group(&climb->calls->graph, function, target);
    if (!target || (recurses ? visit->skips_group : climb->scope == SCOPE_RECURSION)) return true;

    climb->height += recurses;
    Rung below = recurses && instr->op != OP_CALL
                     ? (Rung){}
                     : climb_from(climb, target, argument_ranges(visit, instr, ranges));
    climb->height -= recurses;
    Rung *rung = visit->rung;
    bool is_value = instr->op == OP_CLOSURE || instr->op == OP_FUN_PTR;
    uint64_t applied = below.applied + (is_value ? below.direct.frames : 0);
    if (applied > rung->applied) rung->applied = applied;
    if (below.direct.is_bounded && (is_value || below.direct.frames < rung->direct.frames)) return true;

    const Violation *next = below.direct.is_bounded || !recurses ? below.direct.deepest : nullptr;
    const char *what = below.direct.is_bounded ? "is the deepest call"
                                               : "recurses to a depth that its arguments do not bound";
    rung->direct =
        (Depth){below.direct.frames + 1,
                ARENA_NEW(climb->calls->arena, Violation, function, instr, next ? nullptr : what, next),
                below.direct.is_bounded};
    return below.direct.is_bounded;
}

static bool walk_function(Climb *climb, const Function *function, const Interval *args, bool skips_group,
                          Rung *rung) {
    Calls *calls = climb->calls;
    const RangeGraph *graph = map_get(&calls->ladder->graphs, function->id);
    if (!graph) graph = range_graph_create(calls->arena, function);
    map_put(calls->arena, &calls->ladder->graphs, function->id, graph);
    if (args) climb->steps_left -= function->vars.len;
    return ranges_walk(graph, args, visit_call, &(Visit){climb, graph, skips_group, rung});
}

static uint64_t state_key(const Climb *climb, const Function *function, const Interval *args) {
    Text bytes = {args ? (const char *)args : "", args ? function->params.len * sizeof *args : 0};
    return map_key_pair(function->id,
                        symbol_intern(climb->calls->ladder->states, bytes)->id << 1 | climb->scope);
}

static uint64_t frames_of_unseen(const Function *function) {
    if (function->kind == FUNCTION_METHOD) return 0;
    const AstAssertion *assumed = assertion_find(function->attributes.assertions, ASSERT_STACK);
    return assumed && assumed->claim == ASKS_BOUNDED_BY_NUMBER ? assumed->number : 1;
}

// A state that is met again while it is open is still unbounded, which is the answer.
static Rung climb_from(Climb *climb, const Function *function, const Interval *args) {
    Calls *calls = climb->calls;
    if (function->blocks.len == 0) return (Rung){{frames_of_unseen(function), .is_bounded = true}};
    bool is_loop = climb->scope == SCOPE_STACK && graph_is_recursive(&calls->graph, function)
                   && !group_grows(calls, function);
    uint64_t key = state_key(climb, function, is_loop ? nullptr : args);
    Rung *known = map_get(&calls->ladder->rungs, key);
    if (known) return *known;
    if (climb->steps_left < 0 || climb->height >= LADDER_MAX_FRAMES) return (Rung){};
    map_put(calls->arena, &calls->ladder->rungs, key, known = ARENA_NEW(calls->arena, Rung));

    Rung rung = {{1, .is_bounded = true}};
    if (!is_loop) walk_function(climb, function, args, false, &rung);
    VEC_EACH (member, calls->graph.groups.items[calls->graph.group[function->id]].members)
        if (!is_loop || !walk_function(climb, *member, nullptr, true, &rung)) break;
    // Another climb may start lower, or have more steps left.
    if (!rung.direct.is_bounded) map_put(calls->arena, &calls->ladder->rungs, key, nullptr);
    return *known = rung;
}

Depth ladder_depth(Calls *calls, const Function *function, Scope scope) {
    if (!calls->ladder) calls->ladder = ARENA_NEW(calls->arena, struct Ladder, symbols_create(calls->arena));
    Rung rung = climb_from(&(Climb){calls, scope, MAX_STEPS}, function, nullptr);
    rung.direct.frames += rung.applied;
    return rung.direct;
}
