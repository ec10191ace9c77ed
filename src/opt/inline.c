#include "opt/inline.h"

#include "analysis/loops.h"
#include "analysis/threads.h"
#include "base/map.h"
#include "core/build.h"
#include "core/cfg.h"
#include "core/vector.h"
#include "core/weight.h"
#include "opt/splice.h"

// The largest callee that is inlined for each reason, as measured by function_size.
enum {
    CAP_COLD = 2,
    CAP_DEFAULT = 5,
    CAP_HOT = 12,
    CAP_DECIDED = 30,    // It decides on a constructor that the caller knows, or the other way about.
    CAP_ARM = 40,        // It is one of several that a dispatcher chooses among.
    CAP_IN_LOOP = 200,   // A loop calls it, and it has none.
    CAP_TABLE = 200,     // It has a loop, and is given a constant record or table.
    CAP_HINTED = 200,    // #[inline].
    CAP_ONLY_CALL = 200, // No copy is left behind.
    CAP_REBUILDS = 200,  // It builds a node of a type that the caller takes apart, so it can reuse that node.
};

// A caller of this size takes only what is within CAP_DEFAULT, or required.
enum { CALLER_LIMIT = 2000 };
// How much one caller may grow by what is inlined only because its loops call it.
enum { LOOP_GROWTH_LIMIT = 400 };
// Required inlining stops once it has added this many variables to one caller: each level can double them.
enum { REQUIRED_LIMIT = 50000 };
// A chain of functions that are each called once would be copied anew at every link.
enum { MAX_NESTING = 8 };
// A callee's size leaves out what costs nothing at run time, so its variables are limited too.
enum { MAX_VARS_PER_SIZE = 16 };

// In bytes: the largest variable of a function that is inlined into a dispatcher.
enum { LARGEST_IN_ARM = 128 };

enum { NOT_FLAT = 1 << 20 };
// A loop is copied for each constant table that it is given, if it has no more calls than this.
enum { MAX_SPECIALISED = 4 };

typedef struct {
    bool inlinable; // It is finished, and does not call itself.
    uint32_t size;
    uint32_t level;     // Of its profile.
    uint32_t nesting;   // How many bodies above CAP_DEFAULT lie one within another in it.
    bool returns_known; // Some path returns a constructor that it has just chosen.
    bool has_loop;
    uint32_t flat_size; // With all that it calls on its way to a return. NOT_FLAT if any of that loops.
    TypeList built;     // The boxed types whose nodes it builds.
} Summary;

struct Inliner {
    Arena *arena;
    CoreProgram *program;
    Layouts *layouts;
    const CallGraph *graph;
    bool only_required;
    Summary *summaries; // By Function.id.
};

Inliner *inliner_create(Arena *arena, CoreProgram *program, Layouts *layouts, const CallGraph *graph,
                        bool only_required) {
    Summary *summaries = ARENA_ARRAY(arena, Summary, program->functions.len);
    return ARENA_NEW(arena, Inliner, arena, program, layouts, graph, only_required, summaries);
}

static bool is_free(const Function *function, const Instr *instr) {
    if (instr->op == OP_CONSTRUCT) return !type_is_boxed(core_var_type(function, instr->result));
    if (instr->op == OP_PRIMITIVE) return instr->primitive == PRIM_TALLY;
    if (instr->op == OP_READ) return instr->args.items[0].steps.len == 0;
    return instr->op == OP_CONSTANT || instr->op == OP_COPY || instr->op == OP_FIELD || instr->op == OP_SLOT;
}

// It only picks out a field or a length. As a call it would keep the whole alive, and so change what copies.
static bool is_standard_accessor(const CoreProgram *program, const Function *function) {
    if (function->blocks.len != 1 || !function_is_standard(program, function)) return false;
    bool picks = false;
    VEC_EACH (instr, core_block(function, 0)->instrs) {
        bool reads_length =
            instr->op == OP_PRIMITIVE
            && (instr->primitive == PRIM_ARRAY_LENGTH || instr->primitive == PRIM_SLICE_LENGTH);
        if (instr->op == OP_FIELD || reads_length)
            picks = true;
        else if (instr->op != OP_COPY && instr->op != OP_DROP && instr->op != OP_CONSTANT)
            return false;
    }
    return picks;
}

