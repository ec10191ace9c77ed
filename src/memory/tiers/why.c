// Explanations: the shortest way from a site to the thing that keeps it from a cheaper tier.
#include "analysis/threads.h"
#include "memory/tiers/plan.h"

enum { MAX_CALLS = 8, MAX_CAUSES = 12 };

typedef struct {
    Arena *arena;
    const TierPlan *plan;
    Explanation result;
} Teller;

// What a search looks for: a seed of one of `fates`, or a variable that outlives a region or a round of a
// loop.
typedef struct {
    unsigned fates;
    uint32_t depth;
    BlockId loop;
} Goal;

static const unsigned LEAVING = 1U << FATE_RETURNED | 1U << FATE_HANDED_BACK;

static void tell(Teller *teller, Span span, const char *text) {
    Causes *causes = &teller->result.causes;
    if (causes->len && VEC_LAST(*causes).span.start == span.start
        && VEC_LAST(*causes).span.source == span.source
        && text_equal(text_of(VEC_LAST(*causes).text), text_of(text)))
        return;
    if (causes->len == MAX_CAUSES) causes->len--;
    if (span.source) VEC_PUSH(teller->arena, causes, (Label){span, text});
}

static void suggest(Teller *teller, const char *repair) {
    VEC_PUSH(teller->arena, &teller->result.repairs, repair);
}

static const char *named(const Teller *teller, const char *format, const Function *function) {
    return arena_format(teller->arena, "%s `%s`", format, written_name(teller->arena, function));
}

static void tell_edge(Teller *teller, const Flow *flow, const Edge *edge) {
    const Instr *instr = edge->instr;
    const Var *to = core_var(flow->function, edge->to);
    if (edge->from >= flow->function->vars.len) return;
    if (instr && instr->op == OP_CALL)
        tell(teller, instr->span, named(teller, "it passes through", instr->callee));
    else if (instr && (instr->op == OP_CONSTRUCT || instr->op == OP_ELEMENTS))
        tell(teller, instr->span,
             arena_format(teller->arena, "it becomes part of this `%s`",
                          type_show(teller->arena, to->type, (NameList){})));
    else if (to->name)
        tell(teller, instr ? instr->span : to->span,
             arena_format(teller->arena, "`%s` holds it", to->name->text));
}

static bool outlives(const Flow *flow, Goal goal, uint32_t vertex) {
    if (vertex >= flow->function->vars.len) return false;
    if (goal.depth) return flow->depths[vertex] < goal.depth;
    BlockId home = flow->lives.definitions.block[vertex];
    return goal.loop && (home < goal.loop || (home == goal.loop && !flow->lives.definitions.instr[vertex]));
}

typedef struct {
    bool found;
    uint32_t vertex;
    const Seed *seed;
} Finding;

// Tells the steps of the way, but not its end.
static Finding search(Teller *teller, const Flow *flow, uint32_t start, Kinds kind, Goal goal) {
    const Seed **seeds = ARENA_ARRAY(teller->arena, const Seed *, vertex_count(flow));
    const Edge **came_by = ARENA_ARRAY(teller->arena, const Edge *, vertex_count(flow));
    VEC_EACH (seed, flow->seeds) {
        if (goal.fates >> seed->fate & 1 && seed->kinds & kind && !seeds[seed->vertex])
            seeds[seed->vertex] = seed;
    }
    NodeList queue = {};
    VEC_PUSH(teller->arena, &queue, start);
    uint32_t next = 0;
    for (; next < queue.len && !seeds[queue.items[next]] && !outlives(flow, goal, queue.items[next]);
         next++) {
        VEC_EACH (index, flow->outgoing[queue.items[next]]) {
            const Edge *edge = &flow->edges.items[*index];
            if (!(edge->kinds & kind) || came_by[edge->to] || edge->to == start) continue;
            came_by[edge->to] = edge;
            VEC_PUSH(teller->arena, &queue, edge->to);
        }
    }
    if (next == queue.len) return (Finding){};
    Vec(const Edge *) way = {};
    for (uint32_t vertex = queue.items[next]; came_by[vertex]; vertex = came_by[vertex]->from)
        VEC_PUSH(teller->arena, &way, came_by[vertex]);
    while (way.len)
        tell_edge(teller, flow, VEC_POP(&way));
    return (Finding){true, queue.items[next], seeds[queue.items[next]]};
}

static const char *describe_keeper(const Teller *teller, const Instr *instr) {
    if (instr->op == OP_STATIC) return "a static variable keeps it";
    if (instr->op == OP_CALL)
        return named(teller, "its contract lets C keep it after the call of", instr->callee);
    if (instr->primitive == PRIM_CELL_NEW || instr->primitive == PRIM_CELL_EXCHANGE)
        return "it is put in a cell, from which any owner of the cell may take it";
    return "a raw pointer may reach it";
}

