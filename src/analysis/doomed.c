#include "analysis/doomed.h"

#include "analysis/effects.h"
#include "analysis/loops.h"
#include "core/build.h"

typedef enum {
    EXTENT_NONE,
    EXTENT_BOUNDED, // It has effects, a fixed number of them.
    EXTENT_ENDLESS, // It has effects in a loop, or exits: it may be the rest of the program's life.
} EffectExtent;

typedef struct {
    Arena *arena;
    bool **doomed;
    EffectExtent *extent; // By function.
} Endings;

static EffectExtent extent_of(const Endings *endings, const Function *function, const Instr *instr) {
    EffectSet own = instr_own_effects(function, instr);
    EffectExtent called = instr->callee ? endings->extent[instr->callee->id] : EXTENT_NONE;
    if (own & EFFECT_EXITS) return EXTENT_ENDLESS;
    return !called && (own & EFFECT_ACTS || instr->op == OP_STATIC) ? EXTENT_BOUNDED : called;
}

static EffectExtent function_extent(const Endings *endings, const Function *function, bool is_recursive) {
    if (function->kind == FUNCTION_FOREIGN)
        return function->attributes.no_return.present ? EXTENT_ENDLESS : EXTENT_BOUNDED;
    const bool *in_loop = function->blocks.len ? blocks_in_loops(endings->arena, function) : nullptr;
    EffectExtent worst = EXTENT_NONE;
    for (BlockId id = 0; id < function->blocks.len; id++)
        VEC_EACH (instr, core_block(function, id)->instrs) {
            EffectExtent extent = extent_of(endings, function, instr);
            if (extent == EXTENT_BOUNDED && (is_recursive || in_loop[id])) return EXTENT_ENDLESS;
            if (extent > worst) worst = extent;
        }
    return worst;
}

// `serve (); panic "unreachable"` is not on its way to a trap.
static bool is_doomed(const Endings *endings, const Function *function, const bool *doomed,
                      const Block *block) {
    VEC_EACH (instr, block->instrs) {
        if (extent_of(endings, function, instr) == EXTENT_ENDLESS) return false;
        if (instr->op == OP_PRIMITIVE && instr->primitive == PRIM_PANIC) return true;
        const bool *callee = instr->op == OP_CALL ? endings->doomed[instr->callee->id] : nullptr;
        if (callee && callee[0]) return true;
    }
    for (uint32_t i = 0; i < successor_count(&block->end); i++)
        if (!doomed[successor_at(&block->end, i)]) return false;
    return successor_count(&block->end) > 0;
}

// Blocks are in reverse postorder and callees come first, so one pass finds all but what lies in a cycle.
static void find_doomed(Endings *endings, const Function *function) {
    bool *doomed = ARENA_ARRAY(endings->arena, bool, function->blocks.len + 1);
    for (BlockId id = function->blocks.len; id-- > 0;)
        doomed[id] = is_doomed(endings, function, doomed, core_block(function, id));
    endings->doomed[function->id] = doomed;
}

bool **doomed_blocks(Arena *arena, const CoreProgram *program, const CallGraph *graph) {
    Endings endings = {arena, ARENA_ARRAY(arena, bool *, program->functions.len),
                       ARENA_ARRAY(arena, EffectExtent, program->functions.len)};
    VEC_EACH (group, graph->groups) {
        EffectExtent worst = EXTENT_NONE;
        VEC_EACH (function, group->members) {
            EffectExtent extent = function_extent(&endings, *function, group->recursive);
            if (extent > worst) worst = extent;
        }
        VEC_EACH (function, group->members)
            endings.extent[(*function)->id] = worst;
        VEC_EACH (function, group->members)
            find_doomed(&endings, *function);
    }
    return endings.doomed;
}