uint32_t function_size(const Function *function) {
    uint32_t size = 0;
    VEC_EACH (block, function->blocks) {
        VEC_EACH (instr, (*block)->instrs)
            size += !is_free(function, instr);
        if ((*block)->end.arms.len > 0) size += (*block)->end.arms.len - 1;
    }
    return size;
}

static bool is_known(const Instr *instr) {
    return instr->op == OP_CONSTANT || instr->op == OP_CONSTRUCT;
}

static bool returns_known(const Function *function) {
    VEC_EACH (block, function->blocks)
        VEC_EACH (instr, (*block)->instrs)
            if ((*block)->end.kind == END_RETURN && (*block)->end.args.items[0].var == instr->result
                && is_known(instr))
                return true;
    return false;
}

static uint32_t flat_size(const Inliner *inliner, const Function *function) {
    const Summary *own = &inliner->summaries[function->id];
    uint32_t size = own->has_loop ? NOT_FLAT : own->size;
    VEC_EACH (block, function->blocks)
        VEC_EACH (instr, (*block)->instrs) {
            if (instr->op != OP_CALL || (*block)->end.kind == END_UNREACHABLE) continue;
            const Summary *callee = &inliner->summaries[instr->callee->id];
            size += callee->inlinable ? callee->flat_size : NOT_FLAT;
            if (size >= NOT_FLAT) return NOT_FLAT;
        }
    return size;
}

void inliner_finish(Inliner *inliner, const Function *function) {
    Summary *summary = &inliner->summaries[function->id];
    summary->inlinable = !function_calls_itself(function) && !function_is_thread_boundary(function);
    summary->size = function_size(function);
    summary->level = function_target(inliner->program, function)->level;
    summary->returns_known = returns_known(function);
    summary->has_loop = function_has_loop(function);
    summary->flat_size = flat_size(inliner, function);
    if (summary->size > CAP_REBUILDS) return;
    VEC_EACH (block, function->blocks)
        VEC_EACH (instr, (*block)->instrs) {
            const Type *type = core_var_type(function, instr->result);
            if (instr->op == OP_CONSTRUCT && type_is_boxed(type))
                VEC_PUSH(inliner->arena, &summary->built, type);
        }
}

// The choices for one caller.
typedef struct {
    const Inliner *inliner;
    const Function *caller;
    uint32_t size, level, required_vars, growth;
    const bool *in_loop; // By block. If it is given, nothing is inlined for any other reason.
    Map taken_apart;     // The boxed types whose fields it reads.
    bool *is_known;      // By variable: it is a constant, or has just been constructed.
    bool *is_table;      // By variable: it is a constant of several numbers, with nothing counted.
    bool *is_warm;       // By block: some path reaches it through no arm of weight 0.
    bool *chosen;        // By the result of a call.
} Plan;

static bool is_table(const Plan *plan, const Instr *instr) {
    if (instr->op != OP_CONSTANT && (instr->op != OP_GLOBAL || !instr->callee->value)) return false;
    const Layout *layout = layout_of(plan->inliner->layouts, core_var_type(plan->caller, instr->result));
    return !layout->counted && layout->size > sizeof(uint64_t);
}

static bool is_given_table(const Plan *plan, const Instr *call) {
    VEC_EACH (arg, call->args)
        if (plan->is_table[arg->var]) return true;
    return false;
}

static void survey(Arena *scratch, Plan *plan) {
    const Function *caller = plan->caller;
    plan->is_warm[0] = !caller->attributes.cold.present;
    for (BlockId id = 0; id < caller->blocks.len; id++) {
        const Block *block = core_block(caller, id);
        VEC_EACH (instr, block->instrs) {
            plan->is_known[instr->result] = is_known(instr);
            plan->is_table[instr->result] = is_table(plan, instr);
            const Type *whole =
                instr->op == OP_FIELD ? core_var_type(caller, instr->args.items[0].var) : nullptr;
            if (whole && type_is_boxed(whole)) map_put(scratch, &plan->taken_apart, whole->id, whole);
        }
        if (!plan->is_warm[id]) continue;
        if (block->end.kind == END_JUMP) plan->is_warm[block->end.target] = true;
        VEC_EACH (arm, block->end.arms)
            plan->is_warm[arm->target] |= arm->weight.origin == WEIGHT_NONE || arm->weight.value > 0;
    }
}

static bool rebuilds(const Plan *plan, const Summary *callee) {
    VEC_EACH (type, callee->built)
        if (map_get(&plan->taken_apart, (*type)->id)) return true;
    return false;
}

