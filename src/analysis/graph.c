#include "analysis/graph.h"

#include "base/components.h"

static void find_edges(Arena *arena, const CoreProgram *program, CallGraph *graph) {
    const Function **last_caller = ARENA_ARRAY(arena, const Function *, program->functions.len);
    VEC_EACH (function, program->functions)
        VEC_EACH (block, (*function)->blocks)
            VEC_EACH (instr, (*block)->instrs) {
                if (!instr->callee) continue;
                graph->mentions[instr->callee->id] += instr->callee != *function;
                if (last_caller[instr->callee->id] == *function) continue;
                last_caller[instr->callee->id] = *function;
                VEC_PUSH(arena, &graph->callees[(*function)->id], instr->callee);
            }
}

static void find_groups(Arena *arena, const CoreProgram *program, CallGraph *graph) {
    NodeList *edges = ARENA_ARRAY(arena, NodeList, program->functions.len);
    VEC_EACH (function, program->functions)
        VEC_EACH (callee, graph->callees[(*function)->id])
            VEC_PUSH(arena, &edges[(*function)->id], (*callee)->id);
    ComponentList components = components_find(arena, edges, program->functions.len);
    VEC_EACH (component, components) {
        CallGroup group = {.recursive = component->cyclic};
        VEC_EACH (id, component->nodes) {
            graph->group[*id] = graph->groups.len;
            VEC_PUSH(arena, &group.members, program->functions.items[*id]);
        }
        VEC_PUSH(arena, &graph->groups, group);
    }
}

CallGraph graph_build(Arena *arena, const CoreProgram *program) {
    uint32_t count = program->functions.len;
    CallGraph graph = {
        .callees = ARENA_ARRAY(arena, FunctionList, count),
        .mentions = ARENA_ARRAY(arena, uint32_t, count),
        .group = ARENA_ARRAY(arena, uint32_t, count),
    };
    find_edges(arena, program, &graph);
    find_groups(arena, program, &graph);
    return graph;
}

bool graph_same_group(const CallGraph *graph, const Function *left, const Function *right) {
    return graph->group[left->id] == graph->group[right->id];
}

bool graph_is_recursive(const CallGraph *graph, const Function *function) {
    return graph->groups.items[graph->group[function->id]].recursive;
}

bool function_calls_itself(const Function *function) {
    VEC_EACH (block, function->blocks)
        VEC_EACH (instr, (*block)->instrs)
            if (instr->op == OP_CALL && instr->callee == function) return true;
    return false;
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
