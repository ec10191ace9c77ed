#include "analysis/calls.h"

#include "core/build.h"

typedef Vec(Receiver) Closures; // Each a function, and the next parameter that it awaits.

// One function that an application may give `count` of its operands to, from `operand` on.
typedef struct {
    Receiver first;
    uint32_t operand, count;
} Applied;

// All that may happen when a value of one type is given one number of arguments.
typedef struct {
    Vec(Applied) steps;
    bool may_be_partial;
    uint32_t node;
} Application;

struct CallSites {
    Arena *arena;
    const CoreProgram *program;
    bool knows_closures;
    Map closures;     // By type.
    Map applications; // By type and count.
    Vec(Application *) applied;
    RunGraph *graph;
};

CallSites *call_sites_create(Arena *arena, const CoreProgram *program) {
    return ARENA_NEW(arena, CallSites, arena, program, program->stage == STAGE_GENERIC);
}

// Applications

// An application may give it more arguments, and so make a closure of each type that is left.
static void note_closure(CallSites *sites, Map *seen, const Function *maker, const Instr *closure) {
    const Type *type = core_var_type(maker, closure->result);
    const Function *callee = closure->callee;
    for (uint32_t i = closure->args.len; i < callee->params.len; i++, type = function_result(type)) {
        if (map_get(seen, map_key_pair(callee->id, i))) return;
        map_put(sites->arena, seen, map_key_pair(callee->id, i), callee);
        Closures *closures = map_get(&sites->closures, type->id);
        if (!closures)
            map_put(sites->arena, &sites->closures, type->id, closures = ARENA_NEW(sites->arena, Closures));
        VEC_PUSH(sites->arena, closures, (Receiver){callee, i});
    }
}

static Closures closures_of(CallSites *sites, const Type *type) {
    Map seen = {};
    if (!sites->knows_closures) program_note_read_all(sites->program->source);
    for (uint32_t i = 0; !sites->knows_closures && i < sites->program->functions.len; i++) {
        const Function *function = sites->program->functions.items[i];
        VEC_EACH (block, function->blocks)
            VEC_EACH (instr, (*block)->instrs)
                if (instr->op == OP_CLOSURE) note_closure(sites, &seen, function, instr);
    }
    sites->knows_closures = true;
    const Closures *closures = map_get(&sites->closures, type->id);
    return closures ? *closures : (Closures){};
}

static const Application *application_of(CallSites *sites, const Function *caller, const Instr *apply) {
    const Type *type = core_var_type(caller, apply->args.items[0].var);
    uint32_t end = apply->args.len;
    Application *application = map_get(&sites->applications, map_key_pair(type->id, end));
    if (application) return application;
    application =
        ARENA_NEW(sites->arena, Application, .node = sites->program->functions.len + 1 + sites->applied.len);
    map_put(sites->arena, &sites->applications, map_key_pair(type->id, end), application);
    VEC_PUSH(sites->arena, &sites->applied, application);

    // What a function returns takes the operands that it has left.
    bool *starts = ARENA_ARRAY(sites->arena, bool, end);
    starts[1] = true;
    for (uint32_t operand = 1; operand < end; operand++, type = function_result(type)) {
        Closures closures = starts[operand] ? closures_of(sites, type) : (Closures){};
        VEC_EACH (closure, closures) {
            uint32_t wanted = closure->function->params.len - closure->index, left = end - operand;
            VEC_PUSH(sites->arena, &application->steps,
                     (Applied){*closure, operand, wanted < left ? wanted : left});
            application->may_be_partial |= wanted > left;
            if (wanted < left) starts[operand + wanted] = true;
        }
    }
    return application;
}

