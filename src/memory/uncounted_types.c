#include "memory/uncounted_types.h"

#include "analysis/type_set.h"
#include "memory/uses.h"

// Whether it may retain what its operands or its result hold, or gives static nodes.
static bool shares_implicitly(const Instr *instr) {
    if (instr->op == OP_CONSTANT) return instr->constant->items.len > 0;
    return instr->op == OP_GLOBAL || instr->op == OP_STATIC || instr->home != HOME_HEAP
           || repeats_operand(instr) || is_primitive(instr, PRIM_SLICE_THAW)
           || is_primitive(instr, PRIM_SLICE_APPEND) || is_primitive(instr, PRIM_SLICE_COPY)
           || is_primitive(instr, PRIM_CELL_NEW) || is_primitive(instr, PRIM_RAW_READ)
           || is_primitive(instr, PRIM_SLICE_FROM_RAW);
}

static void visit_instr(TypeSet *shared, const Function *function, const Instr *instr) {
    if (shares_implicitly(instr)) type_set_add(shared, core_var_type(function, instr->result));
    VEC_EACH (operand, instr->args) {
        bool is_cut = operand_cut(operand);
        if (is_cut || instr->op == OP_RETAIN || is_primitive(instr, PRIM_ARRAY_APPEND))
            type_set_add(shared, core_operand_type(shared->program, function, operand));
    }
}

// The arm of an OP_IS_UNIQUE that only a shared node takes; or NO_BLOCK.
static BlockId shared_arm(const Block *block) {
    bool tests = block->instrs.len && VEC_LAST(block->instrs).op == OP_IS_UNIQUE;
    return tests ? VEC_LAST(block->end.arms).target : NO_BLOCK;
}

static void visit_function(TypeSet *shared, const Function *function, TypeList *built) {
    bool *is_conditional = ARENA_ARRAY(shared->arena, bool, function->blocks.len);
    for (BlockId id = 0; id < function->blocks.len; id++) {
        const Block *block = core_block(function, id);
        if (shared_arm(block) != NO_BLOCK) is_conditional[shared_arm(block)] = true;
        if (is_conditional[id]) continue;
        VEC_EACH (instr, block->instrs) {
            visit_instr(shared, function, instr);
            if (builds_node(function, instr))
                VEC_PUSH(shared->arena, built, core_var_type(function, instr->result));
        }
    }
}

void find_unshared_types(const Counting *counting) {
    CoreProgram *program = counting->program;
    if (program_is_open(program->source)) return;
    TypeSet shared = {arena_create(), program};
    TypeList built = {};
    VEC_EACH (type, counting->interchanged)
        type_set_add(&shared, *type);
    VEC_EACH (function, program->functions)
        visit_function(&shared, *function, &built);
    // Taking apart or copying what is shared gives its parts further owners.
    bool is_complete = type_set_add_parts(&shared);
    for (uint32_t i = 0; is_complete && i < built.len; i++) {
        if (type_set_has(&shared, built.items[i])) continue;
        type_set_add(&shared, built.items[i]);
        VEC_PUSH(program->context->arena, &program->unshared, built.items[i]);
    }
    arena_destroy(shared.arena);
}
