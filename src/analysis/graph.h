// The call graph of a program, and its recursive groups.
//
// An edge is any mention of a function by an instruction: a call, a closure, a global or an address.
#pragma once

#include "core/core.h"

typedef struct {
    FunctionList members;
    bool recursive; // It has several members, or its one member mentions itself.
} CallGroup;

// A snapshot. Each array is indexed by Function.id.
typedef struct {
    FunctionList *callees; // Each once.
    uint32_t *mentions;    // How many instructions of other functions name it.
    uint32_t *group;       // An index of `groups`.
    Vec(CallGroup) groups; // Callees come before their callers.
} CallGraph;

CallGraph graph_build(Arena *arena, const CoreProgram *program);

bool graph_same_group(const CallGraph *graph, const Function *left, const Function *right);
bool graph_is_recursive(const CallGraph *graph, const Function *function);

// Whether its body, as it is now, has a direct call of itself. This needs no graph.
bool function_calls_itself(const Function *function);

// Removes the functions that neither `roots` nor `written` reach, and renumbers the rest.
void graph_prune(CoreProgram *program);