ReceiverList call_receivers(CallSites *sites, const Function *caller, const Instr *instr, uint32_t index) {
    ReceiverList receivers = {};
    if (instr->op != OP_APPLY) {
        VEC_PUSH(sites->arena, &receivers, (Receiver){instr->callee, index});
        return receivers;
    }
    if (index == 0) return receivers;
    const Application *application = application_of(sites, caller, instr);
    VEC_EACH (step, application->steps)
        if (index >= step->operand && index < step->operand + step->count)
            VEC_PUSH(sites->arena, &receivers,
                     (Receiver){step->first.function, step->first.index + index - step->operand});
    return receivers;
}

bool call_may_capture(CallSites *sites, const Function *caller, const Instr *instr) {
    if (instr->op != OP_APPLY) return instr->op == OP_CLOSURE;
    return core_var_type(caller, instr->result)->kind == TYPE_FUNCTION
           && application_of(sites, caller, instr)->may_be_partial;
}

// C

bool import_may_call_back(const Function *import) {
    return import->kind == FUNCTION_FOREIGN && !core_is_address(import)
           && !import->definition->module->standard && !import->attributes.no_callback.present;
}

FunctionList call_entries(CallSites *sites, bool or_public) {
    FunctionList functions = sites->program->functions, entries = {};
    bool *is_entry = ARENA_ARRAY(sites->arena, bool, functions.len);
    VEC_EACH (function, functions) {
        const Definition *definition = (*function)->definition;
        if ((*function)->export_symbol && (or_public || !definition || !definition->implicit_export))
            is_entry[(*function)->id] = true;
        VEC_EACH (block, (*function)->blocks)
            VEC_EACH (instr, (*block)->instrs)
                if (instr->op == OP_FUN_PTR) is_entry[instr->callee->id] = true;
    }
    VEC_EACH (function, functions)
        if (is_entry[(*function)->id] && (*function)->kind == FUNCTION_BODY)
            VEC_PUSH(sites->arena, &entries, *function);
    return entries;
}

// The graph

uint32_t call_target(CallSites *sites, const Function *caller, const Instr *instr) {
    if (instr->op == OP_APPLY) return application_of(sites, caller, instr)->node;
    bool runs = instr->op == OP_CALL || (instr->op == OP_GLOBAL && !instr->callee->value);
    return runs ? instr->callee->id : NO_NODE;
}

static void add_edge(const CallSites *sites, Caller from, uint32_t to) {
    if (to == NO_NODE) return;
    VEC_PUSH(sites->arena, &sites->graph->callees[from.node], to);
    VEC_PUSH(sites->arena, &sites->graph->callers[to], from);
}

static void add_function_edges(CallSites *sites, const Function *function) {
    if (import_may_call_back(function)) add_edge(sites, (Caller){function->id}, sites->graph->c_node);
    VEC_EACH (block, function->blocks)
        VEC_EACH (instr, (*block)->instrs)
            add_edge(sites, (Caller){function->id, instr}, call_target(sites, function, instr));
}

const RunGraph *call_run_graph(CallSites *sites) {
    if (sites->graph) return sites->graph;
    FunctionList functions = sites->program->functions;
    VEC_EACH (function, functions)
        VEC_EACH (block, (*function)->blocks)
            VEC_EACH (instr, (*block)->instrs)
                if (instr->op == OP_APPLY) application_of(sites, *function, instr);
    uint32_t count = functions.len + 1 + sites->applied.len;
    sites->graph =
        ARENA_NEW(sites->arena, RunGraph, count, functions.len, ARENA_ARRAY(sites->arena, NodeList, count),
                  ARENA_ARRAY(sites->arena, CallerList, count));
    VEC_EACH (function, functions)
        add_function_edges(sites, *function);
    VEC_EACH (application, sites->applied)
        VEC_EACH (step, (*application)->steps)
            if (step->first.index + step->count == step->first.function->params.len)
                add_edge(sites, (Caller){(*application)->node}, step->first.function->id);
    FunctionList entries = call_entries(sites, false);
    VEC_EACH (entry, entries)
        add_edge(sites, (Caller){sites->graph->c_node}, (*entry)->id);
    return sites->graph;
}
