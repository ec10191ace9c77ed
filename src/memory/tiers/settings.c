// Settings: each function as its callers use it, found from the roots down.
#include "memory/tiers/plan.h"

// Past the first, a function's further callers are taken to share all that it makes. Past the second, in the
// whole program, they get no arena.
enum { MAX_SETTINGS = 16, SETTINGS_PER_FUNCTION = 8, SPARE_SETTINGS = 1000 };
// The clones of a function, past which its own recursion gets no more.
enum { MAX_ROUTINGS = 8 };

Tier site_tier(const TierPlan *plan, const Setting *setting, const Site *site) {
    const Flow *flow = setting->flow;
    if (site->on_stack) return TIER_STACK;
    if (site->scope || (site->routable && site->kind & setting->routed)) return TIER_ARENA;
    if (cycle_through(plan->kinds, site->made.type)) return TIER_CYCLIC;
    if (site_crosses(plan, setting, site)) return TIER_ATOMIC;
    bool shared = site->made.shared || site->is_untracked || site_meets(flow, site, FATE_SHARED)
                  || (site_leaves(flow, site) && site->kind & setting->shared);
    Tier tier = shared ? TIER_COUNTED : TIER_UNIQUE;
    return site->is_pinned && site->pin > tier ? site->pin : tier;
}

const Region *site_region(const Setting *setting, const Site *site) {
    return site->scope ? setting->flow->scopes.items[site->scope].region : setting->region;
}

Kinds routed_at(const Flow *flow, Kinds routed, Point call) {
    Kinds kinds = 0;
    SiteRun run = sites_at(flow, call);
    VEC_EACH (site, run)
        kinds |= site->kind & (site->scope ? ALL_KINDS : site->routable ? routed : 0);
    return kinds;
}

typedef struct {
    TierPlan *plan;
    Vec(const Setting *) all;
    uint32_t visited;
} Search;

static Symbol name_of(const Region *region) {
    return region ? region->name : nullptr;
}

static bool has_untracked_site(const Flow *flow) {
    VEC_EACH (site, flow->sites)
        if (site->is_untracked) return true;
    return false;
}

// Each way round a recursion may leave out other kinds, and would have a clone for every subset of them. That
// is sure to happen where the functions make more kinds than their summaries hold.
static bool multiplies(const TierPlan *plan, const Flow *flow, const Setting *wanted) {
    if (!wanted->caller || !graph_same_group(&plan->graph, wanted->caller->flow->function, flow->function))
        return false;
    Kinds routings[MAX_ROUTINGS];
    uint32_t count = 0;
    VEC_EACH (known, flow->settings) {
        if ((*known)->routed == wanted->routed) return false;
        bool is_new = (*known)->routed && count < MAX_ROUTINGS;
        for (uint32_t i = 0; i < count; i++)
            is_new &= routings[i] != (*known)->routed;
        if (is_new) routings[count++] = (*known)->routed;
    }
    return count == MAX_ROUTINGS
           || (count > 0 && (has_untracked_site(flow) || has_untracked_site(wanted->caller->flow)));
}

static void ask_for(Search *search, const Function *function, Setting wanted) {
    TierPlan *plan = search->plan;
    Flow *flow = &plan->flows[function->id];
    if (function->blocks.len == 0) return;
    bool is_crowded = flow->settings.len >= MAX_SETTINGS;
    if (is_crowded) wanted.shared = ALL_KINDS;
    if (is_crowded && wanted.atomic) wanted.atomic = ALL_KINDS;
    VEC_EACH (known, flow->settings) {
        if ((*known)->routed == wanted.routed && (*known)->shared == wanted.shared
            && (*known)->atomic == wanted.atomic
            && (is_crowded || name_of((*known)->region) == name_of(wanted.region)))
            return;
    }
    bool is_spent = search->all.len > SETTINGS_PER_FUNCTION * plan->program->functions.len + SPARE_SETTINGS;
    if (wanted.routed && (is_spent || multiplies(plan, flow, &wanted))) {
        plan->widened = true;
        ask_for(search, function, (Setting){.shared = ALL_KINDS, .atomic = wanted.atomic});
        return;
    }
    wanted.flow = flow;
    const Setting *setting = arena_copy(plan->arena, &wanted, sizeof wanted);
    VEC_PUSH(plan->arena, &flow->settings, setting);
    VEC_PUSH(plan->arena, &search->all, setting);
}

static Setting setting_of_callee(const TierPlan *plan, const Setting *caller, Point at) {
    const Flow *flow = caller->flow;
    Setting wanted = {.routed = routed_at(flow, caller->routed, at), .caller = caller, .at = at};
    SiteRun run = sites_at(flow, at);
    VEC_EACH (site, run) {
        if (site_tier(plan, caller, site) == TIER_ATOMIC) wanted.atomic |= site->kind;
        if (site->kind & wanted.routed && !site->made.fixed)
            wanted.region = site_region(caller, site);
        else if (site->is_untracked || site_meets(flow, site, FATE_SHARED)
                 || (site_leaves(flow, site) && site->kind & caller->shared)
                 || (site->is_pinned && site->pin > TIER_UNIQUE))
            wanted.shared |= site->kind;
    }
    return wanted;
}

static void visit_callees(Search *search, const Setting *setting) {
    const Function *function = setting->flow->function;
    for (BlockId id = 0; id < function->blocks.len; id++) {
        InstrList instrs = core_block(function, id)->instrs;
        for (uint32_t i = 0; i < instrs.len; i++) {
            const Instr *instr = &instrs.items[i];
            if (instr->op == OP_CALL)
                ask_for(search, instr->callee, setting_of_callee(search->plan, setting, (Point){id, i}));
            else if (instr->op == OP_GLOBAL)
                ask_for(search, instr->callee,
                        (Setting){.shared = ALL_KINDS, .atomic = search->plan->crossing_globals});
            else if (instr->callee)
                ask_for(search, instr->callee, (Setting){});
        }
    }
}

static void start_from(Search *search, const Function *function) {
    ask_for(search, function, (Setting){});
    while (search->visited < search->all.len)
        visit_callees(search, search->all.items[search->visited++]);
}

void settings_find(TierPlan *plan) {
    Search search = {.plan = plan};
    VEC_EACH (root, plan->program->roots)
        start_from(&search, *root);
    // What nothing calls is judged as a root. Callers come first, so that their callees are not.
    for (uint32_t i = plan->graph.groups.len; i-- > 0;) {
        VEC_EACH (member, plan->graph.groups.items[i].members) {
            if (plan->flows[(*member)->id].settings.len == 0) start_from(&search, *member);
        }
    }
}
