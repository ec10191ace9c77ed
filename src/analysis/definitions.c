#include "analysis/definitions.h"

const Instr **definitions_find(Arena *arena, const Function *function) {
    const Instr **definitions = ARENA_ARRAY(arena, const Instr *, function->vars.len);
    VEC_EACH (block, function->blocks)
        VEC_EACH (instr, (*block)->instrs)
            definitions[instr->result] = instr;
    return definitions;
}
