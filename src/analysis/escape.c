#include "analysis/escape.h"

#include "core/build.h"
#include "core/lower.h"

// A use of a variable: as operand `index` of an instruction, or else of a terminator.
typedef struct {
    const Instr *instr;
    const Terminator *end;
    uint32_t index;
} Use;

typedef Vec(Use) UseList;

// What a function does with the values of type `part` in its parameter `index`.
typedef struct Summary {
    const Function *function;
    uint32_t index;
    const Type *part;
    bool returns, stores;
    bool is_queued;
    Vec(struct Summary *) dependants;
    struct Summary *next; // For the same parameter.
} Summary;

struct Escapes {
    Arena *arena;
    const CoreProgram *program;
    Traits *traits;
    CoreProgram
        *generic;  // Unless it is null, callees are lowered and followed at their own parameters' types.
    Map uses;      // From a function to a UseList for each variable.
    Map summaries; // By function and index.
    Map written;   // Likewise.
    Map reachers;  // From a static to a bool for each function.
    Map applied;   // From a type to the Parameters of that type that closures await.
    FunctionList *callers[2][2]; // By whether calls go through Drop, and through C.
    Vec(Summary *) queue;
};

// The following of one value through one function.
typedef struct {
    Escapes *escapes;
    const Function *function;
    const Type *part;
    Summary *summary; // Null where the value was made in this function.
    Map held;
    Escape escape;
    bool returns, stores;
} Flow;

static void note_awaited(Escapes *escapes, const Instr *closure) {
    const Function *callee = closure->callee;
    for (uint32_t i = closure->args.len; i < callee->params.len; i++) {
        const Type *type = core_var_type(callee, callee->params.items[i]);
        AwaitedList *list = map_get(&escapes->applied, type->id);
        if (!list) list = ARENA_NEW(escapes->arena, AwaitedList);
        map_put(escapes->arena, &escapes->applied, type->id, list);
        VEC_PUSH(escapes->arena, list, (Awaited){callee, i});
    }
}

Escapes *escapes_create(Arena *arena, const CoreProgram *program, Traits *traits) {
    Escapes *escapes = ARENA_NEW(arena, Escapes, arena, program, traits);
    if (program->stage == STAGE_GENERIC) return escapes;
    VEC_EACH (function, program->functions)
        VEC_EACH (block, (*function)->blocks)
            VEC_EACH (instr, (*block)->instrs)
                if (instr->op == OP_CLOSURE) note_awaited(escapes, instr);
    return escapes;
}

AwaitedList awaited_parameters(const Escapes *escapes, const Type *type) {
    const AwaitedList *list = map_get(&escapes->applied, type->id);
    return list ? *list : (AwaitedList){};
}

static const UseList *uses_in(Escapes *escapes, const Function *function) {
    UseList *uses = map_get(&escapes->uses, function->id);
    if (uses) return uses;
    uses = ARENA_ARRAY(escapes->arena, UseList, function->vars.len);
    VEC_EACH (block, function->blocks) {
        VEC_EACH (instr, (*block)->instrs)
            for (uint32_t i = 0; i < instr->args.len; i++)
                VEC_PUSH(escapes->arena, &uses[instr->args.items[i].var], (Use){instr, nullptr, i});
        const Terminator *end = &(*block)->end;
        for (uint32_t i = 0; i < end->args.len; i++)
            VEC_PUSH(escapes->arena, &uses[end->args.items[i].var], (Use){nullptr, end, i});
    }
    map_put(escapes->arena, &escapes->uses, function->id, uses);
    return uses;
}

static void enqueue(Escapes *escapes, Summary *summary) {
    if (!summary->is_queued) VEC_PUSH(escapes->arena, &escapes->queue, summary);
    summary->is_queued = true;
}

static void settle(Escapes *escapes);

// A summary starts as keeping nothing. One that rests on it is worked out again whenever it grows.
static const Summary *summary_of(Escapes *escapes, Awaited param, const Type *part, Summary *dependant) {
    const Definition *owner = param.function->definition;
    if (!escapes->generic && owner && owner->is_sealed) program_note_read(escapes->program->source, owner);
    uint64_t key = map_key_pair(param.function->id, param.index);
    Summary *first = map_get(&escapes->summaries, key), *summary = first;
    while (summary && summary->part != part)
        summary = summary->next;
    if (!summary) {
        summary = ARENA_NEW(escapes->arena, Summary, param.function, param.index, part, .next = first);
        map_put(escapes->arena, &escapes->summaries, key, summary);
        enqueue(escapes, summary);
    }
    if (dependant)
        VEC_PUSH(escapes->arena, &summary->dependants, dependant);
    else
        settle(escapes);
    return summary;
}

