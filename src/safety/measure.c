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
    const Shape *shape;
    const Offence *offence;
} Descent;

static Size size_of(const Descent *descent, const Range *ranges, VarId var);

static Size smaller(Size size) {
    return size == SIZE_UNKNOWN ? SIZE_UNKNOWN : SIZE_SMALLER;
}

// A number falls only if a test on the way here keeps it from going on below zero.
static Size size_of_number(const Descent *descent, const Range *ranges, const Instr *instr) {
    if (instr->args.len != 2
        || type_builtin(core_var_type(descent->shape->function, instr->result)) != BUILTIN_INTEGER)
        return SIZE_UNKNOWN;
    VarId left = original_of(descent->shape, instr->args.items[0].var),
          right = original_of(descent->shape, instr->args.items[1].var);
    Range a = ranges[left], b = ranges[right];
    bool has_floor = a.low >= 0 && a.low > type_range(core_var_type(descent->shape->function, left)).low;
    if (instr->primitive == PRIM_REMAINDER)
        return b.low >= 1 ? smaller(size_of(descent, ranges, right)) : SIZE_UNKNOWN;
    bool falls = (instr->primitive == PRIM_SUBTRACT && b.low >= 1 && has_floor)
                 || (instr->primitive == PRIM_ADD && b.high <= -1 && has_floor)
                 || (instr->primitive == PRIM_DIVIDE && b.low >= 2 && a.low >= 1)
                 || (instr->primitive == PRIM_SHIFT_RIGHT && b.low >= 1 && a.low >= 1);
    return falls ? smaller(size_of(descent, ranges, left)) : SIZE_UNKNOWN;
}

// A loop over a list, or an or-pattern, names parts of what it is first given.
static Size size_of_joined(const Descent *descent, const Range *ranges, VarId var) {
    const Shape *shape = descent->shape;
    BlockId join = shape->joins[var];
    if (!join || !core_var(shape->function, var)->is_view) return SIZE_UNKNOWN;
    uint32_t position = 0;
    while (core_block(shape->function, join)->params.items[position] != var)
        position++;
    Size size = SIZE_SMALLER;
    VEC_EACH (from, shape->cfg.predecessors[join]) {
        if (cfg_dominates(&shape->cfg, join, *from)) continue;
        Size given =
            size_of(descent, ranges, core_block(shape->function, *from)->end.args.items[position].var);
        if (given < size) size = given;
    }
    return size;
}

static Size size_of(const Descent *descent, const Range *ranges, VarId var) {
    var = original_of(descent->shape, var);
    if (var == descent->current->function->params.items[descent->current->index]) return SIZE_SAME;
    const Instr *instr = descent->shape->definitions[var];
    if (!instr) return size_of_joined(descent, ranges, var);
    if (instr->op == OP_PRIMITIVE) return size_of_number(descent, ranges, instr);
    if (instr->op != OP_FIELD && instr->op != OP_INDEX && instr->op != OP_CUT) return SIZE_UNKNOWN;
    if (core_var(descent->shape->function, instr->args.items[0].var)->is_slot) return SIZE_UNKNOWN;
    // A number within a value may be far greater than the value's size.
    bool is_number = type_builtin(core_var_type(descent->shape->function, var)) == BUILTIN_INTEGER;
    if (is_number || (descent->is_length && instr->op != OP_CUT)) return SIZE_UNKNOWN;
    Size whole = size_of(descent, ranges, instr->args.items[0].var);
    return instr->op == OP_CUT && ranges[original_of(descent->shape, instr->args.items[1].var)].low < 1
               ? whole
               : smaller(whole);
}

static const Offence *chain_to(Calls *calls, const State *state, const Instr *instr, const char *what) {
    const Offence *offence = ARENA_NEW(calls->arena, Offence, state->function, instr, what);
    for (; state->caller; state = state->caller)
        offence = ARENA_NEW(calls->arena, Offence, state->caller->function, state->call, nullptr, offence);
    return offence;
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
static uint32_t choose_argument(const Descent *descent, const Instr *call, const Range *ranges, Size *size) {
    uint32_t chosen = 0, own = descent->current->index;
    bool is_self_call = call->callee == descent->current->function;
    if (is_self_call && (*size = size_of(descent, ranges, call->args.items[own].var)) != SIZE_UNKNOWN)
        return own;
    for (uint32_t i = call->args.len; i-- > 0;) {
        if (core_var(descent->shape->function, call->args.items[i].var)->is_slot) continue;
        Size candidate = size_of(descent, ranges, call->args.items[i].var);
        if (candidate <= *size) continue;
        *size = candidate;
        chosen = i;
    }
    return chosen;
}

static bool follow_call(void *user, const Block *, const Instr *instr, const Range *ranges) {
    Descent *descent = user;
    Calls *calls = descent->calls;
    const Function *target = instr_target(calls, instr);
    if (!target || !needs_measure(descent, target)) return true;
    Size size = SIZE_UNKNOWN;
    uint32_t index = instr->op == OP_CALL ? choose_argument(descent, instr, ranges, &size) : 0;
    if (size == SIZE_UNKNOWN) {
        descent->offence = chain_to(calls, descent->current, instr,
                                    "recurses with no argument that is known to fall toward a base case");
        return false;
    }
    State *callee = state_of(descent, target, index, instr);
    if (size == SIZE_SAME && (descent->scope == SCOPE_RECURSION || group_grows(calls, target)))
        VEC_PUSH(calls->arena, &descent->current->level_calls, (Level){callee, instr});
    return true;
}

static const Offence *find_level_cycle(Calls *calls, State *state) {
    if (state->is_closed) return nullptr;
    state->is_open = true;
    VEC_EACH (level, state->level_calls) {
        const Offence *offence = level->callee->is_open ? chain_to(calls, state, level->instr,
                                                                   "recurses with the measure no smaller")
                                                        : find_level_cycle(calls, level->callee);
        if (offence) return offence;
    }
    state->is_open = false;
    state->is_closed = true;
    return nullptr;
}

const Offence *find_rise(Calls *calls, const Function *function, Measure measure, Scope scope,
                         Map *followed) {
    Descent descent = {calls, scope, measure.is_length, function->definition};
    state_of(&descent, function, measure.param, nullptr);
    for (uint32_t next = 0; next < descent.queue.len; next++) {
        descent.current = descent.queue.items[next];
        descent.shape = shape_of_function(calls->arena, descent.current->function);
        if (!ranges_walk(descent.shape, nullptr, follow_call, &descent)) return descent.offence;
    }
    VEC_EACH (state, descent.queue) {
        const Offence *offence = find_level_cycle(calls, *state);
        if (offence) return offence;
    }
    VEC_EACH (state, descent.queue)
        map_put(calls->arena, followed, calls->graph.group[(*state)->function->id], *state);
    return nullptr;
}
