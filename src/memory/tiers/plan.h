// What the steps of tier inference share. They are declared at the end, in the order in which they run.
#pragma once

#include "analysis/graph.h"
#include "analysis/loops.h"
#include "base/components.h"
#include "memory/lives.h"
#include "memory/tiers.h"
#include "memory/tiers/kinds.h"

// What may become of an allocation.
typedef enum {
    FATE_RETURNED,
    FATE_HANDED_BACK, // In an inout parameter.
    FATE_GLOBAL,      // In a cell, a static or C's hands, where nothing is known of its life.
    FATE_STORED,      // In a node or a buffer; or it is written to in place.
    FATE_SHARED,      // It has two owners at once.
    FATE_CROSSES,     // Two threads may retain or release it.
    FATE_DROPPED,     // An owner ends without passing it on.
    FATE_TAIL_CALLED, // It is an argument of a call that must not keep the frame.
    FATE_REBUILT,     // It goes to a callee that could reuse it.
    FATE_COUNT,
} Fate;

// For each fate, the kinds that may meet it.
typedef struct {
    Kinds of[FATE_COUNT];
} Fates;

// Allocations of one type that a function makes and gives to its caller.
typedef struct {
    const Type *type;
    bool returned, handed_back;
    bool fixed; // They are on the heap whatever the caller wants.
    bool many;  // They are made in a loop or a recursion.
    bool dropped, shared, crosses;
} Product;

typedef struct {
    Fates *params;
    Vec(Product) products;
    bool calls_blindly; // It may call C that states no contract, or that may call back.
    bool mixed;         // Its result may hold what is neither static, nor from an argument, nor routable.
} Summary;

// Why a site is not on the stack, or not in an arena.
typedef enum {
    OBSTACLE_NONE,
    OBSTACLE_ESCAPES,
    OBSTACLE_TAIL_CALL,
    OBSTACLE_NEXT_ROUND,
    OBSTACLE_OTHER_FRAME,
    OBSTACLE_UNKNOWN_SIZE,
    OBSTACLE_TOO_LARGE,
    OBSTACLE_PINNED,
    OBSTACLE_FIXED,
    OBSTACLE_OUTLIVES_REGION,
    OBSTACLE_GARBAGE,
    OBSTACLE_BLIND_CALL,
    OBSTACLE_RECURSION,
    OBSTACLE_REUSE,
    OBSTACLE_BUFFER,
    OBSTACLE_TOO_FEW,
    OBSTACLE_OTHER_ARENA,
} Obstacle;

// Before instruction `index` of `block`; the terminator's index is the number of instructions.
typedef struct {
    BlockId block;
    uint32_t index;
} Point;

typedef uint32_t ScopeId; // Indexes Flow.scopes, from 1.

// An instruction that allocates, or one product of a call.
typedef struct Site {
    const Instr *instr;
    Point at;
    Span span;
    const Function *callee;
    uint32_t vertex;
    Kinds kind;
    Product made;
    bool replaces;     // The call takes apart an argument of the same kind.
    bool is_untracked; // Callers are not told of it, so it is on the heap and taken to be shared.
    bool is_pinned;
    Tier pin;

    bool on_stack;
    ScopeId scope; // The arena that it is in, or 0.
    bool routable; // It goes to the caller, who may ask for it in an arena.
    Obstacle not_stack, not_arena;
    Span declined_at;
} Site;

typedef Vec(Site *) SiteList;

// `to` may hold what `from` held, of these kinds. A vertex is a variable, or a site.
typedef struct {
    uint32_t from, to;
    Kinds kinds;
    const Instr *instr; // Null for a jump.
} Edge;

// Where a fate is met.
typedef struct {
    uint32_t vertex;
    Fate fate;
    Kinds kinds;
    BlockId block;
    Span span;
    const Instr *instr; // Null for a terminator or a parameter.
    uint32_t operand;
} Seed;

// A value is passed on to `to` and also used later: it is shared if `to` is kept.
typedef struct {
    Seed seed;
    VarId to;
} Fork;

typedef struct {
    const Instr *instr;
    Tier tier;
    SiteList sites;
    bool from_elsewhere; // Some of the value is not made in this function.
} Pin;

// An arena: a written region or an automatic one.
typedef struct {
    const Region *region;
    const Instr *enter; // Null for an automatic one.
    Point start;
    ScopeId parent;
    uint32_t depth;  // Of a written one, among those that are written.
    SiteList sites;  // Those that are in it.
    SiteList wholes; // Calls whose results lie wholly in it.
} Scope;

// Where an automatic arena opens or closes.
typedef struct {
    ScopeId scope;
    Point at;
    bool opens;
} Bracket;

