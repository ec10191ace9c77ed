#include "opt/peel.h"

#include "analysis/effects.h"
#include "analysis/threads.h"
#include "core/build.h"
#include "core/cfg.h"
#include "core/vector.h"
#include "opt/infer.h"
#include "opt/inline.h"
#include "opt/splice.h"

// The largest peel, as measured by function_size, and how much one caller may gain by them.
enum { CAP_DEFAULT = 6, CAP_HOT = 30, MAX_GROWTH = 200 };

static bool is_tally(const Instr *instr) {
    return instr->op == OP_PRIMITIVE && instr->primitive == PRIM_TALLY;
}

static bool is_scalar(const Function *function, VarId var) {
    return !core_var(function, var)->is_slot && type_is_discrete(core_var_type(function, var));
}

// Whether the callee may do it again.
static bool is_repeatable(const Function *function, const Instr *instr) {
    if (instr->op != OP_PRIMITIVE)
        return instr->op == OP_CONSTANT || instr->op == OP_COPY || instr->op == OP_FIELD;
    VEC_EACH (arg, instr->args)
        if (!is_scalar(function, arg->var)) return false;
    return instr_has_only(function, instr, EFFECT_TRAPS);
}

// The block of the first decision, or NO_BLOCK. Takes out the tallies on the way, which the callee would
// count again.
static BlockId first_decision(Arena *scratch, Function *function, InstrList *tallies) {
    for (BlockId id = 0;; id = core_block(function, id)->end.target) {
        Block *block = core_block(function, id);
        InstrList instrs = block_take_instrs(scratch, block);
        VEC_EACH (instr, instrs) {
            if (!is_tally(instr) && !is_repeatable(function, instr)) return NO_BLOCK;
            VEC_PUSH(scratch, is_tally(instr) ? tallies : &block->instrs, *instr);
        }
        if (block->end.kind == END_SWITCH) return id;
        if (block->end.kind != END_JUMP || block->end.target <= id) return NO_BLOCK;
    }
}

static BlockId add_tallies(Builder *builder, InstrList tallies, BlockId target) {
    builder->block = build_block(builder);
    VEC_EACH (tally, tallies)
        build_instr(builder, core_var_type(builder->function, tally->result), *tally);
    build_jump(builder, target, (VarList){});
    return builder->block;
}

// A function that does the base cases of `function`, and calls it for the rest. Null if it has none.
static Function *make_peel(Arena *scratch, CoreProgram *program, const CallGraph *graph, Function *function) {
    Function *peel = function_copy(scratch, function);
    InstrList tallies = {};
    BlockId decision = first_decision(scratch, peel, &tallies);
    if (decision == NO_BLOCK) return nullptr;
    const bool *recurs = find_recurring(scratch, graph, function);

    Builder builder = {program, peel, core_add_block(program, peel), function->span};
    BlockId deeper = builder.block;
    build_return(&builder, build_call(&builder, function, peel->params));
    bool has_base_case = false;
    VEC_EACH (arm, core_block(peel, decision)->end.arms) {
        has_base_case |= !recurs[arm->target];
        arm->target = recurs[arm->target] ? deeper : add_tallies(&builder, tallies, arm->target);
    }
    function_compact(peel);
    return has_base_case ? peel : nullptr;
}

static uint32_t count_arms_to_call(const Function *function, const Function *peel) {
    uint32_t count = 0;
    VEC_EACH (block, peel->blocks)
        VEC_EACH (arm, (*block)->end.arms) {
            const Instr *tail = block_tail_call(core_block(peel, arm->target));
            count += tail && tail->callee == function;
        }
    return count;
}

static bool may_be_peeled(const Function *function) {
    return function->kind == FUNCTION_BODY && !function->is_shared && !function->attributes.cold.present
           && function->attributes.inline_hint != AST_INLINE_NEVER
           && !function->attributes.track_caller.present && !function_is_thread_boundary(function);
}

typedef struct {
    Arena *scratch;
    CoreProgram *program;
    CallGraph graph;
    Function **peels; // By Function.id; null where there is none, or it is too large.
    uint32_t *sizes;  // Of those.
} Peeler;

static void find_peel(Peeler *peeler, Function *function) {
    Function *peel = may_be_peeled(function)
                         ? make_peel(peeler->scratch, peeler->program, &peeler->graph, function)
                         : nullptr;
    if (!peel) return;
    uint32_t size = function_size(peel) - count_arms_to_call(function, peel);
    if (size > (function->usage.heat == HEAT_HOT ? CAP_HOT : CAP_DEFAULT)) return;
    peeler->peels[function->id] = peel;
    peeler->sizes[function->id] = size;
}

static bool is_recursion(const Peeler *peeler, const Function *caller, const Instr *instr) {
    return instr->op == OP_CALL && graph_same_group(&peeler->graph, caller, instr->callee);
}

static bool lends_part(const Instr *call) {
    VEC_EACH (arg, call->args)
        if (arg->steps.len > 0) return true;
    return false;
}

static bool is_call_of_peel(void *user, const Instr *call) {
    const Peeler *peeler = user;
    return call->callee == peeler->peels[call->callee->id];
}

static uint32_t count_recursions(const Peeler *peeler, const Function *caller, const Block *block) {
    uint32_t count = 0;
    VEC_EACH (instr, block->instrs)
        count += is_recursion(peeler, caller, instr);
    return count;
}

static bool may_take_peel(const Peeler *peeler, const Function *caller, const Block *block,
                          const Instr *call) {
    return peeler->peels[call->callee->id] && call != block_tail_call(block) && !lends_part(call)
           && function_target(peeler->program, caller) == function_target(peeler->program, call->callee);
}

// Base cases are many only where a recursion branches. Where it does so in one place, the last call is left,
// since LLVM may make a loop of it.
static void peel_calls(Peeler *peeler, Function *caller) {
    uint32_t forks = 0;
    VEC_EACH (block, caller->blocks)
        forks += count_recursions(peeler, caller, *block) > 1;
    uint32_t growth = 0;
    VEC_EACH (block, caller->blocks) {
        uint32_t left = count_recursions(peeler, caller, *block);
        VEC_EACH (call, (*block)->instrs) {
            if (!is_recursion(peeler, caller, call) || (--left == 0 && forks < 2)) continue;
            uint32_t id = call->callee->id;
            if (!may_take_peel(peeler, caller, *block, call) || growth + peeler->sizes[id] > MAX_GROWTH)
                continue;
            call->callee = peeler->peels[id];
            growth += peeler->sizes[id];
        }
    }
    if (splice_calls(peeler->program, caller, is_call_of_peel, peeler)) function_compact(caller);
}

void peel_base_cases(CoreProgram *program) {
    Arena *scratch = arena_create();
    Peeler peeler = {scratch, program, graph_build(scratch, program),
                     ARENA_ARRAY(scratch, Function *, program->functions.len),
                     ARENA_ARRAY(scratch, uint32_t, program->functions.len)};
    VEC_EACH (group, peeler.graph.groups) {
        if (!group->recursive) continue;
        VEC_EACH (function, group->members)
            find_peel(&peeler, *function);
        VEC_EACH (function, group->members)
            if (!(*function)->is_shared) peel_calls(&peeler, *function);
    }
    arena_destroy(scratch);
}
