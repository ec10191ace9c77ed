// Crossings: a value in a static, a cell or a lazy value is not followed, so it is taken to cross threads if
// anything of its kind that comes out of one does.
#include "analysis/threads.h"
#include "memory/tiers/plan.h"

static Kinds crossing_kinds(const Flow *flow, const Instr *instr, const bool *is_reached) {
    bool is_named = instr->op == OP_STATIC || (instr->op == OP_GLOBAL && !instr->callee->value);
    if (is_named && is_reached[flow->function->id]) return flow->holds[instr->result];
    bool is_taken = is_primitive(instr, PRIM_CELL_GET) || is_primitive(instr, PRIM_CELL_EXCHANGE);
    return is_named || is_taken ? flow->fates[instr->result].of[FATE_CROSSES] : 0;
}

void crossings_find(TierPlan *plan) {
    const CoreProgram *program = plan->program;
    if (!program_launches(program)) return;
    const bool *is_reached = threads_reach(plan->arena, program, call_sites_create(plan->arena, program));
    VEC_EACH (function, program->functions)
        VEC_EACH (block, (*function)->blocks)
            VEC_EACH (instr, (*block)->instrs) {
                const Flow *flow = &plan->flows[(*function)->id];
                Kinds kinds = crossing_kinds(flow, instr, is_reached);
                if (!(kinds & ~plan->crossing_globals)) continue;
                plan->crossing_globals |= kinds;
                VEC_PUSH(plan->arena, &plan->crossings, (GlobalCrossing){flow, instr, kinds});
            }
}

bool site_crosses(const TierPlan *plan, const Setting *setting, const Site *site) {
    const Flow *flow = setting->flow;
    return site->made.crosses || site_meets(flow, site, FATE_CROSSES)
           || (site->kind & plan->crossing_globals
               && (site->is_untracked || site_meets(flow, site, FATE_GLOBAL)))
           || (site_leaves(flow, site) && site->kind & setting->atomic);
}
