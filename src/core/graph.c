#include "core/graph.h"

static void find_edges(Arena *arena, const CoreProgram *program, CallGraph *graph) {
    const Function **last_caller = ARENA_ARRAY(arena, const Function *, program->functions.len);
    VEC_EACH (function, program->functions)
        VEC_EACH (block, (*function)->blocks)
            VEC_EACH (instr, (*block)->instrs) {
                if (!instr->callee) continue;
                graph->mentions[instr->callee->id]++;
                if (last_caller[instr->callee->id] == *function) continue;
                last_caller[instr->callee->id] = *function;
                VEC_PUSH(arena, &graph->callees[(*function)->id], instr->callee);
            }
}

// Tarjan's search for strongly connected components.
typedef struct {
    Arena *arena;
    CallGraph *graph;
    FunctionList open;
    uint32_t *depth; // One more than its place in `open`; 0 before its visit, and CLOSED once it has a group.
} Search;

#define CLOSED UINT32_MAX

static void close_group(Search *search, uint32_t first, bool mentions_itself) {
    CallGroup group = {.recursive = mentions_itself || search->open.len - first > 1};
    while (search->open.len > first) {
        Function *member = VEC_POP(&search->open);
        search->depth[member->id] = CLOSED;
        search->graph->group[member->id] = search->graph->groups.len;
        VEC_PUSH(search->arena, &group.members, member);
    }
    VEC_PUSH(search->arena, &search->graph->groups, group);
}

// The least depth of an open function that this one reaches.
static uint32_t visit(Search *search, Function *function) {
    if (search->depth[function->id]) return search->depth[function->id];
    VEC_PUSH(search->arena, &search->open, function);
    uint32_t depth = search->depth[function->id] = search->open.len;
    uint32_t least = CLOSED;
    VEC_EACH (callee, search->graph->callees[function->id]) {
        uint32_t reached = visit(search, *callee);
        if (reached < least) least = reached;
    }
    if (least < depth) return least;
    close_group(search, depth - 1, least == depth);
    return CLOSED;
}

CallGraph graph_build(Arena *arena, const CoreProgram *program) {
    uint32_t count = program->functions.len;
    CallGraph graph = {
        .callees = ARENA_ARRAY(arena, FunctionList, count),
        .mentions = ARENA_ARRAY(arena, uint32_t, count),
        .group = ARENA_ARRAY(arena, uint32_t, count),
    };
    find_edges(arena, program, &graph);
    Search search = {.arena = arena, .graph = &graph, .depth = ARENA_ARRAY(arena, uint32_t, count)};
    VEC_EACH (function, program->functions)
        visit(&search, *function);
    return graph;
}

bool graph_same_group(const CallGraph *graph, const Function *left, const Function *right) {
    return graph->group[left->id] == graph->group[right->id];
}

bool graph_is_recursive(const CallGraph *graph, const Function *function) {
    return graph->groups.items[graph->group[function->id]].recursive;
}

static void mark_reached(const Function *function, bool *reached) {
    if (reached[function->id]) return;
    reached[function->id] = true;
    VEC_EACH (block, function->blocks)
        VEC_EACH (instr, (*block)->instrs)
            if (instr->callee) mark_reached(instr->callee, reached);
}

void graph_prune(CoreProgram *program) {
    bool *reached = ARENA_ARRAY(program->context->arena, bool, program->functions.len);
    VEC_EACH (root, program->roots)
        mark_reached(*root, reached);
    VEC_EACH (function, program->written)
        mark_reached(*function, reached);
    uint32_t kept = 0;
    VEC_EACH (function, program->functions) {
        if (!reached[(*function)->id]) continue;
        (*function)->id = kept;
        program->functions.items[kept++] = *function;
    }
    program->functions.len = kept;
}
