// Automatic arenas.
//
// Sites whose values meet share one. It opens before the first variable that may hold any of them, and is
// needed for as long as one is live. It closes as soon as it is not needed and is the innermost, so arenas
// always nest.
#include "memory/tiers/plan.h"

#define PAST_THE_END UINT32_MAX

typedef Vec(Point) PointList;

typedef struct {
    SiteList sites;
    PointList mentions; // Of the variables that hold its values.
    Vec(const Seed *) drops;
    Point start;
} Cluster;

// An arena is needed in a block by the instructions, and the terminator, whose indexes are below `until`.
typedef struct {
    ScopeId scope;
    uint32_t until;
} Need;

typedef Vec(Need) NeedList;

typedef struct {
    Arena *scratch;
    const TierPlan *plan;
    Flow *flow;
    Kinds *held;        // By vertex: the kinds of the candidates that it may hold.
    uint32_t *leader;   // By vertex, for union and find.
    Cluster **clusters; // By leader.
    Point at;
    // By position: the index of the next such call in its block, or PAST_THE_END.
    uint32_t *next_blind, *next_recursive;
    uint32_t *until, *seen_for; // By BlockId, for the cluster numbered `stamp`.
    uint32_t stamp;
    NeedList *needs;  // By BlockId.
    ScopeId *opening; // By position: the first arena that opens there.
    NodeList also;    // By ScopeId: the next that opens at the same point.
} Placing;

static uint32_t leader_of(const Placing *placing, uint32_t vertex) {
    while (placing->leader[vertex] != vertex)
        vertex = placing->leader[vertex] = placing->leader[placing->leader[vertex]];
    return vertex;
}

static Cluster *cluster_of(const Placing *placing, uint32_t vertex) {
    return placing->held[vertex] ? placing->clusters[leader_of(placing, vertex)] : nullptr;
}

static void form_clusters(Placing *placing, SiteList candidates) {
    const Flow *flow = placing->flow;
    Flood flood = flood_create(placing->scratch, flow, true);
    VEC_EACH (site, candidates)
        flood_from(&flood, (*site)->vertex, (*site)->kind);
    placing->held = flood.reached;
    for (uint32_t vertex = 0; vertex < vertex_count(flow); vertex++)
        placing->leader[vertex] = vertex;
    VEC_EACH (edge, flow->edges) {
        if (placing->held[edge->from] & edge->kinds)
            placing->leader[leader_of(placing, edge->from)] = leader_of(placing, edge->to);
    }
    VEC_EACH (site, candidates) {
        Cluster **cluster = &placing->clusters[leader_of(placing, (*site)->vertex)];
        if (!*cluster) *cluster = ARENA_NEW(placing->scratch, Cluster, .start = (*site)->at);
        VEC_PUSH(placing->scratch, &(*cluster)->sites, *site);
        VEC_PUSH(placing->scratch, &(*cluster)->mentions, (Point){(*site)->at.block, (*site)->at.index + 1});
    }
    VEC_EACH (seed, flow->seeds) {
        if (seed->fate == FATE_DROPPED && placing->held[seed->vertex] & seed->kinds)
            VEC_PUSH(placing->scratch, &cluster_of(placing, seed->vertex)->drops, seed);
    }
}

static Point end_of(const Flow *flow, BlockId block) {
    return (Point){block, core_block(flow->function, block)->instrs.len};
}

static void open_before(const Flow *flow, Cluster *cluster, Point point) {
    const Cfg *cfg = &flow->lives.cfg;
    if (position_of(flow, point) < position_of(flow, cluster->start)
        && cfg_dominates(cfg, point.block, cluster->start.block))
        cluster->start = point;
    while (!cfg_dominates(cfg, cluster->start.block, point.block))
        cluster->start = end_of(flow, cfg->dominator[cluster->start.block]);
}

static VarId mention(void *user, VarId var) {
    Placing *placing = user;
    Cluster *cluster = cluster_of(placing, var);
    if (!cluster) return var;
    open_before(placing->flow, cluster, placing->at);
    VEC_PUSH(placing->scratch, &cluster->mentions, (Point){placing->at.block, placing->at.index + 1});
    return var;
}

static void find_mentions(Placing *placing, BlockId id) {
    const Flow *flow = placing->flow;
    const Block *block = core_block(flow->function, id);
    VEC_EACH (param, block->params) {
        Cluster *cluster = cluster_of(placing, *param);
        if (!cluster) continue;
        open_before(flow, cluster, end_of(flow, flow->lives.cfg.dominator[id]));
        VEC_PUSH(placing->scratch, &cluster->mentions, (Point){id, 0});
    }
    for (placing->at = (Point){id, 0}; placing->at.index < block->instrs.len; placing->at.index++) {
        Instr *instr = &block->instrs.items[placing->at.index];
        operands_visit(instr->args, mention, placing);
        mention(placing, instr->result);
    }
    operands_visit(block->end.args, mention, placing);
    VEC_EACH (slot, flow->lives.lenders[id])
        mention(placing, *slot);
}