static const char *describe_seed(const Teller *teller, const Flow *flow, const Seed *seed) {
    const Instr *instr = seed->instr;
    if (instr && call_launch(instr) == LAUNCH_THREAD) return "this `spawn` gives it to a thread";
    if (instr && instr_launches(instr)) return "tasks on several threads keep it";
    if (seed->fate == FATE_CROSSES) return "it is put in a channel or a mutex, which threads share";
    bool is_kept =
        instr
        && (instr->op == OP_STATIC || (instr->op == OP_CALL && instr->callee->kind == FUNCTION_FOREIGN)
            || (instr->op == OP_PRIMITIVE && primitive_info(instr->primitive)->flags & PRIM_EFFECT));
    if (is_kept) return describe_keeper(teller, instr);
    if (seed->fate == FATE_RETURNED) return named(teller, "it is returned from", flow->function);
    if (seed->fate == FATE_HANDED_BACK) return "it goes to the caller in this inout parameter";
    if (seed->fate == FATE_TAIL_CALLED)
        return "it is passed to a tail call, which keeps nothing of this call alive";
    if (instr && instr->op == OP_SHARE) return "`share` gives it a second owner";
    if (instr && (repeats_operand(instr) || appends_operand(instr))) return "it is copied into an array";
    return "it is kept here and still used elsewhere, so it has two owners";
}

// Follows the value into the callees in which it meets its fate.
static const Seed *follow(Teller *teller, const Flow *flow, uint32_t vertex, Kinds kind, unsigned fates) {
    for (uint32_t calls = 0;; calls++) {
        const Seed *seed = search(teller, flow, vertex, kind, (Goal){.fates = fates}).seed;
        if (!seed) return nullptr;
        const Instr *call = seed->instr;
        if (!call || call->op != OP_CALL || call->callee->kind != FUNCTION_BODY
            || seed->fate == FATE_TAIL_CALLED || seed->operand == UINT32_MAX || instr_launches(call)) {
            tell(teller, seed->span, describe_seed(teller, flow, seed));
            return seed;
        }
        tell(teller, seed->span, named(teller, "it is passed to", call->callee));
        if (calls == MAX_CALLS) return seed;
        flow = &teller->plan->flows[call->callee->id];
        vertex = call->callee->params.items[seed->operand];
        fates = 1U << seed->fate;
    }
}

// Moves to the product of the call that this setting was made for. False if there is none.
static bool go_to_caller(Teller *teller, const Setting **setting, const Site **site) {
    follow(teller, (*setting)->flow, (*site)->vertex, (*site)->kind, LEAVING);
    if (!(*setting)->caller) return false;
    SiteRun run = sites_at((*setting)->caller->flow, (*setting)->at);
    VEC_EACH (product, run) {
        bool is_another = product->made.fixed && !product->is_untracked && (*site)->routable;
        if (product->made.type != (*site)->made.type || is_another) continue;
        *setting = (*setting)->caller;
        *site = product;
        tell(teller, product->span, named(teller, "it comes to this call in", (*setting)->flow->function));
        return true;
    }
    return false;
}

static void explain_cycle(Teller *teller, const Site *site) {
    const Type *cell = cycle_through(teller->plan->kinds, site->made.type);
    teller->result.verdict = "it may lie on a cycle, which counting alone would never free";
    tell(teller, site->span,
         arena_format(teller->arena, "`%s` can reach itself through `%s`",
                      type_show(teller->arena, site->made.type, (NameList){}),
                      type_show(teller->arena, cell, (NameList){})));
    suggest(teller, "keep the values in an array, and let them name each other by index; none is then freed "
                    "before the array is");
    suggest(teller, "move the cell out of the type that it holds");
}

static void explain_sharing(Teller *teller, const Setting *setting, const Site *site) {
    teller->result.verdict = "it may have several owners, so it is counted";
    while (!follow(teller, setting->flow, site->vertex, site->kind, 1U << FATE_SHARED)) {
        if (site->is_untracked) {
            tell(teller, site->span,
                 named(teller, "it is not followed further, among the many types that leave",
                       setting->flow->function));
            break;
        }
        if (site->made.shared) {
            tell(teller, site->span,
                 arena_format(teller->arena, "%s gives it a second owner",
                              named(teller, "the function", site->callee)));
            break;
        }
        if (site->is_pinned && site->pin > TIER_UNIQUE)
            tell(teller, site->span, "a pin asks for it to be counted");
        if (!site_leaves(setting->flow, site) || !go_to_caller(teller, &setting, &site)) break;
    }
    suggest(teller, "finish reading the value before it is stored, so that storing moves it");
    suggest(teller,
            "keep the small part that is needed later, such as a length or a key, instead of the value");
    suggest(teller, "pass it on once, as a `sink`, and mark it `unique` to keep it so");
}

