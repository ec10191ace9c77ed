#include "core/verify_ownership.h"

#include "core/build.h"
#include "core/verify_counts.h"

// The open arenas are a stack of marks.
typedef struct {
    VarId *innermost; // By BlockId, at its start.
    bool *is_reached;
    VarId *outer; // By mark.
} Nesting;

// Null, or what is wrong with the block.
static const char *follow_arenas(Nesting *nesting, const Block *block, VarId open) {
    VEC_EACH (instr, block->instrs) {
        if (instr->op == OP_ENTER) {
            nesting->outer[instr->result] = open;
            open = instr->result;
        } else if (instr->op == OP_LEAVE) {
            if (instr->args.items[0].var != open)
                return "it closes an arena that is not the innermost open one";
            open = nesting->outer[open];
        }
    }
    if (block->end.kind == END_RETURN && open) return "it returns while an arena is open";
    for (uint32_t i = 0; i < successor_count(&block->end); i++) {
        BlockId next = successor_at(&block->end, i);
        if (nesting->is_reached[next] && nesting->innermost[next] != open)
            return "it joins a path on which other arenas are open";
        nesting->is_reached[next] = true;
        nesting->innermost[next] = open;
    }
    return nullptr;
}

static const char *arenas_find_fault(Arena *arena, const Function *function, const Cfg *cfg) {
    Nesting nesting = {ARENA_ARRAY(arena, VarId, function->blocks.len),
                       ARENA_ARRAY(arena, bool, function->blocks.len),
                       ARENA_ARRAY(arena, VarId, function->vars.len)};
    VEC_EACH (id, cfg->order) {
        const char *fault = follow_arenas(&nesting, core_block(function, *id), nesting.innermost[*id]);
        if (fault) return arena_format(arena, "b%u: %s", *id, fault);
    }
    return nullptr;
}

const char *ownership_find_fault(Arena *arena, const CoreProgram *program, Layouts *layouts,
                                 const Function *function, const Cfg *cfg) {
    const char *fault = arenas_find_fault(arena, function, cfg);
    if (fault || program->stage != STAGE_COUNTED) return fault;
    return counts_find_fault(arena, program, layouts, function, cfg);
}
