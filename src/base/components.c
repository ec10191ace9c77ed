// Tarjan's algorithm.
#include "base/components.h"

enum { UNVISITED = 0, FINISHED = UINT32_MAX };

typedef struct {
    Arena *arena;
    const NodeList *edges;
    uint32_t *depth; // Of a node on the stack, from 1.
    NodeList stack;
    ComponentList found;
} Search;

static int compare_nodes(const void *left, const void *right) {
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    return (a > b) - (a < b);
}

// Returns the least depth that `node` reaches.
static uint32_t visit(Search *search, uint32_t node) {
    VEC_PUSH(search->arena, &search->stack, node);
    uint32_t depth = search->depth[node] = search->stack.len, least = FINISHED;
    VEC_EACH (next, search->edges[node]) {
        uint32_t reached = search->depth[*next] == UNVISITED ? visit(search, *next) : search->depth[*next];
        if (reached < least) least = reached;
    }
    if (least < depth) return least;

    Component component = {.cyclic = least == depth};
    while (search->stack.len >= depth) {
        uint32_t member = VEC_POP(&search->stack);
        search->depth[member] = FINISHED;
        VEC_PUSH(search->arena, &component.nodes, member);
    }
    VEC_SORT(component.nodes, compare_nodes);
    VEC_PUSH(search->arena, &search->found, component);
    return FINISHED;
}

ComponentList components_find(Arena *arena, const NodeList *edges, uint32_t node_count) {
    Search search = {.arena = arena, .edges = edges, .depth = ARENA_ARRAY(arena, uint32_t, node_count)};
    for (uint32_t node = 0; node < node_count; node++)
        if (search.depth[node] == UNVISITED) visit(&search, node);
    return search.found;
}
