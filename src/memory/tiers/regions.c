// Written regions: which one each point lies in, and how many of them each variable lives wholly within.
#include "memory/tiers/plan.h"

typedef struct {
    const Flow *flow;
    ScopeId *around; // By VarId: the innermost region that holds every mention so far.
    bool *mentioned;
    ScopeId here;
} Mentions;

static VarId mention(void *user, VarId var) {
    Mentions *mentions = user;
    const Scope *scopes = mentions->flow->scopes.items;
    ScopeId left = mentions->mentioned[var] ? mentions->around[var] : mentions->here, right = mentions->here;
    while (left != right) {
        ScopeId *deeper = scopes[left].depth >= scopes[right].depth ? &left : &right;
        *deeper = scopes[*deeper].parent;
    }
    mentions->around[var] = left;
    mentions->mentioned[var] = true;
    return var;
}

static void find_depths(Arena *arena, Flow *flow) {
    const Function *function = flow->function;
    Mentions mentions = {flow, ARENA_ARRAY(arena, ScopeId, function->vars.len),
                         ARENA_ARRAY(arena, bool, function->vars.len), 0};
    VEC_EACH (param, function->params)
        mention(&mentions, *param);
    for (BlockId id = 0; id < function->blocks.len; id++) {
        const Block *block = core_block(function, id);
        const ScopeId *region = &flow->region_at[flow->starts[id]];
        mentions.here = *region;
        VEC_EACH (param, block->params)
            mention(&mentions, *param);
        VEC_EACH (instr, block->instrs) {
            operands_visit(instr->args, mention, &mentions);
            mention(&mentions, instr->result);
            mentions.here = *++region;
        }
        operands_visit(block->end.args, mention, &mentions);
    }
    flow->depths = ARENA_ARRAY(arena, uint32_t, function->vars.len);
    for (VarId var = 1; var < function->vars.len; var++)
        flow->depths[var] = flow->scopes.items[mentions.around[var]].depth;
}

static void walk_block(Arena *arena, Flow *flow, BlockId id) {
    const Block *block = core_block(flow->function, id);
    ScopeId region =
        id ? flow->region_at[flow->starts[flow->lives.cfg.predecessors[id].items[0] + 1] - 1] : 0;
    for (uint32_t i = 0; i < block->instrs.len; i++) {
        const Instr *instr = &block->instrs.items[i];
        flow->region_at[flow->starts[id] + i] = region;
        if (instr->op == OP_LEAVE) region = flow->scopes.items[region].parent;
        if (instr->op != OP_ENTER) continue;
        Scope scope = {instr->region, instr, {id, i}, region, .depth = flow->scopes.items[region].depth + 1};
        region = flow->scopes.len;
        VEC_PUSH(arena, &flow->scopes, scope);
    }
    flow->region_at[flow->starts[id] + block->instrs.len] = region;
}

void regions_find(const TierPlan *plan, Flow *flow) {
    uint32_t blocks = flow->function->blocks.len;
    VEC_PUSH(plan->arena, &flow->scopes, (Scope){});
    flow->region_at = ARENA_ARRAY(plan->arena, ScopeId, flow->starts[blocks]);
    for (BlockId id = 0; id < blocks; id++)
        walk_block(plan->arena, flow, id);
    if (flow->scopes.len > 1) find_depths(plan->arena, flow);
}
