#include "analysis/threads.h"

#include "analysis/effects.h"
#include "core/build.h"

// The bound on the types that are looked into, for those that hold ever larger ones.
enum { TYPE_LIMIT = 100000 };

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

// Types, with all that they hold.
typedef struct {
    Arena *arena;
    const CoreProgram *program;
    Map ids, element_ids; // The second are those of the elements of buffers.
    TypeList types;
} TypeSet;

static void add_type(TypeSet *set, const Type *type) {
    if (!type || map_get(&set->ids, type->id)) return;
    map_put(set->arena, &set->ids, type->id, type);
    VEC_PUSH(set->arena, &set->types, type);
}

static const Type *buffer_element_of(const TypeSet *set, const Type *type) {
    if (type_builtin(type) == BUILTIN_STRING) return types_builtin(set->program->types)->u8;
    return type_builtin(type) == BUILTIN_FIXED ? nullptr : type_element(type);
}

// Gives whether it came to an end.
static bool add_parts(TypeSet *set) {
    for (uint32_t next = 0; next < set->types.len; next++) {
        if (next == TYPE_LIMIT) return false;
        const Type *type = set->types.items[next], *element = buffer_element_of(set, type);
        if (element) map_put(set->arena, &set->element_ids, element->id, element);
        add_type(set, type_builtin(type) == BUILTIN_CELL ? type->args.items[0] : type_element(type));
        if (type->kind != TYPE_DATA || type_builtin(type) != BUILTIN_NONE) continue;
        VEC_EACH (constructor, type->data->constructors)
            for (uint32_t i = 0; i < constructor->fields.len; i++)
                add_type(set, type_field(set->program->types, type, constructor->tag, i));
    }
    return true;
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
    if (counts) add_type(set, core_var_type(function, instr->result));
    VEC_EACH (operand, instr->args)
        if (counts || operand_cut(operand)) add_type(set, core_operand_type(set->program, function, operand));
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
            add_type(&given, function->result);
        if (function->kind == FUNCTION_CONSTANT && is_called_by_c) add_type(&counted, function->result);
        for (uint32_t i = 0; function_is_launched(function) && i < function->params.len; i++)
            add_type(&given, launch_shared_type(function, i));
        VEC_EACH (block, function->blocks)
            VEC_EACH (instr, (*block)->instrs)
                add_counted(&counted, function, instr);
    }
    crossing.is_everything = !add_parts(&given) || !add_parts(&counted);
    VEC_EACH (type, given.types) {
        const Type *element = buffer_element_of(&given, *type);
        if (map_get(&counted.ids, (*type)->id)) map_put(arena, &crossing.nodes, (*type)->id, *type);
        if (element && map_get(&counted.element_ids, element->id))
            map_put(arena, &crossing.buffers, element->id, element);
    }
    return crossing;
}
