// Homes: gives each site the first of these that is safe: the stack, its written region, an automatic arena,
// the caller's choice, the heap.
#include "memory/tiers/plan.h"

// Bytes of the stack: for one site, for one frame, for a frame that recurses, and for a site that is pinned
// there.
enum { SITE_LIMIT = 512, FRAME_LIMIT = 4096, RECURSIVE_FRAME_LIMIT = 256, PINNED_LIMIT = 65536 };
enum { BUFFER_HEADER_SIZE = 24, WORD_SIZE = 8, SMALL_BUFFER = 256, VECTOR_ALIGN = 16, MAX_WHOLES = 8 };

uint64_t site_bytes(const TierPlan *plan, const Site *site, uint64_t elements) {
    const Type *type = site->made.type;
    if (!type_has_buffer(type)) {
        const Variant *node = layout_node(plan->layouts, type, site->instr->tag, true);
        return align_up(node->size, WORD_SIZE) + (node->align > WORD_SIZE ? node->align : 0);
    }
    const Type *element = buffer_element(plan->program->types, type);
    const Layout *layout = layout_of(plan->layouts, element);
    uint64_t bytes;
    if (__builtin_mul_overflow(elements, layout->size, &bytes) || bytes > UINT64_MAX / 2) return UINT64_MAX;
    uint64_t align = bytes > SMALL_BUFFER && layout->align < VECTOR_ALIGN ? VECTOR_ALIGN : layout->align;
    return BUFFER_HEADER_SIZE + align_up(bytes, WORD_SIZE) + (align > WORD_SIZE ? 2 * align : 0);
}

SiteRun sites_at(const Flow *flow, Point at) {
    uint32_t low = 0, high = flow->sites.len, position = position_of(flow, at);
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (position_of(flow, flow->sites.items[middle].at) < position)
            low = middle + 1;
        else
            high = middle;
    }
    while (high < flow->sites.len && position_of(flow, flow->sites.items[high].at) == position)
        high++;
    return (SiteRun){high > low ? flow->sites.items + low : nullptr, high - low};
}

// Marks the sites whose values may reach a variable from before their loop, or a parameter of its header.
static void find_carried(Arena *scratch, Flow *flow) {
    const Function *function = flow->function;
    SiteList *by_loop = ARENA_ARRAY(scratch, SiteList, function->blocks.len);
    VEC_EACH (site, flow->sites) {
        BlockId loop = flow->loops.innermost[site->at.block];
        if (loop != NO_BLOCK) VEC_PUSH(scratch, &by_loop[loop], site);
    }
    Flood flood = flood_create(scratch, flow, false);
    for (BlockId id = 0; id < function->blocks.len; id++) {
        const Block *block = core_block(function, id);
        VEC_EACH (param, block->params)
            flood_from(&flood, *param, flow->holds[*param]);
        VEC_EACH (site, by_loop[id]) {
            if (flood.reached[(*site)->vertex] & (*site)->kind) (*site)->not_stack = OBSTACLE_NEXT_ROUND;
        }
        VEC_EACH (instr, block->instrs)
            flood_from(&flood, instr->result, flow->holds[instr->result]);
    }
}

static ScopeId region_of(const Flow *flow, const Site *site) {
    return flow->region_at[position_of(flow, site->at)];
}

static void find_outliving(Arena *scratch, Flow *flow) {
    Flood flood = flood_create(scratch, flow, false);
    for (uint32_t depth = 1, deeper = flow->depths != nullptr; deeper; depth++) {
        for (VarId var = 1; var < flow->function->vars.len; var++)
            if (flow->depths[var] == depth - 1) flood_from(&flood, var, flow->holds[var]);
        deeper = 0;
        VEC_EACH (site, flow->sites) {
            const Scope *region = &flow->scopes.items[region_of(flow, site)];
            deeper += region->depth > depth;
            if (region->depth != depth || !(flood.reached[site->vertex] & site->kind)) continue;
            site->not_arena = OBSTACLE_OUTLIVES_REGION;
            site->declined_at = region->enter->span;
        }
    }
}

static bool is_pinned_above(const Site *site, Tier tier) {
    return site->is_pinned && site->pin > tier;
}

static Obstacle against_stack(const Flow *flow, const Site *site) {
    if (site_leaves(flow, site) || site_meets(flow, site, FATE_GLOBAL)) return OBSTACLE_ESCAPES;
    if (site->callee) return OBSTACLE_OTHER_FRAME;
    if (site->made.fixed) return OBSTACLE_FIXED;
    if (site->instr->op == OP_PRIMITIVE) return OBSTACLE_UNKNOWN_SIZE;
    if (site_meets(flow, site, FATE_TAIL_CALLED)) return OBSTACLE_TAIL_CALL;
    if (is_pinned_above(site, TIER_STACK)) return OBSTACLE_PINNED;
    return site->not_stack || site->is_pinned ? site->not_stack : site->not_arena;
}

static void fill_stack(const TierPlan *plan, Flow *flow) {
    uint64_t room = graph_is_recursive(&plan->graph, flow->function) ? RECURSIVE_FRAME_LIMIT : FRAME_LIMIT;
    VEC_EACH (site, flow->sites) {
        site->not_stack = against_stack(flow, site);
        if (site->not_stack) continue;
        uint64_t bytes = site_bytes(plan, site, site->instr->args.len);
        site->on_stack = site->is_pinned ? bytes <= PINNED_LIMIT : bytes <= SITE_LIMIT && bytes <= room;
        if (!site->on_stack) site->not_stack = OBSTACLE_TOO_LARGE;
        if (site->on_stack && !site->is_pinned) room -= bytes;
    }
}