static const Summary *generic_summary(Escapes *escapes, Function *function, uint32_t index,
                                      Summary *dependant) {
    lower_body(escapes->generic, function);
    return summary_of(escapes, (Awaited){function, index},
                      core_var_type(function, function->params.items[index]), dependant);
}

static bool may_hold(const Flow *flow, VarId var) {
    return type_may_hold(flow->escapes->traits, core_var_type(flow->function, var), flow->part);
}

static void hold(Flow *flow, VarId var) {
    if (map_get(&flow->held, var) || !may_hold(flow, var)) return;
    map_put(flow->escapes->arena, &flow->held, var, flow);
    VEC_PUSH(flow->escapes->arena, &flow->escape.holders, var);
}

static void leak(Flow *flow, EscapeKind kind, Span span) {
    *(kind == ESCAPE_RETURNED ? &flow->returns : &flow->stores) = true;
    if (flow->escape.kind != ESCAPE_NONE) return;
    flow->escape.kind = kind;
    flow->escape.span = span;
}

// A callee may keep the value in a variable of its own, so long as that does not escape in turn.
static void store(Flow *flow, VarId var, Span span) {
    if (!may_hold(flow, var)) return;
    if (flow->summary)
        hold(flow, var);
    else
        leak(flow, ESCAPE_STORED, span);
}

static bool is_outer_slot(const Flow *flow, VarId slot) {
    if (core_var(flow->function, slot)->mode == MODE_INOUT) return true;
    VEC_EACH (block, flow->function->blocks)
        VEC_EACH (instr, (*block)->instrs)
            if (instr->result == slot) return instr->op == OP_STATIC;
    return false;
}

static void store_in_place(Flow *flow, const Operand *place, Span span) {
    if (!may_hold(flow, place->var) || map_get(&flow->held, place->var)) return;
    if (is_outer_slot(flow, place->var))
        leak(flow, ESCAPE_STORED, span);
    else
        store(flow, place->var, span);
}

static void pass(Flow *flow, const Instr *instr, Awaited param) {
    Escapes *escapes = flow->escapes;
    if (escapes->program->stage == STAGE_GENERIC && !escapes->generic) return;
    const Summary *summary =
        escapes->generic ? generic_summary(escapes, (Function *)param.function, param.index, flow->summary)
                         : summary_of(escapes, param, flow->part, flow->summary);
    if (summary->stores) leak(flow, ESCAPE_PASSED, instr->span);
    if (summary->returns) hold(flow, instr->result);
}

static void follow_application(Flow *flow, const Instr *instr, uint32_t index) {
    if (index == 0 || core_var_type(flow->function, instr->result)->kind == TYPE_FUNCTION)
        hold(flow, instr->result);
    const Type *type = core_operand_type(flow->escapes->program, flow->function, &instr->args.items[index]);
    if (index > 0 && !flow->escapes->generic) program_note_read_all(flow->escapes->program->source);
    AwaitedList candidates = index > 0 ? awaited_parameters(flow->escapes, type) : (AwaitedList){};
    bool is_place = core_var(flow->function, instr->args.items[index].var)->is_slot;
    VEC_EACH (param, candidates)
        if (!is_place || core_param(param->function, param->index)->is_slot) pass(flow, instr, *param);
}

static void follow_primitive(Flow *flow, const Instr *instr, uint32_t index) {
    bool has_place = core_var(flow->function, instr->args.items[0].var)->is_slot;
    if (instr->primitive == PRIM_CELL_EXCHANGE || instr->primitive == PRIM_RAW_WRITE) {
        if (index > 0) leak(flow, ESCAPE_STORED, instr->span);
    } else if (has_place && index > 0) {
        store_in_place(flow, &instr->args.items[0], instr->span);
    }
    hold(flow, instr->result);
}

static void follow_instr(Flow *flow, const Instr *instr, uint32_t index) {
    switch (instr->op) {
    case OP_CONSTRUCT:
    case OP_ELEMENTS:
    case OP_SLOT:
        store(flow, instr->result, instr->span);
        break;
    case OP_WRITE:
        if (index > 0) store_in_place(flow, &instr->args.items[0], instr->span);
        break;
    case OP_PRIMITIVE:
        follow_primitive(flow, instr, index);
        break;
    case OP_CLOSURE:
        hold(flow, instr->result);
        [[fallthrough]];
    case OP_CALL:
        pass(flow, instr, (Awaited){instr->callee, index});
        break;
    case OP_APPLY:
        follow_application(flow, instr, index);
        break;
    default:
        hold(flow, instr->result);
    }
}

