#include "llvm/plan.h"

#include "analysis/effects.h"
#include "analysis/threads.h"
#include "base/map.h"
#include "core/build.h"
#include "core/cfg.h"

#include <sys/param.h>

// In instructions. A copied function counts all that it calls.
enum {
    LARGEST_WHOLE = 8000, // A program up to this size is one unit.
    LARGEST_UNIT = 3000,
    LARGEST_SHARED_UNIT = 8000, // Most of its instructions never reach LLVM's optimiser.
    LARGEST_COPY = 80,
    LARGEST_INLINED = 300, // Above it, LLVM hardly inlines a function that has several callers.
    LARGEST_OPTIMISED = 10000,
};

// Past these, a function is sprawling: tests that one path must pass, and values that meet at one block.
enum { MOST_TESTS_IN_ROW = 400, MOST_JOINED = 100 };

static bool lends_own_frame(const Function *function, const Instr *call) {
    VEC_EACH (operand, call->args) {
        const Var *var = core_var(function, operand->var);
        if (var->is_slot && var->mode != MODE_INOUT) return true;
        if (operand_cut(operand)) return true;
    }
    return false;
}

const Instr *plan_tail_call(const Plan *plan, const Function *function, const Block *block) {
    const Instr *call = block_tail_call(block);
    if (!call || call->callee->kind != FUNCTION_BODY || function->kind != FUNCTION_BODY) return nullptr;
    bool possible =
        call->callee->result == function->result && !lends_own_frame(function, call) && !instr_launches(call);
    return possible && graph_same_group(&plan->graph, function, call->callee) ? call : nullptr;
}

static void note_tail_calls(Plan *plan, const Function *function) {
    VEC_EACH (block, function->blocks) {
        const Instr *call = plan_tail_call(plan, function, *block);
        if (call && call->callee == function)
            plan->placements[function->id].loops = true;
        else if (call)
            plan->placements[function->id].jumps = plan->placements[call->callee->id].jumped_to = true;
    }
}

static bool may_be_inlined(const Plan *plan, const Function *function) {
    return function->kind == FUNCTION_BODY && !function->is_shared
           && function->attributes.inline_hint != AST_INLINE_NEVER
           && !graph_is_recursive(&plan->graph, function) && !function_has_op(function, OP_ASM);
}

static void choose_copies(Arena *arena, Plan *plan, const CoreProgram *program) {
    uint64_t *reach = ARENA_ARRAY(arena, uint64_t, program->functions.len);
    VEC_EACH (group, plan->graph.groups) {
        const Function *function = group->members.items[0];
        uint64_t size = function_length(function);
        VEC_EACH (callee, plan->graph.callees[function->id])
            size += reach[(*callee)->id];
        if (size > LARGEST_COPY || !may_be_inlined(plan, function)) continue;
        plan->placements[function->id].copied = true;
        reach[function->id] = size;
    }
}

static bool is_huge(const Function *function) {
    return function_length(function) > LARGEST_OPTIMISED;
}

static bool is_sprawling(const Function *function) {
    if (function_length(function) <= MOST_TESTS_IN_ROW || is_huge(function)) return false;
    Arena *scratch = arena_create();
    Cfg cfg = cfg_build(scratch, function);
    uint32_t *tests = ARENA_ARRAY(scratch, uint32_t, function->blocks.len);
    bool sprawls = false;
    VEC_EACH (id, cfg.order) {
        const Block *block = core_block(function, *id);
        tests[*id] = (*id == 0 ? 0 : tests[cfg.dominator[*id]]) + (block->end.kind == END_SWITCH);
        VEC_EACH (instr, block->instrs)
            tests[*id] += instr->op != OP_CALL && instr_own_effects(function, instr) & EFFECT_TRAPS;
        sprawls |= tests[*id] > MOST_TESTS_IN_ROW || block->params.len > MOST_JOINED;
    }
    arena_destroy(scratch);
    return sprawls;
}