static void find_barriers(const Placing *placing, BlockId id) {
    const Flow *flow = placing->flow;
    InstrList instrs = core_block(flow->function, id)->instrs;
    uint32_t *blind = &placing->next_blind[flow->starts[id]],
             *recursive = &placing->next_recursive[flow->starts[id]];
    blind[instrs.len] = recursive[instrs.len] = PAST_THE_END;
    for (uint32_t i = instrs.len; i-- > 0;) {
        const Instr *instr = &instrs.items[i];
        bool recurses =
            instr->op == OP_CALL && graph_same_group(&placing->plan->graph, flow->function, instr->callee);
        blind[i] = call_is_blind(placing->plan, instr) ? i : blind[i + 1];
        recursive[i] = recurses ? i : recursive[i + 1];
    }
}

// The outermost loop around `block` that runs wholly within the arena, or NO_BLOCK.
static BlockId loop_within(const Flow *flow, const Cluster *cluster, BlockId block) {
    BlockId found = NO_BLOCK;
    for (BlockId loop = flow->loops.innermost[block]; loop != NO_BLOCK && loop > cluster->start.block;
         loop = flow->loops.outer[loop])
        found = loop;
    return found;
}

static void decline(const Cluster *cluster, Obstacle obstacle, Span span) {
    VEC_EACH (site, cluster->sites) {
        (*site)->not_arena = obstacle;
        (*site)->declined_at = span;
    }
}

// Where a loop that adds to the arena also lets go of what is in it; or null.
static const Seed *find_garbage(const Placing *placing, const Cluster *cluster) {
    Map filling = {};
    VEC_EACH (site, cluster->sites) {
        BlockId loop = loop_within(placing->flow, cluster, (*site)->at.block);
        if (loop != NO_BLOCK) map_put(placing->scratch, &filling, loop, *site);
    }
    VEC_EACH (drop, cluster->drops) {
        if (map_get(&filling, loop_within(placing->flow, cluster, (*drop)->block))) return *drop;
    }
    return nullptr;
}

static bool is_pinned(const Cluster *cluster) {
    VEC_EACH (site, cluster->sites) {
        if ((*site)->is_pinned) return true;
    }
    return false;
}

static bool is_worthwhile(const Placing *placing, const Cluster *cluster) {
    VEC_EACH (site, cluster->sites) {
        const Function *callee = (*site)->callee;
        if ((*site)->made.many || (callee && !is_standard(placing->plan->program, callee->span))
            || loop_within(placing->flow, cluster, (*site)->at.block) != NO_BLOCK)
            return true;
    }
    return is_pinned(cluster);
}

static void need(Placing *placing, BlockList *blocks, Point point) {
    if (placing->seen_for[point.block] != placing->stamp) {
        placing->seen_for[point.block] = placing->stamp;
        placing->until[point.block] = 0;
        VEC_PUSH(placing->scratch, blocks, point.block);
    }
    if (placing->until[point.block] < point.index) placing->until[point.block] = point.index;
}

// The blocks in which the arena is needed, each with its `until`.
static BlockList find_extent(Placing *placing, const Cluster *cluster) {
    BlockList blocks = {};
    placing->stamp++;
    VEC_EACH (point, cluster->mentions)
        need(placing, &blocks, *point);
    for (uint32_t i = 0; i < blocks.len; i++) {
        if (blocks.items[i] == cluster->start.block) continue;
        VEC_EACH (before, placing->flow->lives.cfg.predecessors[blocks.items[i]])
            need(placing, &blocks, (Point){*before, PAST_THE_END});
    }
    return blocks;
}

static const Instr *find_call(const Placing *placing, const uint32_t *next, Point start, BlockList extent) {
    VEC_EACH (block, extent) {
        uint32_t index = next[position_of(placing->flow, *block == start.block ? start : (Point){*block, 0})];
        if (index < placing->until[*block])
            return &core_block(placing->flow->function, *block)->instrs.items[index];
    }
    return nullptr;
}

static void adopt(Placing *placing, const Cluster *cluster, BlockList extent) {
    static const Region AUTOMATIC = {};
    Flow *flow = placing->flow;
    ScopeId scope = flow->scopes.len;
    VEC_PUSH(placing->plan->arena, &flow->scopes, (Scope){.region = &AUTOMATIC, .start = cluster->start});
    VEC_EACH (site, cluster->sites)
        (*site)->scope = scope;
    VEC_EACH (block, extent)
        VEC_PUSH(placing->scratch, &placing->needs[*block], (Need){scope, placing->until[*block]});
    while (placing->also.len <= scope)
        VEC_PUSH(placing->scratch, &placing->also, 0);
    placing->also.items[scope] = placing->opening[position_of(flow, cluster->start)];
    placing->opening[position_of(flow, cluster->start)] = scope;
}

