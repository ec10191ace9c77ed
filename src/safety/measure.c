// Structural recursion. The measure is followed from call to call: each must pass it on, or something
// smaller, and every cycle of calls must make it smaller at least once.
#include "core/build.h"
#include "safety/depth.h"

typedef enum { SIZE_UNKNOWN, SIZE_SAME, SIZE_SMALLER } Size;

typedef struct State State;

// A call that passes the measure on as it is.
typedef struct {
    State *callee;
    const Instr *instr;
} Level;

// A function, with the parameter that holds the measure.
struct State {
    const Function *function;
    uint32_t index;
    const State *caller;
    const Instr *call;
    Vec(Level) level_calls;
    bool is_open, is_closed; // In the search for a cycle of those.
};

typedef struct {
    Calls *calls;
    Scope scope;
    bool is_length;
    const Definition *definition;
    Map states;
    Vec(State *) queue;
    State *current;
    const RangeGraph *graph;
    const Violation *violation;
} Descent;

static Size size_of(const Descent *descent, const Interval *ranges, VarId var);

static Size smaller(Size size) {
    return size == SIZE_UNKNOWN ? SIZE_UNKNOWN : SIZE_SMALLER;
}

// A number falls only if a test on the way here keeps it from going on below zero.
static Size size_of_number(const Descent *descent, const Interval *ranges, const Instr *instr) {
    if (instr->args.len != 2
        || type_builtin(core_var_type(descent->graph->function, instr->result)) != BUILTIN_INTEGER)
        return SIZE_UNKNOWN;
    VarId left = definitions_original(&descent->graph->definitions, instr->args.items[0].var),
          right = definitions_original(&descent->graph->definitions, instr->args.items[1].var);
    Interval a = ranges[left], b = ranges[right];
    bool has_floor =
        a.least >= 0 && a.least > range_of_type(core_var_type(descent->graph->function, left)).least;
    if (instr->primitive == PRIM_REMAINDER)
        return b.least >= 1 ? smaller(size_of(descent, ranges, right)) : SIZE_UNKNOWN;
    bool falls = (instr->primitive == PRIM_SUBTRACT && b.least >= 1 && has_floor)
                 || (instr->primitive == PRIM_ADD && b.most <= -1 && has_floor)
                 || (instr->primitive == PRIM_DIVIDE && b.least >= 2 && a.least >= 1)
                 || (instr->primitive == PRIM_SHIFT_RIGHT && b.least >= 1 && a.least >= 1);
    return falls ? smaller(size_of(descent, ranges, left)) : SIZE_UNKNOWN;
}

// A loop over a list, or an or-pattern, names parts of what it is first given.
static Size size_of_joined(const Descent *descent, const Interval *ranges, VarId var) {
    const RangeGraph *graph = descent->graph;
    BlockId join = definitions_join(&graph->definitions, var);
    if (!join || !core_var(graph->function, var)->is_view) return SIZE_UNKNOWN;
    uint32_t position = 0;
    while (core_block(graph->function, join)->params.items[position] != var)
        position++;
    Size size = SIZE_SMALLER;
    VEC_EACH (from, graph->cfg.predecessors[join]) {
        if (cfg_dominates(&graph->cfg, join, *from)) continue;
        Size given =
            size_of(descent, ranges, core_block(graph->function, *from)->end.args.items[position].var);
        if (given < size) size = given;
    }
    return size;
}

static Size size_of(const Descent *descent, const Interval *ranges, VarId var) {
    var = definitions_original(&descent->graph->definitions, var);
    if (var == descent->current->function->params.items[descent->current->index]) return SIZE_SAME;
    const Instr *instr = descent->graph->definitions.instr[var];
    if (!instr) return size_of_joined(descent, ranges, var);
    if (instr->op == OP_PRIMITIVE) return size_of_number(descent, ranges, instr);
    if (instr->op != OP_FIELD && instr->op != OP_INDEX && instr->op != OP_CUT) return SIZE_UNKNOWN;
    if (core_var(descent->graph->function, instr->args.items[0].var)->is_slot) return SIZE_UNKNOWN;
    // A number within a value may be far greater than the value's size.
    bool is_number = type_builtin(core_var_type(descent->graph->function, var)) == BUILTIN_INTEGER;
    if (is_number || (descent->is_length && instr->op != OP_CUT)) return SIZE_UNKNOWN;
    Size whole = size_of(descent, ranges, instr->args.items[0].var);
    return instr->op == OP_CUT
                   && ranges[definitions_original(&descent->graph->definitions, instr->args.items[1].var)]
                              .least
                          < 1
               ? whole
               : smaller(whole);
}