static bool decides_on_known(const Plan *plan, const Instr *call) {
    const Terminator *first = &core_block(call->callee, 0)->end;
    for (uint32_t i = 0; i < call->args.len && first->kind == END_SWITCH; i++)
        if (call->callee->params.items[i] == first->args.items[0].var)
            return plan->is_known[call->args.items[i].var];
    return false;
}

// Whether it may be what tells the instances of a caller apart.
static bool depends_on_types(const Function *function) {
    return function->type_args.len > 0 || function->is_lifted || !function->definition
           || function->definition->instance;
}

static uint32_t size_cap(const Plan *plan, const Instr *call, BlockId id) {
    const Function *callee = call->callee;
    const Summary *summary = &plan->inliner->summaries[callee->id];
    if (!plan->is_warm[id] || core_block(plan->caller, id)->end.kind == END_UNREACHABLE) return CAP_COLD;
    if (plan->caller->is_shared && depends_on_types(callee)) return CAP_COLD;
    if (plan->in_loop) {
        bool repays = plan->in_loop[id] && summary->flat_size <= CAP_IN_LOOP && plan->size <= CALLER_LIMIT;
        return repays && plan->growth + summary->size <= LOOP_GROWTH_LIMIT ? CAP_IN_LOOP : 0;
    }
    if (plan->size > CALLER_LIMIT || summary->nesting >= MAX_NESTING) return CAP_DEFAULT;
    if (callee->attributes.inline_hint == AST_INLINE_HINT) return CAP_HINTED;
    bool is_cold = callee->usage.heat == HEAT_COLD;
    bool is_only_call = plan->inliner->graph->mentions[callee->id] == 1 && !callee->export_symbol;
    // A lambda, or a clone for one, is a part of its caller, whose heat it does not show. So is a loop's
    // body.
    bool is_part = depends_on_types(callee) || callee->usage.calls > plan->caller->usage.calls;
    if (is_only_call && (!is_cold || is_part)) return CAP_ONLY_CALL;
    if (rebuilds(plan, summary)) return CAP_REBUILDS;
    if (summary->has_loop && plan->inliner->graph->mentions[callee->id] <= MAX_SPECIALISED
        && is_given_table(plan, call))
        return CAP_TABLE;
    const Terminator *next = &core_block(plan->caller, id)->end;
    bool is_decided_on = next->kind == END_SWITCH && next->args.items[0].var == call->result;
    if ((is_decided_on && summary->returns_known) || decides_on_known(plan, call)) return CAP_DECIDED;
    return is_cold ? CAP_COLD : callee->usage.heat == HEAT_HOT ? CAP_HOT : CAP_DEFAULT;
}

static bool has_large_frame(const Plan *plan, const Function *function) {
    VEC_EACH (var, function->vars)
        if (var->type && layout_of(plan->inliner->layouts, var->type)->size > LARGEST_IN_ARM) return true;
    return false;
}

// Every call through a dispatcher would pay for the frame of its largest arm.
static bool needs_own_frame(const Plan *plan, const Function *callee) {
    const Function *caller = plan->caller;
    return caller->dispatches_on && core_block(caller, 0)->end.arms.len > 1
           && callee->attributes.inline_hint == AST_INLINE_DEFAULT
           && (plan->inliner->summaries[callee->id].size > CAP_ARM || has_large_frame(plan, callee));
}

// LLVM would inline a function that has one caller.
static void keep_own_frame(const Plan *plan, Function *callee) {
    const Inliner *inliner = plan->inliner;
    if (!inliner->only_required && !callee->attributes.cold.present && needs_own_frame(plan, callee)
        && inliner->graph->mentions[callee->id] == 1)
        callee->attributes.inline_hint = AST_INLINE_NEVER;
}

static bool may_inline(const Plan *plan, const Instr *call) {
    if (!splice_is_possible(plan->inliner->program, plan->caller, call)) return false;
    const Function *callee = call->callee;
    const Summary *summary = &plan->inliner->summaries[callee->id];
    if (summary->level > plan->level) return false;
    return summary->inlinable && !callee->attributes.section
           && callee->attributes.inline_hint != AST_INLINE_NEVER;
}

