#include "analysis/escape.h"

#include "analysis/definitions.h"
#include "analysis/place.h"
#include "core/build.h"
#include "core/lower.h"

// A use of a variable: as operand `index` of an instruction, or else of a terminator.
typedef struct {
    const Instr *instr;
    const Terminator *end;
    uint32_t index;
} Use;

typedef Vec(Use) UseList;

typedef struct {
    UseList *uses; // By variable.
    const Instr **definitions;
} Variables;

// What a function does with the values of type `part` in one of its parameters.
typedef struct ParameterUse {
    Receiver param;
    const Type *part;
    EscapeSet ways;
    bool is_queued;
    Vec(struct ParameterUse *) dependants;
    struct ParameterUse *next; // For the same parameter.
} ParameterUse;

struct Escapes {
    Arena *arena;
    const CoreProgram *program;
    Traits *traits;
    CallSites *sites;
    // Unless it is null, callees are lowered and followed at their own parameters' types.
    CoreProgram *generic;
    Map variables; // By function.
    Map summaries; // By function and index.
    Map written;   // Likewise.
    Vec(ParameterUse *) queue;
};

// The following of one value through one function.
typedef struct {
    Escapes *escapes;
    const Function *function;
    const Type *part;
    ParameterUse *summary; // Null where the value was made in this function.
    Map held;
    Escape escape;
} Trail;

Escapes *escapes_create(Arena *arena, const CoreProgram *program, Traits *traits, CallSites *sites) {
    return ARENA_NEW(arena, Escapes, arena, program, traits, sites);
}

static const Variables *variables_of(Escapes *escapes, const Function *function) {
    Variables *known = map_get(&escapes->variables, function->id);
    if (known) return known;
    UseList *uses = ARENA_ARRAY(escapes->arena, UseList, function->vars.len);
    VEC_EACH (block, function->blocks) {
        VEC_EACH (instr, (*block)->instrs)
            for (uint32_t i = 0; i < instr->args.len; i++)
                VEC_PUSH(escapes->arena, &uses[instr->args.items[i].var], (Use){instr, nullptr, i});
        const Terminator *end = &(*block)->end;
        for (uint32_t i = 0; i < end->args.len; i++)
            VEC_PUSH(escapes->arena, &uses[end->args.items[i].var], (Use){nullptr, end, i});
    }
    known = ARENA_NEW(escapes->arena, Variables, uses, definitions_find(escapes->arena, function));
    map_put(escapes->arena, &escapes->variables, function->id, known);
    return known;
}

static void enqueue(Escapes *escapes, ParameterUse *summary) {
    if (!summary->is_queued) VEC_PUSH(escapes->arena, &escapes->queue, summary);
    summary->is_queued = true;
}

static void settle(Escapes *escapes);

// A summary starts as keeping nothing. One that rests on it is worked out again whenever it grows.
static const ParameterUse *summary_of(Escapes *escapes, Receiver param, const Type *part,
                                      ParameterUse *dependant) {
    const Definition *owner = param.function->definition;
    if (!escapes->generic && owner && owner->is_sealed) program_note_read(escapes->program->source, owner);
    uint64_t key = map_key_pair(param.function->id, param.index);
    ParameterUse *first = map_get(&escapes->summaries, key), *summary = first;
    while (summary && summary->part != part)
        summary = summary->next;
    if (!summary) {
        summary = ARENA_NEW(escapes->arena, ParameterUse, param, part, .next = first);
        map_put(escapes->arena, &escapes->summaries, key, summary);
        enqueue(escapes, summary);
    }
    if (dependant)
        VEC_PUSH(escapes->arena, &summary->dependants, dependant);
    else
        settle(escapes);
    return summary;
}

static const ParameterUse *generic_summary(Escapes *escapes, Function *function, uint32_t index,
                                           ParameterUse *dependant) {
    lower_body(escapes->generic, function);
    return summary_of(escapes, (Receiver){function, index},
                      core_var_type(function, function->params.items[index]), dependant);
}

static bool may_hold(const Trail *trail, VarId var) {
    return type_may_hold(trail->escapes->traits, core_var_type(trail->function, var), trail->part);
}

