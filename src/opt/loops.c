#include "opt/loops.h"

#include "analysis/graph.h"
#include "core/vector.h"
#include "opt/checks.h"
#include "opt/loops/divisions.h"
#include "opt/loops/kernel.h"
#include "opt/loops/storage.h"
#include "opt/loops/unroll.h"
#include "opt/simplify.h"

enum { MAX_UNROLLED_DEPTH = 3 };

typedef struct {
    CoreProgram *program;
    Layouts *layouts;
    bool dispatches;
    bool *may_repeat; // By function: it may be called more than a few times.
} LoopOptimiser;

static bool *find_repeated(Arena *arena, const CoreProgram *program) {
    CallGraph graph = graph_build(arena, program);
    bool *may_repeat = ARENA_ARRAY(arena, bool, program->functions.len);
    VEC_EACH (root, program->roots)
        may_repeat[(*root)->id] = *root != program->main;
    for (uint32_t i = graph.groups.len; i-- > 0;)
        VEC_EACH (it, graph.groups.items[i].members) {
            const Function *function = *it;
            may_repeat[function->id] |= graph.groups.items[i].recursive;
            const bool *in_loop = function_has_loop(function) ? blocks_in_loops(arena, function) : nullptr;
            for (BlockId id = 0; id < function->blocks.len; id++)
                VEC_EACH (instr, core_block(function, id)->instrs)
                    if (instr->callee && instr->op != OP_GLOBAL)
                        may_repeat[instr->callee->id] |=
                            may_repeat[function->id] || instr->op == OP_FUN_PTR || (in_loop && in_loop[id]);
        }
    return may_repeat;
}

static void tidy(const LoopOptimiser *optimiser, Function *function) {
    function_compact(function);
    simplify(optimiser->program, optimiser->layouts, function);
}

static bool unroll_innermost(const LoopOptimiser *optimiser, Function *function) {
    Arena *arena = arena_create();
    Nest nest = nest_find(arena, optimiser->program, optimiser->layouts, function);
    bool changed = false;
    VEC_EACH (header, nest.headers) {
        CountedLoop *loop =
            nest.loops.outer[*header] == NO_BLOCK ? nullptr : counted_loop_find(&nest, *header);
        changed |= loop && unroll_loop(loop);
    }
    arena_destroy(arena);
    if (changed) tidy(optimiser, function);
    return changed;
}

// A loop of the library's that runs once, as to fill an array at the start, is not worth the code.
static bool is_worthwhile(const LoopOptimiser *optimiser, const Nest *nest, BlockId header) {
    Span span = core_block(nest->function, header)->end.span;
    return optimiser->may_repeat[nest->function->id] || nest->loops.outer[header] != NO_BLOCK
           || (span.source && !source_get(optimiser->program->context->sources, span.source)->standard);
}

static void version_loops(const LoopOptimiser *optimiser, Function *function) {
    Arena *arena = arena_create();
    Nest nest = nest_find(arena, optimiser->program, optimiser->layouts, function);
    Vec(CountedLoop *) loops = {};
    VEC_EACH (header, nest.headers) {
        CountedLoop *loop =
            is_worthwhile(optimiser, &nest, *header) ? counted_loop_find(&nest, *header) : nullptr;
        if (loop) VEC_PUSH(arena, &loops, loop);
    }
    const Interval *intervals =
        loops.len ? checks_find_intervals(arena, optimiser->program, optimiser->layouts, function) : nullptr;
    KernelList kernels = {};
    bool changed = false;
    VEC_EACH (loop, loops)
        changed |= version_loop(*loop, intervals, optimiser->dispatches ? &kernels : nullptr);
    if (kernels.len > 0) outline_kernels(optimiser->program, optimiser->layouts, function, kernels);
    arena_destroy(arena);
    if (changed) tidy(optimiser, function);
}

static bool is_cold(const Function *function) {
    return function->attributes.cold.present
           || (function->usage.heat == HEAT_COLD && function->usage.cost == 0);
}

void optimise_loops(CoreProgram *program, bool dispatches) {
    Arena *arena = arena_create();
    LoopOptimiser optimiser = {program, layouts_create(arena, program->types, program->target),
                               dispatches && target_at_level(program->target, program->target->level + 1),
                               find_repeated(arena, program)};
    FunctionList functions = program->functions;
    VEC_EACH (it, functions) {
        Function *function = *it;
        if (function->blocks.len == 0 || function->is_shared || function->kind == FUNCTION_NAKED) continue;
        if (function_has_loop(function) && !is_cold(function)
            && function_target(program, function) == program->target) {
            uint32_t depth = 0;
            while (depth < MAX_UNROLLED_DEPTH && unroll_innermost(&optimiser, function))
                depth++;
            if (depth > 0) checks_remove(program, optimiser.layouts, function);
            version_loops(&optimiser, function);
            narrow_divisions(program, optimiser.layouts, function);
        }
        merge_pushes(program, function);
    }
    arena_destroy(arena);
}
