#include "llvm/census.h"

#include "core/build.h"

#define ANY_TAG UINT32_MAX

static void note_node(Generator *gen, Census *census, const Type *type, uint32_t tag, Home home) {
    if (layout_of(gen->layouts, type)->kind != LAYOUT_BOXED) return;
    if (type_builtin(type) == BUILTIN_CELL && !map_get(&census->built, map_key_pair(type->id, ANY_TAG)))
        VEC_PUSH(gen->arena, &census->cells, type);
    map_put(gen->arena, &census->built, map_key_pair(type->id, ANY_TAG), type);
    map_put(gen->arena, &census->built, map_key_pair(type->id, tag), type);
    if (home != HOME_HEAP) map_put(gen->arena, &census->off_heap, type->id, type);
}

static void note_allocation(Generator *gen, Census *census, const Function *function, const Instr *instr) {
    const Type *result = core_var_type(function, instr->result);
    if ((instr->op == OP_CONSTRUCT && instr->args.len) || instr->op == OP_REUSE) {
        note_node(gen, census, result, instr->tag, instr->home);
    } else if (instr->op == OP_PRIMITIVE && instr->primitive == PRIM_CELL_NEW) {
        note_node(gen, census, result, 0, instr->home);
    } else if (instr->op == OP_UNSHARE) {
        const Type *type = core_operand_type(gen->program, function, &instr->args.items[0]);
        VEC_EACH (constructor, type->data->constructors)
            if (constructor->fields.len) note_node(gen, census, type, constructor->tag, HOME_HEAP);
    }
}

Census *census_take(Generator *gen) {
    Census *census = ARENA_NEW(gen->arena, Census);
    VEC_EACH (type, gen->program->unshared)
        map_put(gen->arena, &census->countless, (*type)->id, *type);
    VEC_EACH (function, gen->program->functions) {
        VEC_EACH (block, (*function)->blocks)
            VEC_EACH (instr, (*block)->instrs)
                note_allocation(gen, census, *function, instr);
    }
    census->has_threads = program_may_have_threads(gen->program) && !gen->options.freestanding
                          && program_launches(gen->program);
    if (census->has_threads) census->crossing = crossing_find(gen->arena, gen->program);
    return census;
}

bool census_builds(const Generator *gen, const Layout *layout) {
    return census_builds_constructor(gen, layout, ANY_TAG);
}

bool census_builds_constructor(const Generator *gen, const Layout *layout, uint32_t tag) {
    if (program_is_open(gen->program->source) && type_builtin(layout->type) != BUILTIN_CELL)
        return tag == ANY_TAG || layout->type->data->constructors.items[tag].fields.len > 0;
    return map_get(&gen->census->built, map_key_pair(layout->type->id, tag));
}

bool census_off_heap(const Generator *gen, const Layout *layout) {
    return map_get(&gen->census->off_heap, layout->type->id);
}

bool census_atomic_nodes(const Generator *gen, const Layout *layout) {
    const Crossing *crossing = &gen->census->crossing;
    return crossing->is_everything || map_get(&crossing->nodes, layout->type->id);
}

bool census_atomic_buffers(const Generator *gen, const Layout *element) {
    const Crossing *crossing = &gen->census->crossing;
    return crossing->is_everything || map_get(&crossing->buffers, element->type->id);
}
