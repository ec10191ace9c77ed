#include "analysis/definitions.h"

#include "core/build.h"

const Instr **definitions_find(Arena *arena, const Function *function) {
    const Instr **definitions = ARENA_ARRAY(arena, const Instr *, function->vars.len);
    VEC_EACH (block, function->blocks)
        VEC_EACH (instr, (*block)->instrs)
            definitions[instr->result] = instr;
    return definitions;
}

Definitions definitions_locate(Arena *arena, const Function *function) {
    Definitions definitions = {definitions_find(arena, function),
                               ARENA_ARRAY(arena, BlockId, function->vars.len)};
    for (BlockId id = 0; id < function->blocks.len; id++) {
        const Block *block = core_block(function, id);
        VEC_EACH (param, block->params)
            definitions.block[*param] = id;
        VEC_EACH (instr, block->instrs)
            definitions.block[instr->result] = id;
    }
    return definitions;
}

VarId definitions_original(const Definitions *definitions, VarId var) {
    for (const Instr *instr;
         (instr = definitions->instr[var]) && (instr->op == OP_COPY || instr->op == OP_SHARE);)
        var = instr->args.items[0].var;
    return var;
}

const Constant *known_constant(const Instr *definition) {
    if (!definition) return nullptr;
    if (definition->op == OP_GLOBAL) return definition->callee->value;
    bool known = definition->op == OP_CONSTANT && definition->constant->kind != CONSTANT_UNDEFINED;
    return known ? definition->constant : nullptr;
}