static bool choose(Plan *plan, const Instr *call, BlockId id) {
    const Function *callee = call->callee;
    const Summary *summary = &plan->inliner->summaries[callee->id];
    if (callee->attributes.inline_hint == AST_INLINE_ALWAYS && !plan->in_loop) {
        if (summary->size > CAP_DEFAULT && plan->required_vars + callee->vars.len > REQUIRED_LIMIT)
            return false;
        plan->required_vars += callee->vars.len;
        return true;
    }
    if (plan->inliner->only_required) return is_standard_accessor(plan->inliner->program, callee);
    if (callee->attributes.cold.present || needs_own_frame(plan, callee)) return false;
    uint32_t cap = size_cap(plan, call, id);
    return summary->size <= cap && callee->vars.len <= cap * MAX_VARS_PER_SIZE;
}

static bool is_chosen(void *plan, const Instr *call) {
    return ((const Plan *)plan)->chosen[call->result];
}

static bool expand(Inliner *inliner, Function *caller, bool in_loops) {
    Arena *scratch = arena_create();
    Plan plan = {
        .inliner = inliner,
        .caller = caller,
        .size = function_size(caller),
        .level = function_target(inliner->program, caller)->level,
        .in_loop = in_loops ? blocks_in_loops(scratch, caller) : nullptr,
        .is_known = ARENA_ARRAY(scratch, bool, caller->vars.len),
        .is_table = ARENA_ARRAY(scratch, bool, caller->vars.len),
        .is_warm = ARENA_ARRAY(scratch, bool, caller->blocks.len),
        .chosen = ARENA_ARRAY(scratch, bool, caller->vars.len),
    };
    survey(scratch, &plan);
    Summary *own = &inliner->summaries[caller->id];
    for (BlockId id = 0; id < caller->blocks.len; id++)
        VEC_EACH (instr, core_block(caller, id)->instrs) {
            if (!may_inline(&plan, instr)) continue;
            if (!choose(&plan, instr, id)) {
                keep_own_frame(&plan, instr->callee);
                continue;
            }
            plan.chosen[instr->result] = true;
            const Summary *callee = &inliner->summaries[instr->callee->id];
            plan.size += callee->size;
            plan.growth += callee->size;
            if (callee->size > CAP_DEFAULT && callee->nesting >= own->nesting)
                own->nesting = callee->nesting + 1;
        }
    bool changed = splice_calls(inliner->program, caller, is_chosen, &plan);
    if (changed) function_compact(caller);
    arena_destroy(scratch);
    return changed;
}

void inliner_expand(Inliner *inliner, Function *caller) {
    expand(inliner, caller, false);
}

bool inliner_expand_loops(Inliner *inliner, Function *caller) {
    return function_has_loop(caller) && expand(inliner, caller, true);
}

static const char *obstacle(const CoreProgram *program, const CallGraph *graph, const Function *caller,
                            const Instr *call) {
    if (call->callee->kind == FUNCTION_NAKED) return "it is naked, so it needs a call of its own";
    if (function_is_thread_boundary(call->callee)) return "it starts threads, which borrow from its frame";
    if (graph_is_recursive(graph, call->callee)) return "it is recursive";
    if (!splice_is_possible(program, caller, call))
        return "it is lent part of an array, which a call must hand back";
    return "the caller would grow too large";
}

static void report_impossible(Diags *diags, const Instr *call, const char *reason) {
    const Function *callee = call->callee;
    Diag *diag = diag_warning(diags, "inline-impossible", call->span, "`%s` cannot be inlined here: %s",
                              callee->definition->name->text, reason);
    diag_label(diag, callee->attributes.inline_span, "required here");
    diag_help(diag, "write `#[inline]`, which leaves the choice to the optimiser");
}

void inliner_report(CoreProgram *program) {
    Arena *scratch = arena_create();
    CallGraph graph = graph_build(scratch, program);
    Map reported = {};
    VEC_EACH (caller, program->functions)
        VEC_EACH (block, (*caller)->blocks)
            VEC_EACH (call, (*block)->instrs) {
                if (call->op != OP_CALL || call->callee->attributes.inline_hint != AST_INLINE_ALWAYS)
                    continue;
                const Definition *definition = call->callee->definition;
                if (!definition || definition->module->standard || map_get(&reported, definition->id))
                    continue;
                map_put(scratch, &reported, definition->id, definition);
                report_impossible(program->context->diags, call, obstacle(program, &graph, *caller, call));
            }
    arena_destroy(scratch);
}
