#include "llvm/plan.h"

#include "core/build.h"
#include "core/cfg.h"

#include <sys/param.h>

// In instructions. A copied function counts all that it calls.
enum { UNIT_SIZE = 4000, MOST_UNITS = 64, LARGEST_COPY = 80, LARGEST_OPTIMISED = 10000 };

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
    bool possible = call->callee->result == function->result && !lends_own_frame(function, call);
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

// Some of LLVM's passes work on a whole module, and leave no function alone. So a huge one gets a unit to
// itself, on which none of them runs.
static void set_apart_huge(Arena *arena, Plan *plan) {
    Vec(FunctionList) units = {};
    Vec(Function *) huge = {};
    for (uint32_t unit = 0; unit < plan->unit_count; unit++) {
        FunctionList rest = {};
        VEC_EACH (function, plan->units[unit])
            if (is_huge(*function) && !(*function)->is_shared)
                VEC_PUSH(arena, &huge, *function);
            else
                VEC_PUSH(arena, &rest, *function);
        VEC_PUSH(arena, &units, rest);
    }
    VEC_EACH (function, huge) {
        plan->placements[(*function)->id].unit = units.len;
        VEC_PUSH(arena, &units, (FunctionList){function, 1, 1});
    }
    plan->units = units.items;
    plan->unit_count = units.len;
}

static void cut_into_units(Arena *arena, Plan *plan, const CoreProgram *program, bool may_split) {
    uint64_t total = 0, before = 0;
    VEC_EACH (function, program->functions)
        total += function_length(*function);
    plan->unit_count = may_split ? (uint32_t)MAX(MIN(total / UNIT_SIZE, MOST_UNITS), 1) : 1;
    plan->units = ARENA_ARRAY(arena, FunctionList, plan->unit_count);
    VEC_EACH (group, plan->graph.groups)
        VEC_EACH (function, group->members) {
            uint32_t unit = (*function)->is_shared ? 0 : (uint32_t)(before * plan->unit_count / (total + 1));
            plan->placements[(*function)->id].unit = unit;
            VEC_PUSH(arena, &plan->units[unit], *function);
            before += function_length(*function);
        }
}

// Under a profile, the code that runs most lies together.
static int by_falling_cost(const void *left, const void *right) {
    const Function *first = *(Function *const *)left, *second = *(Function *const *)right;
    if (first->usage.cost != second->usage.cost) return first->usage.cost > second->usage.cost ? -1 : 1;
    return (first->id > second->id) - (first->id < second->id);
}

Plan plan_make(Arena *arena, const CoreProgram *program, EmitOptions options) {
    Plan plan = {graph_build(arena, program), ARENA_ARRAY(arena, Placement, program->functions.len)};
    cut_into_units(arena, &plan, program, options.may_split && !program->recording);
    for (uint32_t i = 0; i < plan.unit_count && program->measured_counts.len > 0; i++)
        VEC_SORT(plan.units[i], by_falling_cost);
    plan.ordinary_units = plan.unit_count;
    if (options.optimise && options.may_split) set_apart_huge(arena, &plan);
    if (options.optimise && plan.unit_count > 1) choose_copies(arena, &plan, program);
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
