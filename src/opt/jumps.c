// Simplification of the graph alone: nothing here looks at what a value is.
#include "core/weight.h"
#include "opt/decision.h"
#include "opt/simplify.h"

typedef struct {
    const Simplifier *simplifier;
    Function *function;
    bool *passes_on; // By block: its terminator can stand in place of a jump to it.
    uint32_t *tally; // By variable; all zero between uses.
    VarId *names;    // By variable.
    Arm **arm_to;    // By block; all null between uses.
    bool changed;
} Jumps;

// Whether the block has nothing but a jump or a return, which is all that uses its parameters.
static bool only_passes_on(const Jumps *pass, const Block *block, const uint32_t *uses) {
    if (block->instrs.len > 0 || (block->end.kind != END_JUMP && block->end.kind != END_RETURN)) return false;
    VEC_EACH (arg, block->end.args)
        pass->tally[arg->var]++;
    bool private = true;
    VEC_EACH (param, block->params)
        private &= pass->tally[*param] == uses[*param];
    VEC_EACH (arg, block->end.args)
        pass->tally[arg->var] = 0;
    return private;
}

static void skip_target(Jumps *pass, Terminator *jump) {
    const Block *target = core_block(pass->function, jump->target);
    for (uint32_t i = 0; i < target->params.len; i++)
        pass->names[target->params.items[i]] = jump->args.items[i].var;
    *jump = terminator_copy(pass->simplifier->arena, &target->end);
    operands_rename(jump->args, pass->names);
    VEC_EACH (param, target->params)
        pass->names[*param] = NO_VAR;
    pass->changed = true;
}

static void skip_arm_targets(Jumps *pass, Terminator *decision) {
    VEC_EACH (arm, decision->arms) {
        const Terminator *next = &core_block(pass->function, arm->target)->end;
        if (!pass->passes_on[arm->target] || next->kind != END_JUMP || next->args.len > 0) continue;
        arm->target = next->target;
        pass->changed = true;
    }
}

static void absorb_arm(Jumps *pass, Arm *survivor, const Arm *arm) {
    survivor->weight = weight_sum(survivor->weight, arm->weight);
    survivor->measured += arm->measured;
    if (survivor->keys.len > 0)
        VEC_EACH (key, arm->keys)
            VEC_PUSH(pass->simplifier->arena, &survivor->keys, *key);
    pass->changed = true;
}

static void join_arms(Jumps *pass, Terminator *decision) {
    Arm *last = &VEC_LAST(decision->arms);
    if (last->keys.len == 0) pass->arm_to[last->target] = last;
    VEC_EACH (arm, decision->arms) {
        if (!pass->arm_to[arm->target]) pass->arm_to[arm->target] = arm;
        if (pass->arm_to[arm->target] != arm) absorb_arm(pass, pass->arm_to[arm->target], arm);
    }
    uint32_t kept = 0;
    VEC_EACH (arm, decision->arms) {
        if (pass->arm_to[arm->target] != arm) continue;
        pass->arm_to[arm->target] = nullptr;
        decision->arms.items[kept++] = *arm;
    }
    decision->arms.len = kept;
    if (kept > 1) return;
    decision_resolve(decision, &decision->arms.items[0]);
    pass->changed = true;
}

// Later blocks go first, so that a chain is skipped whole and a cycle is never entered.
static void skip_empty_blocks(Jumps *pass) {
    const uint32_t *uses = function_count_uses(pass->simplifier->scratch, pass->function);
    for (BlockId id = pass->function->blocks.len; id-- > 0;) {
        Block *block = core_block(pass->function, id);
        Terminator *end = &block->end;
        bool passes_on = only_passes_on(pass, block, uses);
        if (end->kind == END_SWITCH && end->arms.len > 0) {
            skip_arm_targets(pass, end);
            join_arms(pass, end);
        }
        if (end->kind == END_JUMP && pass->passes_on[end->target]) skip_target(pass, end);
        // A loop keeps its one back edge, which LLVM would only have to make again.
        pass->passes_on[id] = passes_on && (end->kind == END_RETURN || end->target > id);
    }
}

static void absorb_target(Jumps *pass, Block *block) {
    Block *target = core_block(pass->function, block->end.target);
    for (uint32_t i = 0; i < target->params.len; i++) {
        VarId arg = block->end.args.items[i].var;
        pass->names[target->params.items[i]] = pass->names[arg] != NO_VAR ? pass->names[arg] : arg;
    }
    VEC_EACH (instr, target->instrs)
        VEC_PUSH(pass->simplifier->arena, &block->instrs, *instr);
    block->end = target->end;
    *target = (Block){};
    pass->changed = true;
}

static void join_blocks(Jumps *pass) {
    Arena *scratch = pass->simplifier->scratch;
    BlockList order = cfg_order(scratch, pass->function);
    uint32_t *entries = ARENA_ARRAY(scratch, uint32_t, pass->function->blocks.len);
    VEC_EACH (id, order) {
        const Terminator *end = &core_block(pass->function, *id)->end;
        for (uint32_t i = 0; i < successor_count(end); i++)
            entries[successor_at(end, i)]++;
    }
    VEC_EACH (id, order) {
        Block *block = core_block(pass->function, *id);
        while (block->end.kind == END_JUMP && entries[block->end.target] == 1)
            absorb_target(pass, block);
    }
    function_rename_uses(pass->function, pass->names);
}

bool simplify_jumps(const Simplifier *simplifier) {
    Function *function = simplifier->function;
    Jumps pass = {
        .simplifier = simplifier,
        .function = function,
        .passes_on = ARENA_ARRAY(simplifier->scratch, bool, function->blocks.len),
        .tally = ARENA_ARRAY(simplifier->scratch, uint32_t, function->vars.len),
        .names = ARENA_ARRAY(simplifier->scratch, VarId, function->vars.len),
        .arm_to = ARENA_ARRAY(simplifier->scratch, Arm *, function->blocks.len),
    };
    skip_empty_blocks(&pass);
    join_blocks(&pass);
    return pass.changed;
}
