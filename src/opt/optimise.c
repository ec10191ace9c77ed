#include "opt/optimise.h"

#include "opt/budget.h"
#include "opt/checks.h"
#include "opt/infer.h"
#include "opt/inline.h"
#include "opt/simplify.h"
#include "opt/tail.h"
#include "opt/unfold.h"

#include <assert.h>

// How many levels of calls are inlined into a loop, beyond those that would be inlined anywhere.
enum { MAX_DEPTH_IN_LOOPS = 3 };

typedef struct {
    CoreProgram *program;
    bool simplifies;
    CallGraph graph;
    Layouts *layouts;
    Inliner *inliner;
    Budget *budget;
    // By Function.id:
    bool *never_returns, *started;
    Function **steps;    // As unfold_find_steps gives them.
    Function **pristine; // A copy from before inlining, of one that may have to share its code.
} Optimiser;

static void optimise_function(Optimiser *optimiser, Function *function) {
    CoreProgram *program = optimiser->program;
    function_compact(function);
    tail_guard_frame(function);
    if (budget_may_exceed(optimiser->budget, function) && !function->is_shared)
        optimiser->pristine[function->id] = function_copy(program->context->arena, function);
    inliner_expand(optimiser->inliner, function);
    if (optimiser->simplifies) simplify(program, optimiser->layouts, function);
    if (optimiser->simplifies && !function->is_shared && unfold_fuse(program, optimiser->steps, function))
        simplify(program, optimiser->layouts, function);
    // Inference goes before loops are made, while it can still see the recursion.
    infer_weights(&optimiser->graph, optimiser->never_returns, function);
    bool wants_loop = optimiser->simplifies || function->attributes.inline_hint == AST_INLINE_ALWAYS;
    if (wants_loop && tail_make_loop(program, function) && optimiser->simplifies)
        simplify(program, optimiser->layouts, function);
    for (uint32_t depth = 0; optimiser->simplifies && depth < MAX_DEPTH_IN_LOOPS; depth++) {
        if (!inliner_expand_loops(optimiser->inliner, function)) break;
        simplify(program, optimiser->layouts, function);
    }
    if (optimiser->simplifies) checks_remove(program, optimiser->layouts, function);
    inliner_finish(optimiser->inliner, function);
}

static bool is_required(const Function *function) {
    return function->attributes.inline_hint == AST_INLINE_ALWAYS;
}

// Callees go first. In a cycle one of them cannot, and that is never one that must be inlined unless all are.
static void optimise_from(Optimiser *optimiser, Function *function, bool only_required) {
    if (optimiser->started[function->id] || (only_required && !is_required(function))) return;
    optimiser->started[function->id] = true;
    VEC_EACH (callee, optimiser->graph.callees[function->id])
        optimise_from(optimiser, *callee, only_required);
    if (function->blocks.len > 0 && function->kind != FUNCTION_NAKED) optimise_function(optimiser, function);
}

// An instance that must share its code is optimised again, without inlining what its types decide. That
// leaves more calls, and so more instances to settle.
static void apply_budget(Optimiser *optimiser, FunctionList from) {
    while ((from = budget_settle(optimiser->budget, from)).len > 0)
        VEC_EACH (function, from) {
            **function = *optimiser->pristine[(*function)->id];
            (*function)->is_shared = true;
            optimise_function(optimiser, *function);
        }
}

void optimise(CoreProgram *program, OptimiseOptions options) {
    assert(program->stage == STAGE_FIRST_ORDER);
    graph_prune(program);

    Arena *scratch = arena_create();
    Optimiser optimiser = {
        .program = program,
        .simplifies = options.level > 0,
        .graph = graph_build(scratch, program),
        .layouts = layouts_create(scratch, program->types, program->target),
        .never_returns = ARENA_ARRAY(scratch, bool, program->functions.len),
        .budget = budget_create(scratch, program, options.shares_all ? 0 : options.budget),
        .steps = unfold_find_steps(scratch, program),
        .pristine = ARENA_ARRAY(scratch, Function *, program->functions.len),
        .started = ARENA_ARRAY(scratch, bool, program->functions.len),
    };
    optimiser.inliner =
        inliner_create(scratch, program, optimiser.layouts, &optimiser.graph, options.level == 0);
    VEC_EACH (group, optimiser.graph.groups) {
        VEC_EACH (function, group->members)
            optimise_from(&optimiser, *function, true);
        // A dispatcher goes last in its cycle, so that it takes in its closures and calls only itself.
        VEC_EACH (function, group->members)
            if (!(*function)->definition) optimise_from(&optimiser, *function, false);
        VEC_EACH (function, group->members)
            optimise_from(&optimiser, *function, false);
    }
    apply_budget(&optimiser, program->roots);
    apply_budget(&optimiser, program->written);
    // Unoptimised code has many instances of the library's small functions, which are not worth a note.
    if (!options.shares_all) budget_report(optimiser.budget, options.level > 0);
    if (optimiser.simplifies)
        unfold_fuse_across_calls(program, optimiser.layouts, &optimiser.graph, optimiser.steps);
    arena_destroy(scratch);
    graph_prune(program);
    inliner_report(program);
}
