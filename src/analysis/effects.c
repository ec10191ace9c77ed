#include "analysis/effects.h"

#include "analysis/place.h"
#include "core/build.h"
#include "core/cfg.h"

static EffectSet place_effects(const Function *function, const Instr *instr) {
    EffectSet effects = 0;
    for (uint32_t i = 0; i < instr->args.len; i++) {
        const Operand *operand = &instr->args.items[i];
        const Var *var = core_var(function, operand->var);
        if (!var->is_slot) continue;
        effects |= changes_place(function, instr, i) ? EFFECT_READS | EFFECT_WRITES : EFFECT_READS;
        if (var->aliasing == ALIASING_VOLATILE) effects |= EFFECT_ACTS;
        VEC_EACH (step, operand->steps) {
            // A cut also traps if it comes back with another length.
            if (step->kind == STEP_CUT || (step->kind == STEP_INDEX && !step->unchecked))
                effects |= EFFECT_TRAPS;
            if (step->is_kept) effects |= EFFECT_ALLOCATES;
        }
    }
    return effects;
}

// Arithmetic is checked only on integers.
static bool is_checked(const Function *function, const Instr *instr) {
    return !instr->unchecked
           && (instr->primitive == PRIM_BYTES_LOAD || !type_is_float(core_var_type(function, instr->result))
               || instr->primitive == PRIM_ARRAY_POP || instr->primitive == PRIM_LANES_AT);
}

static EffectSet primitive_effects(const Function *function, const Instr *instr) {
    unsigned flags = primitive_info(instr->primitive)->flags;
    EffectSet effects = 0;
    if (flags & PRIM_TRAPS && (flags & PRIM_NO_RETURN || is_checked(function, instr)))
        effects |= EFFECT_TRAPS;
    if (flags & PRIM_NO_RETURN && !(flags & PRIM_TRAPS)) effects |= EFFECT_EXITS;
    if (flags & PRIM_ALLOCATES) effects |= EFFECT_ALLOCATES;
    if (flags & PRIM_EFFECT) effects |= EFFECT_ACTS;
    return effects;
}

static bool constructs_storage(const Function *function, const Instr *instr) {
    bool constructs = instr->op == OP_CONSTRUCT || instr->op == OP_ELEMENTS;
    return instr->args.len > 0
           && (instr->op == OP_CLOSURE
               || (constructs && type_is_storage(core_var_type(function, instr->result))));
}

static EffectSet operation_effects(const Function *function, const Instr *instr) {
    switch (instr->op) {
    case OP_CONSTANT:
    case OP_COPY:
    case OP_FIELD:
    case OP_FUN_PTR:
    case OP_SLOT:
    case OP_STATIC:
    case OP_READ:
    case OP_WRITE:
    case OP_SHARE:
    case OP_CALL:
    case OP_GLOBAL:
    case OP_APPLY:
    case OP_FIELD_ADDRESS:
        return 0;
    case OP_CONSTRUCT:
    case OP_ELEMENTS:
    case OP_CLOSURE:
        return constructs_storage(function, instr) ? EFFECT_ALLOCATES : 0;
    case OP_INDEX:
    case OP_CUT:
        return instr->unchecked ? 0 : EFFECT_TRAPS;
    case OP_PRIMITIVE:
        return primitive_effects(function, instr);
    case OP_ASM:
        return EFFECT_ACTS;
    case OP_DROP:
    case OP_FORGET:
    case OP_PIN:
    case OP_ENTER:
    case OP_LEAVE:
    case OP_END_LOAN:
    case OP_RETAIN:
    case OP_RELEASE:
    case OP_IS_UNIQUE:
    case OP_DECREMENT:
    case OP_TOKEN:
    case OP_FREE:
        return EFFECT_MANAGES;
    case OP_UNSHARE:
    case OP_REUSE:
        return EFFECT_MANAGES | EFFECT_ALLOCATES;
    }
    internal_error("corrupt operation %d", (int)instr->op);
}

EffectSet instr_own_effects(const Function *function, const Instr *instr) {
    return operation_effects(function, instr) | place_effects(function, instr);
}

EffectSet instr_effects(const Function *function, const Instr *instr) {
    bool runs =
        instr->op == OP_CALL || instr->op == OP_APPLY || (instr->op == OP_GLOBAL && !instr->callee->value);
    return runs ? EFFECT_ALL : instr_own_effects(function, instr);
}

bool instr_never_returns(const Instr *instr) {
    if (instr->op == OP_PRIMITIVE) return primitive_info(instr->primitive)->flags & PRIM_NO_RETURN;
    return instr->op == OP_CALL && instr->callee->attributes.no_return.present;
}

// What the function does by itself. A loop with a bound on its rounds ends.
static EffectSet body_effects(const Function *function) {
    if (function->kind == FUNCTION_FOREIGN || function->kind == FUNCTION_NAKED)
        return EFFECT_ALL & ~EFFECT_DROPS;
    if (function->kind == FUNCTION_METHOD) return EFFECT_ALL;
    EffectSet effects = function->is_dropper ? EFFECT_DROPS : 0;
    for (BlockId id = 0; id < function->blocks.len; id++) {
        const Block *block = core_block(function, id);
        VEC_EACH (instr, block->instrs)
            effects |= instr_own_effects(function, instr);
        for (uint32_t i = 0; i < successor_count(&block->end); i++) {
            BlockId next = successor_at(&block->end, i);
            if (next <= id && !core_block(function, next)->rounds.present) effects |= EFFECT_DIVERGES;
        }
    }
    return effects;
}

const EffectSet *effects_summarise(Arena *arena, const CoreProgram *program, CallSites *sites) {
    const RunGraph *graph = call_run_graph(sites);
    EffectSet *summaries = ARENA_ARRAY(arena, EffectSet, graph->count);
    ComponentList groups = components_find(arena, graph->callees, graph->count);
    VEC_EACH (group, groups) {
        EffectSet effects = group->cyclic ? EFFECT_DIVERGES : 0;
        VEC_EACH (node, group->nodes) {
            if (*node < program->functions.len) effects |= body_effects(program->functions.items[*node]);
            VEC_EACH (callee, graph->callees[*node])
                effects |= summaries[*callee];
        }
        VEC_EACH (node, group->nodes)
            summaries[*node] = effects;
    }
    return summaries;
}