// Some of LLVM's passes work on a whole module, and leave no function alone. So each function that must be
// spared them gets a unit to itself, after the others.
static void set_apart(Arena *arena, Plan *plan, bool (*is_apart)(const Function *)) {
    Vec(FunctionList) units = {};
    Vec(Function *) apart = {};
    for (uint32_t unit = 0; unit < plan->unit_count; unit++) {
        FunctionList rest = {};
        VEC_EACH (function, plan->units[unit])
            if (!(*function)->is_shared && is_apart(*function))
                VEC_PUSH(arena, &apart, *function);
            else
                VEC_PUSH(arena, &rest, *function);
        VEC_PUSH(arena, &units, rest);
    }
    VEC_EACH (function, apart) {
        plan->placements[(*function)->id].unit = units.len;
        VEC_PUSH(arena, &units, (FunctionList){function, 1, 1});
    }
    plan->units = units.items;
    plan->unit_count = units.len;
}

// A row of functions, and the units that have been cut so far.
typedef struct {
    Arena *arena;
    FunctionList order;
    uint64_t largest;
    uint64_t *before; // For each, and for the end: the size of those that precede it.
    int64_t *losses;  // For each: how many calls could not be inlined if a unit started there.
    Vec(FunctionList) units;
} Cutter;

// Among equals a name decides, which no edit elsewhere changes.
static bool is_better_cut(const Cutter *cutter, uint32_t cut, uint32_t other) {
    if (cutter->losses[cut] != cutter->losses[other]) return cutter->losses[cut] < cutter->losses[other];
    return hash_string(cutter->order.items[cut]->name->text)
           < hash_string(cutter->order.items[other]->name->text);
}

// Returns `start` if the stretch stays whole.
static uint32_t choose_cut(const Cutter *cutter, uint32_t start, uint32_t end) {
    const uint64_t *before = cutter->before;
    uint32_t cut = start;
    if (before[end] - before[start] <= cutter->largest) return cut;
    for (uint32_t i = start + 1; i < end; i++)
        if (MIN(before[i] - before[start], before[end] - before[i]) >= cutter->largest / 4
            && (cut == start || is_better_cut(cutter, i, cut)))
            cut = i;
    return cut;
}

static void cut_stretch(Cutter *cutter, uint32_t start, uint32_t end) {
    uint32_t cut = choose_cut(cutter, start, end);
    if (cut > start) {
        cut_stretch(cutter, start, cut);
        cut_stretch(cutter, cut, end);
        return;
    }
    if (end > start)
        VEC_PUSH(cutter->arena, &cutter->units,
                 (FunctionList){cutter->order.items + start, end - start, end - start});
}

static bool gains_by_being_near(const Plan *plan, const Function *caller, const Function *callee) {
    if (graph_same_group(&plan->graph, caller, callee)) return true;
    return !plan->placements[callee->id].copied && may_be_inlined(plan, callee)
           && (plan->graph.mentions[callee->id] == 1 || function_length(callee) <= LARGEST_INLINED);
}

// A call across more than a unit's size is lost anyway. Leaving it out keeps the effect of an edit local.
static void count_losses(const Cutter *cutter, const Plan *plan) {
    Map positions = {}; // From a function to its place in the row.
    VEC_EACH (function, cutter->order)
        map_put(cutter->arena, &positions, (*function)->id, function);
    for (uint32_t at = 0; at < cutter->order.len; at++)
        VEC_EACH (callee, plan->graph.callees[cutter->order.items[at]->id]) {
            Function **place = map_get(&positions, (*callee)->id);
            if (!place) continue;
            uint32_t other = (uint32_t)(place - cutter->order.items), first = MIN(at, other),
                     last = MAX(at, other);
            if (cutter->before[last] - cutter->before[first] > cutter->largest
                || !gains_by_being_near(plan, cutter->order.items[at], *callee))
                continue;
            cutter->losses[first + 1]++;
            cutter->losses[last + 1]--;
        }
    for (uint32_t at = 1; at < cutter->order.len; at++)
        cutter->losses[at] += cutter->losses[at - 1];
}