static void follow_end(Flow *flow, const Terminator *end, uint32_t index) {
    if (end->kind == END_RETURN) leak(flow, ESCAPE_RETURNED, end->span);
    if (end->kind != END_JUMP) return;
    VarId param = core_block(flow->function, end->target)->params.items[index];
    if (core_var(flow->function, param)->is_view)
        hold(flow, param);
    else
        store(flow, param, end->span);
}

static void follow(Flow *flow, VarId source) {
    const UseList *uses = uses_in(flow->escapes, flow->function);
    hold(flow, source);
    for (uint32_t next = 0; next < flow->escape.holders.len; next++) {
        VEC_EACH (use, uses[flow->escape.holders.items[next]]) {
            if (use->instr)
                follow_instr(flow, use->instr, use->index);
            else
                follow_end(flow, use->end, use->index);
        }
    }
}

static bool foreign_keeps(const Function *function, uint32_t index) {
    if (function->kind != FUNCTION_FOREIGN || index >= function->definition->foreign.params.len) return false;
    ForeignContract contract = function->definition->foreign.params.items[index];
    return contract == FOREIGN_CONSUME || contract == FOREIGN_RETAIN;
}

static void settle(Escapes *escapes) {
    while (escapes->queue.len > 0) {
        Summary *summary = VEC_POP(&escapes->queue);
        summary->is_queued = false;
        Flow flow = {escapes, summary->function, summary->part, summary,
                     .stores = foreign_keeps(summary->function, summary->index)};
        follow(&flow, summary->function->params.items[summary->index]);
        if (flow.returns == summary->returns && flow.stores == summary->stores) continue;
        summary->returns = flow.returns;
        summary->stores = flow.stores;
        VEC_EACH (dependant, summary->dependants)
            enqueue(escapes, *dependant);
    }
}

Escape escape_of(Escapes *escapes, const Function *function, VarId var) {
    Flow flow = {escapes, function, core_var_type(function, var)};
    follow(&flow, var);
    return flow.escape;
}

bool call_keeps(Escapes *escapes, const Function *caller, const Instr *call, uint32_t index) {
    if (escapes->program->stage == STAGE_GENERIC) return false;
    const Type *type = core_var_type(caller, call->args.items[index].var);
    const Summary *summary = summary_of(escapes, (Awaited){call->callee, index}, type, nullptr);
    return summary->returns || summary->stores;
}

bool loan_is_kept(Escapes *escapes, const Function *caller, const Instr *instr, uint32_t index) {
    Flow flow = {escapes, caller, core_operand_type(escapes->program, caller, &instr->args.items[index])};
    follow_instr(&flow, instr, index);
    return flow.stores || flow.escape.holders.len > 0;
}

Escapes *escapes_create_generic(Arena *arena, CoreProgram *program) {
    return ARENA_NEW(arena, Escapes, arena, program, traits_create(arena, program->source), program);
}

bool parameter_is_kept(Escapes *escapes, Function *function, uint32_t index) {
    const Summary *summary = generic_summary(escapes, function, index, nullptr);
    return summary->returns || summary->stores;
}

static bool writes(Escapes *escapes, Map *seen, const Function *function, uint32_t index) {
    if (index >= function->capture_count) return true;
    if (map_get(seen, map_key_pair(function->id, index))) return false;
    map_put(escapes->arena, seen, map_key_pair(function->id, index), function);
    VEC_EACH (use, uses_in(escapes, function)[function->params.items[index]]) {
        Op op = use->instr->op;
        if (op == OP_READ || op == OP_CUT) continue;
        if ((op != OP_CALL && op != OP_CLOSURE) || writes(escapes, seen, use->instr->callee, use->index))
            return true;
    }
    return false;
}

bool capture_is_written(Escapes *escapes, const Function *function, uint32_t index) {
    uint64_t key = map_key_pair(function->id, index);
    bool *known = map_get(&escapes->written, key);
    if (!known) known = ARENA_NEW(escapes->arena, bool, writes(escapes, &(Map){}, function, index));
    map_put(escapes->arena, &escapes->written, key, known);
    return *known;
}

static void mark_callers(const FunctionList *callers, const Function *function, bool *reaches) {
    if (reaches[function->id]) return;
    reaches[function->id] = true;
    VEC_EACH (caller, callers[function->id])
        mark_callers(callers, *caller, reaches);
}

// Calls that name no callee. Each kind goes through an extra node of the call graph, after the functions.
enum { THROUGH_CLOSURE, THROUGH_DROP, THROUGH_C, INDIRECT_WAYS };