static void explain_global_crossing(Teller *teller, Kinds kind) {
    VEC_EACH (crossing, teller->plan->crossings) {
        if (!(crossing->kinds & kind)) continue;
        const Instr *instr = crossing->instr;
        tell(teller, instr->span,
             instr->callee ? named(teller, "it may be what is read from", instr->callee)
                           : "it may be what is taken from this cell");
        if (!follow(teller, crossing->flow, instr->result, kind, 1U << FATE_CROSSES))
            tell(teller, instr->span, "a thread or a task runs this code");
        return;
    }
}

static void explain_crossing(Teller *teller, const Setting *setting, const Site *site) {
    const TierPlan *plan = teller->plan;
    teller->result.verdict = "two threads may retain or release it, so its count is atomic";
    while (!follow(teller, setting->flow, site->vertex, site->kind, 1U << FATE_CROSSES)) {
        if (site->made.crosses) {
            tell(teller, site->span,
                 arena_format(teller->arena, "%s gives it to another thread",
                              named(teller, "the function", site->callee)));
            break;
        }
        if (site->is_pinned && site->pin == TIER_ATOMIC) tell(teller, site->span, "a pin asks for this tier");
        bool is_global = site->kind & plan->crossing_globals
                         && follow(teller, setting->flow, site->vertex, site->kind, 1U << FATE_GLOBAL);
        if (!is_global && site_leaves(setting->flow, site) && go_to_caller(teller, &setting, &site)) continue;
        explain_global_crossing(teller, site->kind);
        break;
    }
    suggest(teller, "make the value in the thread that uses it");
    suggest(teller, "let tasks only read it, and give back a small result that is computed from it");
}

static const char *describe_obstacle(Obstacle obstacle) {
    switch (obstacle) {
    case OBSTACLE_NONE:
        return "nothing keeps it from a cheaper tier";
    case OBSTACLE_ESCAPES:
        return "it outlives the function that makes it";
    case OBSTACLE_TAIL_CALL:
        return "it is passed to a tail call, before which the frame and its arenas must end";
    case OBSTACLE_NEXT_ROUND:
        return "it may still be alive when its loop makes the next one";
    case OBSTACLE_OTHER_FRAME:
        return "a callee makes it, whose frame has ended by the time that it is used";
    case OBSTACLE_UNKNOWN_SIZE:
        return "its size is known only when the program runs";
    case OBSTACLE_TOO_LARGE:
        return "it would make the frame too large";
    case OBSTACLE_PINNED:
        return "a pin asks for a costlier tier";
    case OBSTACLE_FIXED:
        return "cells, cycles, what C makes, what a callee keeps or pins and what is not followed are always "
               "on the heap";
    case OBSTACLE_OUTLIVES_REGION:
        return "it outlives its region, so it goes to the heap";
    case OBSTACLE_GARBAGE:
        return "some of these die while more are made, so an automatic arena would grow with the garbage";
    case OBSTACLE_BLIND_CALL:
        return "the arena would cover a foreign call that states no contract, or that may call back";
    case OBSTACLE_RECURSION:
        return "the arena would stay open across a recursive call, and keep its garbage at every level";
    case OBSTACLE_REUSE:
        return "it is rebuilt in place, which is cheaper than an arena";
    case OBSTACLE_BUFFER:
        return "arrays and strings go only to regions that are written";
    case OBSTACLE_TOO_FEW:
        return "it is too few nodes to pay for an arena";
    case OBSTACLE_OTHER_ARENA:
        return "another arena, which closes sooner, is the innermost where it is made";
    }
    internal_error("corrupt obstacle %d", (int)obstacle);
}

static void tell_survivor(Teller *teller, const Flow *flow, const Site *site, Goal goal, const char *what) {
    Finding finding = search(teller, flow, site->vertex, site->kind, goal);
    if (!finding.found) return;
    const Var *var = core_var(flow->function, finding.vertex);
    const char *name = var->name ? arena_format(teller->arena, "`%s`", var->name->text) : "this value";
    tell(teller, var->span, arena_format(teller->arena, "%s outlives %s", name, what));
}

