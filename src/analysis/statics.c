#include "analysis/statics.h"

#include "analysis/definitions.h"
#include "core/build.h"

struct Statics {
    Arena *arena;
    const CoreProgram *program;
    CallSites *sites;
    Paths paths;
    StaticUseList uses;
    Map uses_of; // From a static to its StaticUseList.
    Map reached; // By path and kind: a Map from each node to its Access.
};

static void note_use(Statics *statics, StaticUse use) {
    const Function *variable = use.path->variable;
    StaticUseList *uses = map_get(&statics->uses_of, variable->id);
    if (!uses)
        map_put(statics->arena, &statics->uses_of, variable->id,
                uses = ARENA_NEW(statics->arena, StaticUseList));
    VEC_PUSH(statics->arena, uses, use);
    VEC_PUSH(statics->arena, &statics->uses, use);
}

static void find_uses(Statics *statics, const Function *function) {
    const Instr **definitions = definitions_find(statics->arena, function);
    VEC_EACH (block, function->blocks)
        VEC_EACH (instr, (*block)->instrs)
            for (uint32_t i = 0; i < instr->args.len; i++) {
                const Operand *place = &instr->args.items[i];
                const Instr *root = definitions[place->var];
                if (!root || root->op != OP_STATIC) continue;
                Path *path = path_static(&statics->paths, root->callee, NO_VAR);
                VEC_EACH (step, place->steps)
                    path = path_step(&statics->paths, path, step, definitions[step->index]);
                note_use(statics, (StaticUse){function, instr, i, path});
            }
}

Statics *statics_find(Arena *arena, const CoreProgram *program, CallSites *sites) {
    Statics *statics = ARENA_NEW(arena, Statics, arena, program, sites, {arena, program});
    VEC_EACH (function, program->functions)
        if (function_has_op(*function, OP_STATIC)) find_uses(statics, *function);
    return statics;
}

StaticUseList statics_uses(const Statics *statics) {
    return statics->uses;
}

// A closure may write to whatever place it captures.
static bool use_writes(const StaticUse *use) {
    return use->instr->op == OP_CLOSURE || changes_place(use->function, use->instr, use->index);
}

static bool use_counts(const StaticUse *use, const Path *path, AccessKind kind) {
    if (kind >= ACCESS_WRITE && !use_writes(use)) return false;
    return kind == ACCESS_REPLACE ? path_contains(use->path, path) : paths_overlap(use->path, path);
}

typedef struct {
    Statics *statics;
    const RunGraph *graph;
    AccessKind kind;
    Map *reached;
    NodeList queue;
} Search;

static void reach(Search *search, uint32_t node, Access access) {
    Arena *arena = search->statics->arena;
    FunctionList functions = search->statics->program->functions;
    access.function = node < functions.len ? functions.items[node] : nullptr;
    access.by_release |= access.function && access.function->is_dropper;
    access.by_callback |= node == search->graph->c_node;
    if (map_get(search->reached, node)) return;
    if (search->kind == ACCESS_BY_NAME && (access.by_release || access.by_callback)) return;
    map_put(arena, search->reached, node, arena_copy(arena, &access, sizeof access));
    VEC_PUSH(arena, &search->queue, node);
}

// The search spreads outward from the uses, so it costs only as much as reaches them.
static Map *find_reachers(Statics *statics, const Path *path, AccessKind kind) {
    Search search = {statics, call_run_graph(statics->sites), kind, ARENA_NEW(statics->arena, Map)};
    const StaticUseList *uses = map_get(&statics->uses_of, path->variable->id);
    for (uint32_t i = 0; uses && i < uses->len; i++) {
        const StaticUse *use = &uses->items[i];
        if (use_counts(use, path, kind))
            reach(&search, use->function->id,
                  (Access){.instr = use->instr,
                           .place = &use->instr->args.items[use->index],
                           .writes = use_writes(use)});
    }
    for (uint32_t i = 0; i < search.queue.len; i++) {
        const Access *next = map_get(search.reached, search.queue.items[i]);
        VEC_EACH (caller, search.graph->callers[search.queue.items[i]])
            reach(&search, caller->node,
                  (Access){nullptr, caller->instr, nullptr, next, next->writes, next->by_release,
                           next->by_callback});
    }
    return search.reached;
}

const Access *statics_access(Statics *statics, uint32_t node, const Path *path, AccessKind kind) {
    if (node == NO_NODE) return nullptr;
    path = path_move(&statics->paths, path, path_prefix(path, 0),
                     path_static(&statics->paths, path->variable, NO_VAR));
    Map *reached = map_get(&statics->reached, map_key_pair(path->id, kind));
    if (!reached)
        map_put(statics->arena, &statics->reached, map_key_pair(path->id, kind),
                reached = find_reachers(statics, path, kind));
    return map_get(reached, node);
}
