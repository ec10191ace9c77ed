#include "memory/tiers.h"

#include "analysis/calls.h"
#include "memory/tiers/plan.h"

const char *tier_name(Tier tier) {
    return (const char *[TIER_COUNT]){"T0", "T1", "T2", "T3", "T4a", "T4b"}[tier];
}

static void prepare(const TierPlan *plan, Function *function) {
    Arena *arena = plan->arena;
    Flow *flow = &plan->flows[function->id];
    flow->function = function;
    flow->summary.params = ARENA_ARRAY(arena, Fates, function->params.len);
    if (function->blocks.len == 0) return;
    flow->lives = lives_build(arena, plan->program, plan->layouts, function);
    flow->loops = loops_build(arena, function, &flow->lives.cfg);
    flow->holds = ARENA_ARRAY(arena, Kinds, function->vars.len);
    for (VarId var = 1; var < function->vars.len; var++)
        flow->holds[var] = kinds_within(plan->kinds, core_var_type(function, var));
    flow->starts = ARENA_ARRAY(arena, uint32_t, function->blocks.len + 1);
    for (BlockId id = 0; id < function->blocks.len; id++)
        flow->starts[id + 1] = flow->starts[id] + core_block(function, id)->instrs.len + 1;
}

TierPlan *tiers_infer(CoreProgram *program) {
    Arena *arena = program->context->arena;
    VEC_EACH (function, program->functions) {
        if ((*function)->blocks.len) split_edges(program, *function);
    }
    TierPlan *plan = ARENA_NEW(arena, TierPlan, .arena = arena, .program = program,
                               .layouts = layouts_create(arena, program->types, program->target),
                               .kinds = kinds_create(arena, program), .graph = graph_build(arena, program),
                               .flows = ARENA_ARRAY(arena, Flow, program->functions.len),
                               .flow_count = program->functions.len,
                               .has_entries = call_entries(call_sites_create(arena, program), true).len > 0);
    VEC_EACH (function, program->functions)
        prepare(plan, *function);
    VEC_EACH (group, plan->graph.groups) {
        fates_solve(plan, group);
        homes_choose(plan, group);
    }
    crossings_find(plan);
    settings_find(plan);
    pins_judge(plan);
    budgets_judge(plan);
    return plan;
}