static void hold(Trail *trail, VarId var) {
    if (map_get(&trail->held, var) || !may_hold(trail, var)) return;
    map_put(trail->escapes->arena, &trail->held, var, trail);
    VEC_PUSH(trail->escapes->arena, &trail->escape.holders, var);
}

static void leak(Trail *trail, EscapeKind kind, Span span) {
    if (!trail->escape.ways || trail->escape.ways == ESCAPE_TO_C) {
        trail->escape.kind = kind;
        trail->escape.span = span;
    }
    trail->escape.ways |= kind;
}

// A callee may keep the value in a variable of its own, so long as that does not escape in turn.
static void store(Trail *trail, VarId var, Span span) {
    if (!may_hold(trail, var)) return;
    if (trail->summary)
        hold(trail, var);
    else
        leak(trail, ESCAPE_STORED, span);
}

static bool is_outer_slot(const Trail *trail, VarId slot) {
    const Instr *definition = variables_of(trail->escapes, trail->function)->definitions[slot];
    return !definition || definition->op == OP_STATIC;
}

static void store_in_place(Trail *trail, const Operand *place, Span span) {
    if (!may_hold(trail, place->var) || map_get(&trail->held, place->var)) return;
    if (is_outer_slot(trail, place->var))
        leak(trail, ESCAPE_STORED, span);
    else
        store(trail, place->var, span);
}

static void pass(Trail *trail, const Instr *instr, Receiver param) {
    Escapes *escapes = trail->escapes;
    if (escapes->program->stage == STAGE_GENERIC && !escapes->generic) return;
    const ParameterUse *summary =
        escapes->generic ? generic_summary(escapes, (Function *)param.function, param.index, trail->summary)
                         : summary_of(escapes, param, trail->part, trail->summary);
    if (summary->ways & (ESCAPE_STORED | ESCAPE_PASSED)) leak(trail, ESCAPE_PASSED, instr->span);
    if (summary->ways & ESCAPE_TO_C) leak(trail, ESCAPE_TO_C, instr->span);
    if (summary->ways & ESCAPE_RETURNED) hold(trail, instr->result);
}

static void follow_application(Trail *trail, const Instr *instr, uint32_t index) {
    if (index == 0 || core_var_type(trail->function, instr->result)->kind == TYPE_FUNCTION)
        hold(trail, instr->result);
    ReceiverList receivers = call_receivers(trail->escapes->sites, trail->function, instr, index);
    VEC_EACH (param, receivers)
        pass(trail, instr, *param);
}

static void follow_primitive(Trail *trail, const Instr *instr, uint32_t index) {
    bool has_place = core_var(trail->function, instr->args.items[0].var)->is_slot;
    if (instr->primitive == PRIM_CELL_EXCHANGE || instr->primitive == PRIM_RAW_WRITE) {
        if (index > 0) leak(trail, ESCAPE_STORED, instr->span);
    } else if (has_place && index > 0) {
        store_in_place(trail, &instr->args.items[0], instr->span);
    }
    hold(trail, instr->result);
}

static void follow_instr(Trail *trail, const Instr *instr, uint32_t index) {
    switch (instr->op) {
    case OP_CONSTRUCT:
    case OP_ELEMENTS:
    case OP_SLOT:
        store(trail, instr->result, instr->span);
        break;
    case OP_WRITE:
        if (index > 0) store_in_place(trail, &instr->args.items[0], instr->span);
        break;
    case OP_PRIMITIVE:
        follow_primitive(trail, instr, index);
        break;
    case OP_CLOSURE:
        hold(trail, instr->result);
        [[fallthrough]];
    case OP_CALL:
        pass(trail, instr, (Receiver){instr->callee, index});
        break;
    case OP_APPLY:
        follow_application(trail, instr, index);
        break;
    default:
        hold(trail, instr->result);
    }
}

static void follow_end(Trail *trail, const Terminator *end, uint32_t index) {
    if (end->kind == END_RETURN) leak(trail, ESCAPE_RETURNED, end->span);
    if (end->kind != END_JUMP) return;
    VarId param = core_block(trail->function, end->target)->params.items[index];
    if (core_var(trail->function, param)->is_view)
        hold(trail, param);
    else
        store(trail, param, end->span);
}

