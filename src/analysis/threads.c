#include "analysis/threads.h"

#include "core/build.h"

// The bound on the types that are looked into, for those that hold ever larger ones.
enum { TYPE_LIMIT = 100000 };

bool function_is_thread_boundary(const Function *function) {
    VEC_EACH (block, function->blocks)
        VEC_EACH (instr, (*block)->instrs)
            if (call_launch(instr) == LAUNCH_THREAD) return true;
    return function->attributes.launch >= LAUNCH_ONCE;
}

bool program_launches(const CoreProgram *program) {
    VEC_EACH (function, program->functions)
        if (function_is_launched(*function)) return true;
    return false;
}

bool program_may_have_threads(const CoreProgram *program) {
    return !program->target->is_bare && program->target->architecture != ARCH_WASM32
           && !program->source->is_freestanding;
}

// Each piece of a split has a buffer of its own.
const Type *launch_shared_type(const Function *launched, uint32_t index) {
    const Type *type = core_param(launched, index)->type;
    if (index > 0 || !function_is_split(launched)) return type;
    return launched->attributes.launch == LAUNCH_FILL ? nullptr : type_element(type);
}

bool *threads_reach(Arena *arena, const CoreProgram *program, CallSites *sites) {
    const RunGraph *graph = call_run_graph(sites);
    bool *reached = ARENA_ARRAY(arena, bool, graph->count);
    NodeList pending = {};
    VEC_EACH (function, program->functions)
        if (function_is_launched(*function)) VEC_PUSH(arena, &pending, (*function)->id);
    while (pending.len) {
        uint32_t node = VEC_POP(&pending);
        if (reached[node]) continue;
        reached[node] = true;
        VEC_EACH (callee, graph->callees[node])
            VEC_PUSH(arena, &pending, *callee);
        if (node >= program->functions.len) continue;
        VEC_EACH (block, program->functions.items[node]->blocks)
            VEC_EACH (instr, (*block)->instrs)
                if (instr->op == OP_STATIC) reached[instr->callee->id] = true;
    }
    return reached;
}

static void push_parts(Arena *arena, const CoreProgram *program, Crossing *crossing, TypeList *pending,
                       const Type *type) {
    Builtin builtin = type_builtin(type);
    const Type *element = builtin == BUILTIN_STRING ? types_builtin(program->types)->u8 : type_element(type);
    if (element && builtin != BUILTIN_FIXED) map_put(arena, &crossing->buffers, element->id, element);
    if (element) VEC_PUSH(arena, pending, element);
    if (builtin == BUILTIN_CELL) VEC_PUSH(arena, pending, type->args.items[0]);
    if (type->kind != TYPE_DATA || builtin != BUILTIN_NONE) return;
    VEC_EACH (constructor, type->data->constructors)
        for (uint32_t i = 0; i < constructor->fields.len; i++)
            VEC_PUSH(arena, pending, type_field(program->types, type, constructor->tag, i));
}

Crossing crossing_find(Arena *arena, const CoreProgram *program) {
    Crossing crossing = {threads_reach(arena, program, call_sites_create(arena, program))};
    TypeList pending = {};
    VEC_EACH (it, program->functions) {
        const Function *function = *it;
        bool is_data = function->kind == FUNCTION_CONSTANT || function->kind == FUNCTION_STATIC;
        if (is_data && crossing.reached[function->id]) VEC_PUSH(arena, &pending, function->result);
        for (uint32_t i = 0; function_is_launched(function) && i < function->params.len; i++)
            VEC_PUSH(arena, &pending, launch_shared_type(function, i));
    }
    while (pending.len && crossing.nodes.len < TYPE_LIMIT) {
        const Type *type = VEC_POP(&pending);
        if (!type || map_get(&crossing.nodes, type->id)) continue;
        map_put(arena, &crossing.nodes, type->id, type);
        push_parts(arena, program, &crossing, &pending, type);
    }
    crossing.is_everything = pending.len > 0;
    return crossing;
}
