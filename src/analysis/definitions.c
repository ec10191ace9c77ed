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

static bool compute_alike(const Instr *left, const Instr *right) {
    if (!left || !right || left->op != right->op || left->args.len != right->args.len) return false;
    switch (left->op) {
    case OP_CONSTANT:
        return left->constant->kind == CONSTANT_BITS && left->constant->type == right->constant->type
               && right->constant->kind == CONSTANT_BITS
               && left->constant->value.bits == right->constant->value.bits;
    case OP_GLOBAL:
        return left->callee == right->callee && left->type_args.len == 0;
    case OP_FIELD:
        return left->tag == right->tag && left->field == right->field;
    case OP_INDEX:
        return true;
    case OP_PRIMITIVE: {
        const PrimitiveInfo *info = primitive_info(left->primitive);
        bool same_types = left->type_args.len == right->type_args.len;
        for (uint32_t i = 0; same_types && i < left->type_args.len; i++)
            same_types = left->type_args.items[i] == right->type_args.items[i];
        return left->primitive == right->primitive && same_types && !(info->flags & ~(PRIM_TRAPS | PRIM_LIBC))
               && info->params[0] == 'b';
    }
    default:
        return false;
    }
}

static bool agree(const Definitions *definitions, VarId left, VarId right, uint32_t depth) {
    left = definitions_original(definitions, left);
    right = definitions_original(definitions, right);
    if (left == right) return true;
    const Instr *one = definitions->instr[left], *other = definitions->instr[right];
    if (depth == 0 || !compute_alike(one, other)) return false;
    for (uint32_t i = 0; i < one->args.len; i++)
        if (!agree(definitions, one->args.items[i].var, other->args.items[i].var, depth - 1)) return false;
    return true;
}

bool definitions_agree(const Definitions *definitions, VarId left, VarId right) {
    enum { DEEPEST = 6 };
    return agree(definitions, left, right, DEEPEST);
}

static bool steps_agree(const Definitions *definitions, const Operand *left, const Operand *right,
                        uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        const Step *one = &left->steps.items[i], *other = &right->steps.items[i];
        if (one->kind != other->kind || one->kind == STEP_CUT) return false;
        if (one->kind == STEP_FIELD ? one->tag != other->tag || one->field != other->field
                                    : !definitions_agree(definitions, one->index, other->index))
            return false;
    }
    return true;
}

bool slots_agree(const Definitions *definitions, VarId left, VarId right) {
    const Instr *one = definitions->instr[left], *other = definitions->instr[right];
    return left == right
           || (one && other && one->op == OP_STATIC && other->op == OP_STATIC
               && one->callee == other->callee);
}

bool place_holds(const Definitions *definitions, const Operand *outer, const Operand *inner) {
    return slots_agree(definitions, outer->var, inner->var) && outer->steps.len <= inner->steps.len
           && steps_agree(definitions, outer, inner, outer->steps.len);
}