static const Violation *chain_to(Calls *calls, const State *state, const Instr *instr, const char *what) {
    const Violation *violation = ARENA_NEW(calls->arena, Violation, state->function, instr, what);
    for (; state->caller; state = state->caller)
        violation =
            ARENA_NEW(calls->arena, Violation, state->caller->function, state->call, nullptr, violation);
    return violation;
}

static bool needs_measure(const Descent *descent, const Function *target) {
    Calls *calls = descent->calls;
    if (descent->scope == SCOPE_STACK) return growing_recursion(calls, target);
    if (graph_same_group(&calls->graph, descent->current->function, target)) return true;
    return target->definition == descent->definition && graph_is_recursive(&calls->graph, target);
}

static State *state_of(Descent *descent, const Function *function, uint32_t index, const Instr *call) {
    State *state = map_get(&descent->states, map_key_pair(function->id, index));
    if (state) return state;
    state = ARENA_NEW(descent->calls->arena, State, function, index, descent->current, call);
    map_put(descent->calls->arena, &descent->states, map_key_pair(function->id, index), state);
    VEC_PUSH(descent->calls->arena, &descent->queue, state);
    return state;
}

// The measure stays in its position if it can. Otherwise a declared parameter serves before a capture.
static uint32_t choose_argument(const Descent *descent, const Instr *call, const Interval *ranges,
                                Size *size) {
    uint32_t chosen = 0, own = descent->current->index;
    bool is_self_call = call->callee == descent->current->function;
    if (is_self_call && (*size = size_of(descent, ranges, call->args.items[own].var)) != SIZE_UNKNOWN)
        return own;
    for (uint32_t i = call->args.len; i-- > 0;) {
        if (core_var(descent->graph->function, call->args.items[i].var)->is_slot) continue;
        Size candidate = size_of(descent, ranges, call->args.items[i].var);
        if (candidate <= *size) continue;
        *size = candidate;
        chosen = i;
    }
    return chosen;
}

static bool follow_call(void *user, const Block *, const Instr *instr, const Interval *ranges) {
    Descent *descent = user;
    Calls *calls = descent->calls;
    const Function *target = instr_target(calls, instr);
    if (!target || !needs_measure(descent, target)) return true;
    Size size = SIZE_UNKNOWN;
    uint32_t index = instr->op == OP_CALL ? choose_argument(descent, instr, ranges, &size) : 0;
    if (size == SIZE_UNKNOWN) {
        descent->violation = chain_to(calls, descent->current, instr,
                                      "recurses with no argument that is known to fall toward a base case");
        return false;
    }
    State *callee = state_of(descent, target, index, instr);
    if (size == SIZE_SAME && (descent->scope == SCOPE_RECURSION || group_grows(calls, target)))
        VEC_PUSH(calls->arena, &descent->current->level_calls, (Level){callee, instr});
    return true;
}

static const Violation *find_level_cycle(Calls *calls, State *state) {
    if (state->is_closed) return nullptr;
    state->is_open = true;
    VEC_EACH (level, state->level_calls) {
        const Violation *violation = level->callee->is_open ? chain_to(calls, state, level->instr,
                                                                       "recurses with the measure no smaller")
                                                            : find_level_cycle(calls, level->callee);
        if (violation) return violation;
    }
    state->is_open = false;
    state->is_closed = true;
    return nullptr;
}

const Violation *find_rise(Calls *calls, const Function *function, Measure measure, Scope scope,
                           Map *followed) {
    Descent descent = {calls, scope, measure.is_length, function->definition};
    state_of(&descent, function, measure.param, nullptr);
    for (uint32_t next = 0; next < descent.queue.len; next++) {
        descent.current = descent.queue.items[next];
        descent.graph = range_graph_create(calls->arena, descent.current->function);
        if (!ranges_walk(descent.graph, nullptr, follow_call, &descent)) return descent.violation;
    }
    VEC_EACH (state, descent.queue) {
        const Violation *violation = find_level_cycle(calls, *state);
        if (violation) return violation;
    }
    VEC_EACH (state, descent.queue)
        map_put(calls->arena, followed, calls->graph.group[(*state)->function->id], *state);
    return nullptr;
}
