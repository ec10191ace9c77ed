// What becomes of each allocation, and the summaries that tell callers of it.
#include "memory/tiers/plan.h"

// A function tells its callers of this many products, besides those that a caller could pin.
enum { MAX_PRODUCTS = 32 };

Flood flood_create(Arena *arena, const Flow *flow, bool forward) {
    return (Flood){arena, flow, forward, .reached = ARENA_ARRAY(arena, Kinds, vertex_count(flow))};
}

static void reach(Flood *flood, uint32_t vertex, Kinds kinds) {
    if (!(kinds & ~flood->reached[vertex])) return;
    flood->reached[vertex] |= kinds;
    VEC_PUSH(flood->arena, &flood->pending, vertex);
}

void flood_from(Flood *flood, uint32_t vertex, Kinds kinds) {
    const Flow *flow = flood->flow;
    reach(flood, vertex, kinds);
    while (flood->pending.len) {
        uint32_t next = VEC_POP(&flood->pending);
        NodeList edges = (flood->forward ? flow->outgoing : flow->incoming)[next];
        VEC_EACH (index, edges) {
            const Edge *edge = &flow->edges.items[*index];
            reach(flood, flood->forward ? edge->to : edge->from, flood->reached[next] & edge->kinds);
        }
    }
}

static void settle_forks(Arena *arena, Flow *flow) {
    VEC_EACH (fork, flow->forks) {
        const Kinds *fates = flow->fates[fork->to].of;
        Seed seed = fork->seed;
        if (fork->to)
            seed.kinds &=
                fates[FATE_RETURNED] | fates[FATE_HANDED_BACK] | fates[FATE_GLOBAL] | fates[FATE_STORED];
        if (seed.kinds) VEC_PUSH(arena, &flow->seeds, seed);
    }
}

static void find_fates(Arena *arena, Flow *flow) {
    flow->fates = ARENA_ARRAY(arena, Fates, vertex_count(flow));
    Flood flood = flood_create(arena, flow, false);
    for (Fate fate = 0; fate < FATE_COUNT; fate++) {
        if (fate == FATE_SHARED) settle_forks(arena, flow);
        VEC_EACH (seed, flow->seeds) {
            if (seed->fate == fate) flood_from(&flood, seed->vertex, seed->kinds);
        }
        for (uint32_t vertex = 0; vertex < vertex_count(flow); vertex++) {
            flow->fates[vertex].of[fate] = flood.reached[vertex];
            flood.reached[vertex] = 0;
        }
    }
}

// Summaries only grow, so the iteration ends. Each of these returns whether its part grew.
static bool raise_flag(bool *flag, bool value) {
    bool grew = value && !*flag;
    *flag |= value;
    return grew;
}

static Product product_of(const TierPlan *plan, const Flow *flow, const Site *site) {
    Product made = site->made;
    made.returned = site_meets(flow, site, FATE_RETURNED);
    made.handed_back = site_meets(flow, site, FATE_HANDED_BACK);
    made.fixed |= site_meets(flow, site, FATE_GLOBAL) || (site->is_pinned && site->pin > TIER_ARENA);
    made.many |=
        flow->loops.innermost[site->at.block] != NO_BLOCK || graph_is_recursive(&plan->graph, flow->function);
    made.dropped |= site_meets(flow, site, FATE_DROPPED);
    made.shared |= site_meets(flow, site, FATE_SHARED);
    made.crosses |= site_meets(flow, site, FATE_CROSSES);
    return made;
}

static bool is_outermost(const TierPlan *plan, const Function *function, const Type *type) {
    bool found = lies_directly_in(plan->kinds, type, function->result);
    VEC_EACH (param, function->params)
        found |= core_var(function, *param)->is_slot
                 && lies_directly_in(plan->kinds, type, core_var_type(function, *param));
    return found;
}

static bool add_product(const TierPlan *plan, Flow *flow, Site *site) {
    Summary *summary = &flow->summary;
    Product made = product_of(plan, flow, site);
    VEC_EACH (known, summary->products) {
        if (known->type != made.type || known->fixed != made.fixed) continue;
        bool grew = raise_flag(&known->returned, made.returned);
        grew |= raise_flag(&known->handed_back, made.handed_back);
        grew |= raise_flag(&known->many, made.many);
        grew |= raise_flag(&known->dropped, made.dropped);
        grew |= raise_flag(&known->crosses, made.crosses);
        return raise_flag(&known->shared, made.shared) || grew;
    }
    site->is_untracked =
        summary->products.len >= MAX_PRODUCTS && !is_outermost(plan, flow->function, made.type);
    site->made.fixed |= site->is_untracked;
    if (!site->is_untracked) VEC_PUSH(plan->arena, &summary->products, made);
    return !site->is_untracked;
}

static bool summarise(const TierPlan *plan, Flow *flow) {
    const Function *function = flow->function;
    Summary *summary = &flow->summary;
    bool grew = false;
    for (uint32_t i = 0; i < function->params.len; i++) {
        for (Fate fate = 0; fate <= FATE_DROPPED; fate++) {
            Kinds kinds = flow->fates[function->params.items[i]].of[fate];
            grew |= (kinds & ~summary->params[i].of[fate]) != 0;
            summary->params[i].of[fate] |= kinds;
        }
    }
    VEC_EACH (site, flow->sites) {
        if (site_leaves(flow, site)) grew |= add_product(plan, flow, site);
    }
    VEC_EACH (block, function->blocks) {
        VEC_EACH (instr, (*block)->instrs)
            grew |= raise_flag(&summary->calls_blindly, call_is_blind(plan, instr));
    }
    return grew;
}

static bool analyse(Arena *arena, const TierPlan *plan, Flow *flow) {
    if (flow->function->blocks.len == 0) return false;
    flow_build(arena, plan, flow);
    pins_bind(arena, plan, flow);
    find_fates(arena, flow);
    return summarise(plan, flow);
}

// A member is visited again whenever the summary of one that it calls has grown.
static void iterate(const TierPlan *plan, FunctionList members) {
    Arena *scratch = arena_create();
    Map callers = {}, waiting = {};
    FunctionList queue = {};
    VEC_EACH (member, members) {
        map_put(scratch, &callers, (*member)->id, ARENA_NEW(scratch, FunctionList));
        map_put(scratch, &waiting, (*member)->id, *member);
        VEC_PUSH(scratch, &queue, *member);
    }
    VEC_EACH (member, members) {
        VEC_EACH (callee, plan->graph.callees[(*member)->id]) {
            FunctionList *list = map_get(&callers, (*callee)->id);
            if (list) VEC_PUSH(scratch, list, *member);
        }
    }
    for (uint32_t next = 0; next < queue.len; next++) {
        uint32_t id = queue.items[next]->id;
        map_put(scratch, &waiting, id, nullptr);
        Arena *trial = arena_create();
        bool grew = analyse(trial, plan, &plan->flows[id]);
        arena_destroy(trial);
        if (!grew) continue;
        const FunctionList *list = map_get(&callers, id);
        VEC_EACH (caller, *list) {
            if (!map_get(&waiting, (*caller)->id)) VEC_PUSH(scratch, &queue, *caller);
            map_put(scratch, &waiting, (*caller)->id, *caller);
        }
    }
    arena_destroy(scratch);
}

void fates_solve(const TierPlan *plan, const CallGroup *group) {
    if (group->recursive) iterate(plan, group->members);
    VEC_EACH (member, group->members)
        analyse(plan->arena, plan, &plan->flows[(*member)->id]);
}