static void consider_extent(Placing *placing, const Cluster *cluster, BlockList extent) {
    const Instr *blind = find_call(placing, placing->next_blind, cluster->start, extent);
    const Instr *recursive = find_call(placing, placing->next_recursive, cluster->start, extent);
    if (is_pinned(cluster) || (!blind && !recursive))
        adopt(placing, cluster, extent);
    else if (blind)
        decline(cluster, OBSTACLE_BLIND_CALL, blind->span);
    else
        decline(cluster, OBSTACLE_RECURSION, recursive->span);
}

static void consider(Placing *placing, const Cluster *cluster) {
    const Seed *garbage = find_garbage(placing, cluster);
    if (placing->flow->region_at[position_of(placing->flow, cluster->start)]) {
        decline(cluster, OBSTACLE_OTHER_ARENA, (Span){});
    } else if (garbage) {
        decline(cluster, OBSTACLE_GARBAGE, garbage->span);
    } else if (!is_worthwhile(placing, cluster)) {
        decline(cluster, OBSTACLE_TOO_FEW, (Span){});
    } else {
        consider_extent(placing, cluster, find_extent(placing, cluster));
    }
}

// A forward walk with the stack of open arenas.
typedef struct {
    const Placing *placing;
    ScopeId *innermost; // By position.
    uint32_t *until;    // By ScopeId, in the block in hand; 0 where it is not needed.
    ScopeId top;
} Nesting;

static void close_unneeded(Nesting *nesting, Point at) {
    Flow *flow = nesting->placing->flow;
    while (nesting->top && !flow->scopes.items[nesting->top].enter
           && nesting->until[nesting->top] <= at.index) {
        VEC_PUSH(nesting->placing->plan->arena, &flow->brackets, (Bracket){nesting->top, at, false});
        nesting->top = flow->scopes.items[nesting->top].parent;
    }
}

static void push(Nesting *nesting, ScopeId scope) {
    nesting->placing->flow->scopes.items[scope].parent = nesting->top;
    nesting->top = scope;
}

static void nest_point(Nesting *nesting, const Block *block, Point at) {
    const Placing *placing = nesting->placing;
    Flow *flow = placing->flow;
    uint32_t position = position_of(flow, at);
    close_unneeded(nesting, at);
    for (ScopeId scope = placing->opening[position]; scope; scope = placing->also.items[scope]) {
        VEC_PUSH(placing->plan->arena, &flow->brackets, (Bracket){scope, at, true});
        push(nesting, scope);
    }
    nesting->innermost[position] = nesting->top;
    if (at.index == block->instrs.len) return;
    if (block->instrs.items[at.index].op == OP_ENTER) push(nesting, flow->region_at[position + 1]);
    if (block->instrs.items[at.index].op == OP_LEAVE) nesting->top = flow->scopes.items[nesting->top].parent;
}

static void nest_block(Nesting *nesting, BlockId id) {
    const Flow *flow = nesting->placing->flow;
    const Block *block = core_block(flow->function, id);
    NeedList needs = nesting->placing->needs[id];
    nesting->top =
        id ? nesting->innermost[flow->starts[flow->lives.cfg.predecessors[id].items[0] + 1] - 1] : 0;
    VEC_EACH (need, needs)
        nesting->until[need->scope] = need->until;
    for (uint32_t index = 0; index <= block->instrs.len; index++)
        nest_point(nesting, block, (Point){id, index});
    VEC_EACH (need, needs)
        nesting->until[need->scope] = 0;
}

ScopeId *arenas_place(Arena *scratch, const TierPlan *plan, Flow *flow, SiteList candidates) {
    if (candidates.len == 0) return flow->region_at;
    uint32_t blocks = flow->function->blocks.len, points = flow->starts[blocks];
    Placing placing = {
        .scratch = scratch,
        .plan = plan,
        .flow = flow,
        .leader = ARENA_ARRAY(scratch, uint32_t, vertex_count(flow)),
        .clusters = ARENA_ARRAY(scratch, Cluster *, vertex_count(flow)),
        .next_blind = ARENA_ARRAY(scratch, uint32_t, points),
        .next_recursive = ARENA_ARRAY(scratch, uint32_t, points),
        .until = ARENA_ARRAY(scratch, uint32_t, blocks),
        .seen_for = ARENA_ARRAY(scratch, uint32_t, blocks),
        .needs = ARENA_ARRAY(scratch, NeedList, blocks),
        .opening = ARENA_ARRAY(scratch, ScopeId, points),
    };
    form_clusters(&placing, candidates);
    for (BlockId id = 0; id < blocks; id++) {
        find_mentions(&placing, id);
        find_barriers(&placing, id);
    }
    VEC_EACH (site, candidates) {
        const Cluster *cluster = cluster_of(&placing, (*site)->vertex);
        if (cluster && cluster->sites.items[0] == *site) consider(&placing, cluster);
    }
    Nesting nesting = {&placing, ARENA_ARRAY(scratch, ScopeId, points),
                       ARENA_ARRAY(scratch, uint32_t, flow->scopes.len), 0};
    for (BlockId id = 0; id < blocks; id++)
        nest_block(&nesting, id);
    return nesting.innermost;
}
