#include "memory/uncounted_types.h"

#include "memory/uses.h"

// The bound on the types that are looked into, for those that hold ever larger ones.
enum { TYPE_LIMIT = 100000 };

typedef struct {
    Arena *arena;
    CoreProgram *program;
    Map shared; // By id.
    TypeList pending;
} Sharing;

static void share(Sharing *sharing, const Type *type) {
    if (!type || map_get(&sharing->shared, type->id)) return;
    map_put(sharing->arena, &sharing->shared, type->id, type);
    VEC_PUSH(sharing->arena, &sharing->pending, type);
}

// Taking apart or copying what is shared gives its parts further owners.
static void share_parts(Sharing *sharing, const Type *type) {
    share(sharing, type_element(type));
    if (type_builtin(type) == BUILTIN_CELL) share(sharing, type->args.items[0]);
    if (type->kind != TYPE_DATA || type_builtin(type) != BUILTIN_NONE) return;
    for (uint32_t tag = 0; tag < type->data->constructors.len; tag++)
        for (uint32_t field = 0; field < type_field_count(type, tag); field++)
            share(sharing, type_field(sharing->program->types, type, tag, field));
}

// Whether it may retain what its operands or its result hold, or gives static nodes.
static bool shares_implicitly(const Instr *instr) {
    if (instr->op == OP_CONSTANT) return instr->constant->items.len > 0;
    return instr->op == OP_GLOBAL || instr->op == OP_STATIC || instr->home != HOME_HEAP
           || repeats_operand(instr) || is_primitive(instr, PRIM_SLICE_THAW)
           || is_primitive(instr, PRIM_SLICE_APPEND) || is_primitive(instr, PRIM_SLICE_COPY)
           || is_primitive(instr, PRIM_CELL_NEW) || is_primitive(instr, PRIM_RAW_READ)
           || is_primitive(instr, PRIM_SLICE_FROM_RAW);
}

static void visit_instr(Sharing *sharing, const Function *function, const Instr *instr) {
    if (shares_implicitly(instr)) share(sharing, core_var_type(function, instr->result));
    VEC_EACH (operand, instr->args) {
        bool is_cut = operand_cut(operand);
        if (is_cut || instr->op == OP_RETAIN || is_primitive(instr, PRIM_ARRAY_APPEND))
            share(sharing, core_operand_type(sharing->program, function, operand));
    }
}

// The arm of an OP_IS_UNIQUE that only a shared node takes; or NO_BLOCK.
static BlockId shared_arm(const Block *block) {
    bool tests = block->instrs.len && VEC_LAST(block->instrs).op == OP_IS_UNIQUE;
    return tests ? VEC_LAST(block->end.arms).target : NO_BLOCK;
}

static void visit_function(Sharing *sharing, const Function *function, TypeList *built) {
    bool *is_conditional = ARENA_ARRAY(sharing->arena, bool, function->blocks.len);
    for (BlockId id = 0; id < function->blocks.len; id++) {
        const Block *block = core_block(function, id);
        if (shared_arm(block) != NO_BLOCK) is_conditional[shared_arm(block)] = true;
        if (is_conditional[id]) continue;
        VEC_EACH (instr, block->instrs) {
            visit_instr(sharing, function, instr);
            if (builds_node(function, instr))
                VEC_PUSH(sharing->arena, built, core_var_type(function, instr->result));
        }
    }
}

void find_unshared_types(const Counting *counting) {
    CoreProgram *program = counting->program;
    if (program_is_open(program->source)) return;
    Sharing sharing = {.arena = arena_create(), .program = program};
    TypeList built = {};
    VEC_EACH (type, counting->interchanged)
        share(&sharing, *type);
    VEC_EACH (function, program->functions)
        visit_function(&sharing, *function, &built);
    while (sharing.pending.len && sharing.shared.len < TYPE_LIMIT)
        share_parts(&sharing, VEC_POP(&sharing.pending));
    for (uint32_t i = 0; sharing.pending.len == 0 && i < built.len; i++) {
        if (map_get(&sharing.shared, built.items[i]->id)) continue;
        map_put(sharing.arena, &sharing.shared, built.items[i]->id, built.items[i]);
        VEC_PUSH(program->context->arena, &program->unshared, built.items[i]);
    }
    arena_destroy(sharing.arena);
}