// A function's graph, and what has been decided of it.
typedef struct {
    Function *function;
    Lives lives;
    Loops loops;
    Kinds *holds;     // By VarId.
    uint32_t *starts; // By BlockId: the position of its first point. One more gives the number of points.
    Summary summary;

    Vec(Site) sites; // In order of position.
    Vec(Edge) edges;
    NodeList *incoming, *outgoing; // By vertex: indexes of edges.
    Vec(Seed) seeds;
    Vec(Fork) forks;
    VarList strangers; // They may hold what no site of this function made.
    Vec(Pin) pins;
    Fates *fates; // By vertex.

    Vec(Scope) scopes;
    ScopeId *region_at;    // By position: the innermost written region.
    uint32_t *depths;      // By VarId: how many written regions hold its whole life.
    Vec(Bracket) brackets; // In order of position.
    Vec(const struct Setting *) settings;
} Flow;

// A function as some callers use it.
typedef struct Setting {
    const Flow *flow;
    Kinds routed; // Its products that go to the caller's arena.
    Kinds shared; // Its products that the caller shares.
    Kinds atomic; // Those that it shares with another thread.
    const Region *region;
    const struct Setting *caller; // The first that asked for it, at the call `at`; or null.
    Point at;
} Setting;

// What a static, a cell or a lazy value gives here may go to another thread.
typedef struct {
    const Flow *flow;
    const Instr *instr;
    Kinds kinds;
} GlobalCrossing;

struct TierPlan {
    Arena *arena;
    CoreProgram *program;
    Layouts *layouts;
    KindTable *kinds;
    CallGraph graph;
    Flow *flows; // By Function.id.
    uint32_t flow_count;
    bool has_entries; // C can call it.
    bool widened;     // Some call was refused the clone that it asked for.
    Vec(GlobalCrossing) crossings;
    Kinds crossing_globals; // All the kinds of those.
};

static inline uint32_t vertex_count(const Flow *flow) {
    return flow->function->vars.len + flow->sites.len;
}

static inline uint32_t position_of(const Flow *flow, Point point) {
    return flow->starts[point.block] + point.index;
}

static inline bool site_meets(const Flow *flow, const Site *site, Fate fate) {
    return flow->fates[site->vertex].of[fate] & site->kind;
}

static inline bool site_leaves(const Flow *flow, const Site *site) {
    return site_meets(flow, site, FATE_RETURNED) || site_meets(flow, site, FATE_HANDED_BACK);
}

static inline bool is_standard(const CoreProgram *program, Span span) {
    return !span.source || source_get(program->context->sources, span.source)->standard;
}

// Carries kinds along the edges, forward or backward, and leaves in `reached` those that came to each vertex.
typedef struct {
    Arena *arena;
    const Flow *flow;
    bool forward;
    Kinds *reached;
    NodeList pending;
} Flood;

// flow.c: the graph, from the summaries that the callees have so far.
void flow_build(Arena *arena, const TierPlan *plan, Flow *flow);
bool call_is_blind(const TierPlan *plan, const Instr *instr);

// fates.c: the graphs and the summaries of a group, at their fixed point.
void fates_solve(const TierPlan *plan, const CallGroup *group);
Flood flood_create(Arena *arena, const Flow *flow, bool forward);
void flood_from(Flood *flood, uint32_t vertex, Kinds kinds);

// pins.c: which sites each pin speaks of; and, at the end, whether they have its tier.
void pins_bind(Arena *arena, const TierPlan *plan, Flow *flow);
void pins_judge(const TierPlan *plan);

// regions.c: the written regions, and which variables outlive them.
void regions_find(const TierPlan *plan, Flow *flow);

// homes.c: the stack, the written regions, and what is left to callers.
void homes_choose(const TierPlan *plan, const CallGroup *group);
uint64_t site_bytes(const TierPlan *plan, const Site *site, uint64_t elements);

// The sites of the instruction at `at`, which are consecutive.
typedef struct {
    Site *items;
    uint32_t len;
} SiteRun;

SiteRun sites_at(const Flow *flow, Point at);

// arenas.c: automatic arenas for those of `candidates` that deserve one. Returns, by position, the innermost
// arena of either sort.
ScopeId *arenas_place(Arena *scratch, const TierPlan *plan, Flow *flow, SiteList candidates);

// crossings.c: what reaches another thread by way of a place whose values are not followed.
void crossings_find(TierPlan *plan);
bool site_crosses(const TierPlan *plan, const Setting *setting, const Site *site);

// settings.c: the ways in which each function is used, from the roots down.
void settings_find(TierPlan *plan);
Tier site_tier(const TierPlan *plan, const Setting *setting, const Site *site);
const Region *site_region(const Setting *setting, const Site *site); // Of one in an arena.
Kinds routed_at(const Flow *flow, Kinds routed, Point call);

// budgets.c
void budgets_judge(const TierPlan *plan);

// why.c: why the site cannot have the tier `wanted`.
Explanation explain_site(const TierPlan *plan, const Setting *setting, const Site *site, Tier wanted);