static void explain_obstacle(Teller *teller, const Flow *flow, const Site *site, Obstacle obstacle) {
    if (obstacle == OBSTACLE_ESCAPES) {
        bool is_global = site_meets(flow, site, FATE_GLOBAL);
        const Seed *seed =
            follow(teller, flow, site->vertex, site->kind, is_global ? 1U << FATE_GLOBAL : LEAVING);
        if (is_global && seed && seed->instr && seed->instr->op == OP_CALL
            && seed->instr->callee->kind == FUNCTION_FOREIGN)
            suggest(teller, "if C does not keep it, say `borrow` in the import");
        suggest(teller, is_global ? "keep a small copy of what is needed instead of the value"
                                  : "return a small result that is computed from it instead");
    } else if (obstacle == OBSTACLE_TAIL_CALL) {
        follow(teller, flow, site->vertex, site->kind, 1U << FATE_TAIL_CALLED);
        suggest(teller, "write the recursion as a loop");
    } else if (obstacle == OBSTACLE_NEXT_ROUND) {
        tell_survivor(teller, flow, site, (Goal){.loop = flow->loops.innermost[site->at.block]}, "the round");
        suggest(teller, "declare the variable inside the loop");
    } else if (obstacle == OBSTACLE_OUTLIVES_REGION) {
        uint32_t depth = flow->scopes.items[flow->region_at[position_of(flow, site->at)]].depth;
        tell_survivor(teller, flow, site, (Goal){.depth = depth}, "the region");
        suggest(teller, "let the region give a small result that is computed from it");
        suggest(teller,
                "widen the region to cover its last use; this can raise peak memory, since all of its "
                "garbage then stays that long");
    } else if (obstacle == OBSTACLE_BLIND_CALL) {
        suggest(teller, "move the foreign call before the value is made or after its last use");
    } else if (obstacle == OBSTACLE_RECURSION) {
        suggest(teller, "finish with the value before the recursive call");
    } else if (obstacle == OBSTACLE_OTHER_FRAME && !is_standard(teller->plan->program, site->callee->span)) {
        suggest(teller, "write its constructors in this function");
    } else if (obstacle == OBSTACLE_TOO_LARGE && !site->is_pinned) {
        suggest(teller, "`pin(T0)` allows up to 64 KiB; each call in progress then takes that much stack");
    }
}

static void explain_heap(Teller *teller, const Setting *setting, const Site *site) {
    bool reaches_caller = true;
    while (site->routable && reaches_caller)
        reaches_caller = go_to_caller(teller, &setting, &site);
    Obstacle obstacle = site->not_arena;
    teller->result.declined =
        (Label){site->declined_at.source ? site->declined_at : site->span, describe_obstacle(obstacle)};
    if (reaches_caller) explain_obstacle(teller, setting->flow, site, obstacle);
    if (obstacle >= OBSTACLE_GARBAGE || !reaches_caller)
        suggest(teller, "write `region NAME do` around the statements that make and use it; this can raise "
                        "peak memory, since a region frees nothing and reuses no node until it ends");
}

Explanation explain_site(const TierPlan *plan, const Setting *setting, const Site *site, Tier wanted) {
    Teller teller = {.arena = plan->arena, .plan = plan};
    Tier tier = site_tier(plan, setting, site);
    if (tier == TIER_STACK) {
        teller.result.verdict = "its size is small and known, and it does not outlive its frame";
    } else if (cycle_through(plan->kinds, site->made.type)) {
        explain_cycle(&teller, site);
    } else if (tier == TIER_ATOMIC && site_crosses(plan, setting, site)) {
        explain_crossing(&teller, setting, site);
    } else if (wanted == TIER_STACK) {
        teller.result.verdict = arena_format(plan->arena, "it is not on the stack because %s",
                                             describe_obstacle(site->not_stack));
        explain_obstacle(&teller, setting->flow, site, site->not_stack);
    } else if (wanted == TIER_ARENA) {
        teller.result.verdict = "it is on the heap because no arena is sure to serve it better";
        explain_heap(&teller, setting, site);
    } else if (site->is_pinned && site->pin == tier && tier > TIER_UNIQUE) {
        teller.result.verdict = "a pin asks for this tier";
    } else {
        explain_sharing(&teller, setting, site);
    }
    return teller.result;
}

Explanation tiers_explain(const TierPlan *plan, const TierRow *row) {
    Explanation why =
        explain_site(plan, row->setting, row->site, row->tier == TIER_STACK ? TIER_STACK : row->tier - 1);
    if (row->tier == TIER_ARENA) {
        Symbol region = site_region(row->setting, row->site)->name;
        why.verdict = arena_format(plan->arena, "it dies within %s; %s",
                                   region ? arena_format(plan->arena, "region `%s`", region->text)
                                          : "an automatic arena",
                                   why.verdict);
    }
    if (row->tier == TIER_COUNTED)
        why.declined = explain_site(plan, row->setting, row->site, TIER_ARENA).declined;
    return why;
}