static bool may_drop(Escapes *escapes, const Function *function) {
    VEC_EACH (var, function->vars)
        if (var->type && type_needs_drop(escapes->traits, var->type)) return function->blocks.len > 0;
    return false;
}

static void add_calls_by_drop(Escapes *escapes, FunctionList *callers, Function *ways, Function *function) {
    const Definition *definition = function->definition;
    const Instance *instance = definition ? definition->instance : nullptr;
    if (instance && instance->head.class == escapes->program->source->items.drop)
        VEC_PUSH(escapes->arena, &callers[function->id], &ways[THROUGH_DROP]);
    if (may_drop(escapes, function)) VEC_PUSH(escapes->arena, &callers[ways[THROUGH_DROP].id], function);
}

static void add_calls_by_c(Escapes *escapes, FunctionList *callers, Function *ways, Function *function) {
    const Definition *definition = function->definition;
    if (function->kind == FUNCTION_FOREIGN && !definition->is_entry)
        VEC_PUSH(escapes->arena, &callers[ways[THROUGH_C].id], function);
    else if (definition && definition->symbol && !definition->implicit_export)
        VEC_PUSH(escapes->arena, &callers[function->id], &ways[THROUGH_C]);
    VEC_EACH (block, function->blocks)
        VEC_EACH (instr, (*block)->instrs)
            if (instr->op == OP_FUN_PTR)
                VEC_PUSH(escapes->arena, &callers[instr->callee->id], &ways[THROUGH_C]);
}

static const FunctionList *find_callers(Escapes *escapes, bool through_drop, bool through_c) {
    if (escapes->callers[through_drop][through_c]) return escapes->callers[through_drop][through_c];
    FunctionList functions = escapes->program->functions;
    Function *ways = ARENA_ARRAY(escapes->arena, Function, INDIRECT_WAYS);
    for (uint32_t i = 0; i < INDIRECT_WAYS; i++)
        ways[i].id = functions.len + i;
    FunctionList *callers = ARENA_ARRAY(escapes->arena, FunctionList, functions.len + INDIRECT_WAYS);
    VEC_EACH (function, functions) {
        if (through_drop) add_calls_by_drop(escapes, callers, ways, *function);
        if (through_c) add_calls_by_c(escapes, callers, ways, *function);
        VEC_EACH (block, (*function)->blocks)
            VEC_EACH (instr, (*block)->instrs) {
                if (instr->op == OP_APPLY)
                    VEC_PUSH(escapes->arena, &callers[ways[THROUGH_CLOSURE].id], *function);
                if (instr->callee)
                    VEC_PUSH(escapes->arena, &callers[instr->callee->id],
                             instr->op == OP_CLOSURE ? &ways[THROUGH_CLOSURE] : *function);
            }
    }
    return escapes->callers[through_drop][through_c] = callers;
}

static bool *no_reachers(const Escapes *escapes) {
    return ARENA_ARRAY(escapes->arena, bool, escapes->program->functions.len + INDIRECT_WAYS);
}

const bool *callers_of(Escapes *escapes, FunctionList functions, bool through_c) {
    bool *reaches = no_reachers(escapes);
    VEC_EACH (function, functions)
        mark_callers(find_callers(escapes, false, through_c), *function, reaches);
    return reaches;
}

bool call_reaches(const Escapes *escapes, const Instr *instr, const bool *callers) {
    if (instr->op == OP_APPLY) return callers[escapes->program->functions.len + THROUGH_CLOSURE];
    return instr->op == OP_CALL && callers[instr->callee->id];
}

static const bool *reachers_of(Escapes *escapes, const Function *variable) {
    bool *reaches = map_get(&escapes->reachers, variable->id);
    if (reaches) return reaches;
    // Where a static holds allocations, even a `release` or a call back from C could free what is lent.
    bool has_storage = type_is_movable(escapes->traits, variable->result);
    reaches = no_reachers(escapes);
    mark_callers(find_callers(escapes, has_storage, has_storage), variable, reaches);
    map_put(escapes->arena, &escapes->reachers, variable->id, reaches);
    return reaches;
}

bool function_reaches(Escapes *escapes, const Function *function, const Function *variable) {
    return reachers_of(escapes,
                       variable)[function ? function->id : escapes->program->functions.len + THROUGH_CLOSURE];
}

bool drops_reach(Escapes *escapes, const Function *function, const Function *variable) {
    return escapes->program->stage != STAGE_GENERIC
           && reachers_of(escapes, variable)[escapes->program->functions.len + THROUGH_DROP]
           && may_drop(escapes, function);
}
