#include "analysis/threads.h"

#include "analysis/effects.h"
#include "analysis/type_set.h"
#include "core/build.h"

bool function_spawns(const Function *function) {
    VEC_EACH (block, function->blocks)
        VEC_EACH (instr, (*block)->instrs)
            if (call_launch(instr) == LAUNCH_THREAD) return true;
    return false;
}

bool function_is_thread_boundary(const Function *function) {
    return function->attributes.launch >= LAUNCH_ONCE || function_spawns(function);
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

static const Type *buffer_element_of(const TypeSet *set, const Type *type) {
    if (type_builtin(type) == BUILTIN_STRING) return types_builtin(set->program->types)->u8;
    return type_builtin(type) == BUILTIN_FIXED ? nullptr : type_element(type);
}

// Whether it is sure to look at no count, of its operands or of its result.
static bool only_moves_bits(const Function *function, const Instr *instr) {
    if (instr->op == OP_CALL) return instr->callee->kind == FUNCTION_BODY;
    if (instr->op != OP_PRIMITIVE) return !(instr_own_effects(function, instr) & EFFECT_MANAGES);
    Primitive primitive = instr->primitive;
    return primitive == PRIM_ARRAY_LENGTH || primitive == PRIM_SLICE_LENGTH || primitive == PRIM_FIXED_LENGTH
           || primitive == PRIM_ARRAY_FREEZE || primitive == PRIM_STRING_BYTES
           || primitive == PRIM_BYTES_STRING || primitive == PRIM_BYTES_COMPARE
           || primitive == PRIM_BYTES_EQUAL || primitive == PRIM_BYTES_LOAD || primitive == PRIM_LANES_LOAD
           || primitive == PRIM_LANES_LOAD_PADDED || primitive == PRIM_SLICE_INITIALISE;
}

static void add_counted(TypeSet *set, const Function *function, const Instr *instr) {
    bool counts = !only_moves_bits(function, instr);
    if (counts) type_set_add(set, core_var_type(function, instr->result));
    VEC_EACH (operand, instr->args)
        if (counts || operand_cut(operand))
            type_set_add(set, core_operand_type(set->program, function, operand));
}

Crossing crossing_find(Arena *arena, const CoreProgram *program) {
    CallSites *sites = call_sites_create(arena, program);
    Crossing crossing = {threads_reach(arena, program, sites)};
    // C's own threads may then come to a lazy value that the whole process shares.
    bool is_called_by_c = !program->main || call_entries(sites, false).len > 0;
    TypeSet given = {arena, program}, counted = {arena, program};
    VEC_EACH (it, program->functions) {
        const Function *function = *it;
        if (!crossing.reached[function->id]) continue;
        if (function->kind == FUNCTION_CONSTANT || function->kind == FUNCTION_STATIC)
            type_set_add(&given, function->result);
        if (function->kind == FUNCTION_CONSTANT && is_called_by_c) type_set_add(&counted, function->result);
        for (uint32_t i = 0; function_is_launched(function) && i < function->params.len; i++)
            type_set_add(&given, launch_shared_type(function, i));
        VEC_EACH (block, function->blocks)
            VEC_EACH (instr, (*block)->instrs)
                add_counted(&counted, function, instr);
    }
    crossing.is_everything = !type_set_add_parts(&given) || !type_set_add_parts(&counted);
    TypeSet counted_elements = {arena, program};
    VEC_EACH (type, counted.types)
        type_set_add(&counted_elements, buffer_element_of(&counted, *type));
    VEC_EACH (type, given.types) {
        const Type *element = buffer_element_of(&given, *type);
        if (type_set_has(&counted, *type)) map_put(arena, &crossing.nodes, (*type)->id, *type);
        if (element && type_set_has(&counted_elements, element))
            map_put(arena, &crossing.buffers, element->id, element);
    }
    return crossing;
}
