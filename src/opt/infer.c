#include "opt/infer.h"

#include "analysis/effects.h"
#include "core/build.h"
#include "core/cfg.h"
#include "core/weight.h"

// What lies ahead of a block, from the most hopeful to the least.
typedef enum { FATE_OPEN, FATE_COLD, FATE_DOOMED } Fate;

static Fate fate_of_call(const bool *never_returns, const Instr *call) {
    if (instr_never_returns(call) || never_returns[call->callee->id]) return FATE_DOOMED;
    return call->callee->attributes.cold.present ? FATE_COLD : FATE_OPEN;
}

// Later blocks go first, so a back edge finds its loop still open.
static Fate *find_fates(Arena *scratch, const CallGraph *graph, const bool *never_returns,
                        const Function *function) {
    Fate *fates = ARENA_ARRAY(scratch, Fate, function->blocks.len);
    for (BlockId id = function->blocks.len; id-- > 0;) {
        const Block *block = core_block(function, id);
        Fate fate = block->end.kind == END_RETURN ? FATE_OPEN : FATE_DOOMED;
        for (uint32_t i = 0; i < successor_count(&block->end); i++)
            if (fates[successor_at(&block->end, i)] < fate) fate = fates[successor_at(&block->end, i)];
        VEC_EACH (instr, block->instrs) {
            if (instr->op != OP_CALL || graph_same_group(graph, function, instr->callee)) continue;
            if (fate_of_call(never_returns, instr) > fate) fate = fate_of_call(never_returns, instr);
        }
        fates[id] = fate;
    }
    return fates;
}

static void mark_leading_to(const Cfg *cfg, BlockId block, bool *leads) {
    if (leads[block]) return;
    leads[block] = true;
    VEC_EACH (from, cfg->predecessors[block])
        mark_leading_to(cfg, *from, leads);
}

bool *find_recurring(Arena *scratch, const CallGraph *graph, const Function *function) {
    bool *recurs = ARENA_ARRAY(scratch, bool, function->blocks.len);
    if (!graph_is_recursive(graph, function)) return recurs;
    Cfg cfg = cfg_build(scratch, function);
    VEC_EACH (id, cfg.order)
        VEC_EACH (instr, core_block(function, *id)->instrs)
            if (instr->op == OP_CALL && graph_same_group(graph, function, instr->callee))
                mark_leading_to(&cfg, *id, recurs);
    return recurs;
}

static void infer_decision(Terminator *decision, const Fate *fates, const bool *recurs) {
    bool any_recurs = false;
    VEC_EACH (arm, decision->arms)
        any_recurs |= fates[arm->target] == FATE_OPEN && recurs[arm->target];
    bool all_alike = true;
    VEC_EACH (arm, decision->arms) {
        uint64_t value = any_recurs && !recurs[arm->target] ? INFERRED_BASE_CASE : INFERRED_USUAL;
        arm->weight = (Weight){WEIGHT_INFERRED, fates[arm->target] == FATE_OPEN ? value : INFERRED_DOOMED};
        all_alike &= arm->weight.value == decision->arms.items[0].weight.value;
    }
    if (all_alike) switch_drop_weights(decision);
}

void infer_weights(const CallGraph *graph, bool *never_returns, Function *function) {
    Arena *scratch = arena_create();
    const Fate *fates = find_fates(scratch, graph, never_returns, function);
    const bool *recurs = find_recurring(scratch, graph, function);
    VEC_EACH (block, function->blocks)
        if (!switch_is_weighted(&(*block)->end)) infer_decision(&(*block)->end, fates, recurs);
    never_returns[function->id] = fates[0] == FATE_DOOMED;
    arena_destroy(scratch);
}