static Obstacle against_any_arena(const Flow *flow, const Site *site) {
    if (site_meets(flow, site, FATE_GLOBAL)) return OBSTACLE_ESCAPES;
    if (site->made.fixed) return OBSTACLE_FIXED;
    return is_pinned_above(site, TIER_ARENA) ? OBSTACLE_PINNED : site->not_arena;
}

// The first two are for safety and for peak memory. The others are for speed, which a pin overrules.
static Obstacle against_automatic_arena(const Flow *flow, const Site *site) {
    if (site_meets(flow, site, FATE_TAIL_CALLED)) return OBSTACLE_TAIL_CALL;
    if (site->made.dropped) return OBSTACLE_GARBAGE;
    if (site->is_pinned) return OBSTACLE_NONE;
    if (type_has_buffer(site->made.type)) return OBSTACLE_BUFFER;
    return site->replaces || site_meets(flow, site, FATE_REBUILT) ? OBSTACLE_REUSE : OBSTACLE_NONE;
}

// Returns those that want an automatic arena.
static SiteList state_wishes(Arena *scratch, Flow *flow) {
    SiteList candidates = {};
    VEC_EACH (site, flow->sites) {
        site->not_arena = against_any_arena(flow, site);
        if (site->on_stack || site->not_arena) continue;
        site->scope = region_of(flow, site);
        if (site->scope) continue;
        site->routable = site_leaves(flow, site);
        site->not_arena = site->routable ? OBSTACLE_ESCAPES : against_automatic_arena(flow, site);
        if (!site->not_arena) VEC_PUSH(scratch, &candidates, site);
    }
    return candidates;
}

static bool wants_arena(const Site *site) {
    return site->scope || site->routable;
}

// An allocation goes to the innermost arena or to none, and a callee is told of kinds, not of sites.
static void grant_wishes(SiteRun run, ScopeId innermost) {
    Kinds refused = 0;
    VEC_EACH (site, run) {
        if (!site->made.fixed && (!wants_arena(site) || site->scope != innermost)) refused |= site->kind;
    }
    VEC_EACH (site, run) {
        if (!wants_arena(site) || !(site->kind & refused)) continue;
        site->scope = 0;
        site->routable = false;
        site->not_arena = OBSTACLE_OTHER_ARENA;
    }
}

static void choose(const TierPlan *plan, Flow *flow) {
    regions_find(plan, flow);
    if (flow->sites.len == 0) return;
    Arena *scratch = arena_create();
    find_carried(scratch, flow);
    find_outliving(scratch, flow);
    fill_stack(plan, flow);
    const ScopeId *innermost = arenas_place(scratch, plan, flow, state_wishes(scratch, flow));
    for (uint32_t i = 0; i < flow->sites.len;) {
        Point at = flow->sites.items[i].at;
        SiteRun run = sites_at(flow, at);
        grant_wishes(run, innermost[position_of(flow, at)]);
        i += run.len;
    }
    VEC_EACH (site, flow->sites) {
        if (site->scope) VEC_PUSH(plan->arena, &flow->scopes.items[site->scope].sites, site);
    }
    arena_destroy(scratch);
}

static bool returns_mixture(const TierPlan *plan, const Flow *flow) {
    VEC_EACH (var, flow->strangers) {
        if (flow->fates[*var].of[FATE_RETURNED]) return true;
    }
    VEC_EACH (site, flow->sites) {
        if (site_meets(flow, site, FATE_RETURNED) && !site->routable) return true;
    }
    VEC_EACH (block, flow->function->blocks) {
        VEC_EACH (instr, (*block)->instrs) {
            if (instr->op == OP_CALL && flow->fates[instr->result].of[FATE_RETURNED]
                && plan->flows[instr->callee->id].summary.mixed)
                return true;
        }
    }
    return false;
}

// The arena owns such a result until it closes, so a value that is written to is none: the write would copy.
static bool lies_wholly_in(const TierPlan *plan, const Flow *flow, const Site *call) {
    const Summary *summary = &plan->flows[call->callee->id].summary;
    for (uint32_t i = 0; i < call->callee->params.len; i++)
        if (summary->params[i].of[FATE_RETURNED]) return false;
    SiteRun run = sites_at(flow, call->at);
    VEC_EACH (site, run) {
        if (site->scope != call->scope || site->made.handed_back || site_meets(flow, site, FATE_STORED))
            return false;
    }
    return call == run.items && !summary->mixed;
}

static void find_wholes(const TierPlan *plan, Flow *flow) {
    VEC_EACH (scope, flow->scopes) {
        VEC_EACH (site, scope->sites) {
            if ((*site)->callee && scope->wholes.len < MAX_WHOLES && lies_wholly_in(plan, flow, *site)
                && (!flow->depths || flow->depths[(*site)->instr->result] >= scope->depth))
                VEC_PUSH(plan->arena, &scope->wholes, *site);
        }
    }
}

void homes_choose(const TierPlan *plan, const CallGroup *group) {
    bool mixed = false;
    VEC_EACH (member, group->members) {
        if ((*member)->blocks.len == 0) continue;
        choose(plan, &plan->flows[(*member)->id]);
        mixed |= returns_mixture(plan, &plan->flows[(*member)->id]);
    }
    VEC_EACH (member, group->members)
        plan->flows[(*member)->id].summary.mixed = mixed;
    VEC_EACH (member, group->members)
        find_wholes(plan, &plan->flows[(*member)->id]);
}