static void follow(Trail *trail, VarId source) {
    const UseList *uses = variables_of(trail->escapes, trail->function)->uses;
    hold(trail, source);
    for (uint32_t next = 0; next < trail->escape.holders.len; next++) {
        VEC_EACH (use, uses[trail->escape.holders.items[next]]) {
            if (use->instr)
                follow_instr(trail, use->instr, use->index);
            else
                follow_end(trail, use->end, use->index);
        }
    }
}

ForeignContract import_contract(const Function *import, uint32_t index) {
    const ForeignSignature *signature = &import->definition->foreign;
    return index < signature->params.len ? signature->params.items[index] : FOREIGN_UNSTATED;
}

bool import_may_keep(const Function *import, uint32_t index) {
    ForeignContract contract = import_contract(import, index);
    return contract == FOREIGN_UNSTATED || contract == FOREIGN_RETAIN;
}

// C gets a copy of a string, and a borrow only for the call. A replaceable function is Cinch out of sight.
static EscapeSet escapes_by_import(Receiver param) {
    if (param.function->kind != FUNCTION_FOREIGN) return 0;
    if (param.function->definition->is_entry) return ESCAPE_STORED;
    const Var *var = core_param(param.function, param.index);
    ForeignContract contract = import_contract(param.function, param.index);
    if (contract == FOREIGN_CONSUME || contract == FOREIGN_RETAIN) return ESCAPE_STORED;
    bool is_address = type_is_storage(var->type) && type_builtin(var->type) != BUILTIN_STRING;
    bool is_borrow =
        var->mode == MODE_INOUT || var->mode == MODE_REF || param.function->definition->foreign.is_from_world;
    return import_may_keep(param.function, param.index) && is_address && !is_borrow ? ESCAPE_TO_C : 0;
}

static void settle(Escapes *escapes) {
    while (escapes->queue.len > 0) {
        ParameterUse *summary = VEC_POP(&escapes->queue);
        summary->is_queued = false;
        const Function *function = summary->param.function;
        Trail trail = {escapes, function, summary->part, summary,
                       .escape.ways = escapes_by_import(summary->param)};
        follow(&trail, function->params.items[summary->param.index]);
        if (trail.escape.ways == summary->ways) continue;
        summary->ways = trail.escape.ways;
        VEC_EACH (dependant, summary->dependants)
            enqueue(escapes, *dependant);
    }
}

Escape escape_of(Escapes *escapes, const Function *function, VarId var) {
    Trail trail = {escapes, function, core_var_type(function, var)};
    follow(&trail, var);
    return trail.escape;
}

bool call_keeps(Escapes *escapes, const Function *caller, const Instr *call, uint32_t index) {
    if (escapes->program->stage == STAGE_GENERIC) return false;
    const Type *type = core_var_type(caller, call->args.items[index].var);
    return summary_of(escapes, (Receiver){call->callee, index}, type, nullptr)->ways;
}

bool loan_is_kept(Escapes *escapes, const Function *caller, const Instr *instr, uint32_t index) {
    Trail trail = {escapes, caller, core_operand_type(escapes->program, caller, &instr->args.items[index])};
    follow_instr(&trail, instr, index);
    return trail.escape.ways || trail.escape.holders.len > 0;
}

bool instr_may_see(Escapes *escapes, const Function *function, const Instr *instr, VarId part) {
    return !is_drop_call(instr)
           || type_drop_may_see(escapes->traits, core_var_type(function, instr->args.items[0].var),
                                core_var_type(function, part));
}

Escapes *escapes_create_generic(Arena *arena, CoreProgram *program) {
    return ARENA_NEW(arena, Escapes, arena, program, traits_create(arena, program->source),
                     call_sites_create(arena, program), program);
}

bool parameter_is_kept(Escapes *escapes, Function *function, uint32_t index) {
    return generic_summary(escapes, function, index, nullptr)->ways;
}

static bool writes(Escapes *escapes, Map *seen, const Function *function, uint32_t index) {
    if (index >= function->capture_count) return true;
    if (map_get(seen, map_key_pair(function->id, index))) return false;
    map_put(escapes->arena, seen, map_key_pair(function->id, index), function);
    VEC_EACH (use, variables_of(escapes, function)->uses[function->params.items[index]]) {
        Op op = use->instr->op;
        if (op == OP_READ || op == OP_CUT || op == OP_END_LOAN) continue;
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