static void cut_row(Cutter *cutter, const Plan *plan, FunctionList order, uint64_t largest) {
    cutter->order = order;
    cutter->largest = largest;
    cutter->before = ARENA_ARRAY(cutter->arena, uint64_t, order.len + 1);
    cutter->losses = ARENA_ARRAY(cutter->arena, int64_t, order.len + 1);
    for (uint32_t at = 0; at < order.len; at++)
        cutter->before[at + 1] = cutter->before[at] + function_length(order.items[at]);
    count_losses(cutter, plan);
    cut_stretch(cutter, 0, order.len);
}

static int by_name(const void *left, const void *right) {
    return strcmp((*(Function *const *)left)->name->text, (*(Function *const *)right)->name->text);
}

// Code is shared within a unit, so the shared instances of a definition are kept side by side.
static void cut_into_units(Arena *arena, Plan *plan, bool is_cut) {
    FunctionList own = {}, shared = {};
    VEC_EACH (group, plan->graph.groups)
        VEC_EACH (function, group->members)
            VEC_PUSH(arena, is_cut && (*function)->is_shared ? &shared : &own, *function);
    Cutter cutter = {arena};
    if (is_cut) {
        VEC_SORT(shared, by_name);
        cut_row(&cutter, plan, shared, LARGEST_SHARED_UNIT);
        cut_row(&cutter, plan, own, LARGEST_UNIT);
    } else {
        VEC_PUSH(arena, &cutter.units, own);
    }
    plan->units = cutter.units.items;
    plan->unit_count = cutter.units.len;
    for (uint32_t unit = 0; unit < plan->unit_count; unit++)
        VEC_EACH (function, plan->units[unit])
            plan->placements[(*function)->id].unit = unit;
}

static bool is_large(const CoreProgram *program) {
    uint64_t total = 0;
    VEC_EACH (function, program->functions)
        total += function_length(*function);
    return total > LARGEST_WHOLE;
}

static bool any_sprawls(const CoreProgram *program) {
    VEC_EACH (function, program->functions)
        if (is_sprawling(*function)) return true;
    return false;
}

// Under a profile, the code that runs most lies together.
static int by_falling_cost(const void *left, const void *right) {
    const Function *first = *(Function *const *)left, *second = *(Function *const *)right;
    if (first->usage.cost != second->usage.cost) return first->usage.cost > second->usage.cost ? -1 : 1;
    return (first->id > second->id) - (first->id < second->id);
}

Plan plan_make(Arena *arena, const CoreProgram *program, EmitOptions options) {
    Plan plan = {graph_build(arena, program), ARENA_ARRAY(arena, Placement, program->functions.len),
                 .arena = arena};
    bool is_cut = options.may_split && !program->recording && is_large(program);
    if (options.optimise && (is_cut || (options.may_split && any_sprawls(program))))
        choose_copies(arena, &plan, program);
    cut_into_units(arena, &plan, is_cut);
    for (uint32_t i = 0; i < plan.unit_count && program->measured_counts.len > 0; i++)
        VEC_SORT(plan.units[i], by_falling_cost);
    plan.ordinary_units = plan.unit_count;
    if (options.optimise && options.may_split) set_apart(arena, &plan, is_sprawling);
    plan.optimised_units = plan.unit_count;
    if (options.optimise && options.may_split) set_apart(arena, &plan, is_huge);
    VEC_EACH (function, program->functions) {
        note_tail_calls(&plan, *function);
        Placement *caller = &plan.placements[(*function)->id];
        caller->huge = options.optimise && is_huge(*function);
        VEC_EACH (callee, plan.graph.callees[(*function)->id]) {
            Placement *called = &plan.placements[(*callee)->id];
            called->called_from_afar |= !called->copied && (caller->copied || caller->unit != called->unit);
        }
    }
    return plan;
}
