// The strongly connected components of a directed graph, whose nodes are numbered from 0.
#pragma once

#include "base/vec.h"

typedef Vec(uint32_t) NodeList;

typedef struct {
    NodeList nodes; // In ascending order.
    bool cyclic;    // It has several nodes, or one with an edge to itself.
} Component;

typedef Vec(Component) ComponentList;

// A component comes after those that it has edges to, and otherwise in the order of its nodes.
ComponentList components_find(Arena *arena, const NodeList *edges, uint32_t node_count);
