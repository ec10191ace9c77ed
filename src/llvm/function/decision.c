#include "llvm/function/decision.h"

#include "core/build.h"
#include "core/weight.h"
#include "llvm/data/node.h"

enum { LEAST_JUMP_TABLE = 4, MOST_COMPARISONS = 8 };

typedef struct {
    Generator *gen;
    const Function *function;
    const Arm *arms;
    uint32_t count;
    const uint32_t *weights; // Null where there are none.
    const Layout *layout;
    LLVMValueRef key;
    const LLVMBasicBlockRef *blocks;
} Decision;

static uint64_t key_bits(const Decision *decision, uint64_t key) {
    return decision->layout->kind == LAYOUT_INTEGER ? key : layout_key(decision->layout, (uint32_t)key);
}

static bool is_doomed(const Decision *decision, uint32_t arm) {
    return core_block(decision->function, decision->arms[arm].target)->end.kind == END_UNREACHABLE;
}

// Where the other way ends in a trap, as that of an `assert` does, LLVM is told what holds on this one.
static LLVMBasicBlockRef way_to(const Decision *decision, uint32_t arm, LLVMValueRef condition, bool holds) {
    Generator *gen = decision->gen;
    LLVMBasicBlockRef target = decision->blocks[decision->arms[arm].target], here = ir_here(gen);
    if (!gen->optimised || is_doomed(decision, arm) || !is_doomed(decision, 1 - arm)) return target;
    LLVMBasicBlockRef way = ir_block(gen);
    ir_move_to(gen, way);
    ir_assume(gen, holds ? condition : LLVMBuildNot(gen->builder, condition, ""));
    ir_jump(gen, target);
    LLVMPositionBuilderAtEnd(gen->builder, here);
    return way;
}

static void emit_branch(const Decision *decision, uint32_t tested) {
    Generator *gen = decision->gen;
    LLVMValueRef condition =
        ir_is(gen, decision->key, key_bits(decision, decision->arms[tested].keys.items[0]));
    LLVMBasicBlockRef yes = way_to(decision, tested, condition, true),
                      no = way_to(decision, 1 - tested, condition, false);
    LLVMValueRef branch = LLVMBuildCondBr(gen->builder, condition, yes, no);
    if (decision->weights)
        ir_weights(gen, branch, (uint32_t[]){decision->weights[tested], decision->weights[1 - tested]}, 2);
}

// The arm that needs no keys; or `count`, for a jump table without a range check. Weights that were written
// go to LLVM one for each arm and with no other among them, so then the rarest arm stands last.
static uint32_t choose_default(const Decision *decision) {
    uint32_t chosen = decision->count - 1;
    if (decision->arms[chosen].keys.len == 0) return chosen;
    bool written = decision->weights && decision->arms->weight.origin != WEIGHT_INFERRED;
    if (!written && decision->count >= LEAST_JUMP_TABLE) return decision->count;
    for (uint32_t i = 0; decision->weights && i < decision->count; i++)
        if (decision->weights[i] < decision->weights[chosen]) chosen = i;
    return chosen;
}

static LLVMBasicBlockRef impossible_block(Generator *gen) {
    LLVMBasicBlockRef here = ir_here(gen), block = ir_block(gen);
    ir_move_to(gen, block);
    LLVMBuildUnreachable(gen->builder);
    LLVMPositionBuilderAtEnd(gen->builder, here);
    return block;
}

static void emit_switch(const Decision *decision) {
    Generator *gen = decision->gen;
    uint32_t last = choose_default(decision);
    bool has_default = last < decision->count;
    LLVMBasicBlockRef otherwise =
        has_default ? decision->blocks[decision->arms[last].target] : impossible_block(gen);
    LLVMValueRef dispatch = LLVMBuildSwitch(gen->builder, decision->key, otherwise, decision->count);
    Vec(uint32_t) weights = {};
    VEC_PUSH(gen->arena, &weights, has_default && decision->weights ? decision->weights[last] : 0);
    for (uint32_t i = 0; i < decision->count; i++) {
        const Arm *arm = &decision->arms[i];
        uint32_t weight = decision->weights ? decision->weights[i] : 0;
        // The keys of an arm share its weight, and their shares add up to it.
        for (uint32_t k = 0; i != last && k < arm->keys.len; k++) {
            LLVMAddCase(dispatch, ir_like(decision->key, key_bits(decision, arm->keys.items[k])),
                        decision->blocks[arm->target]);
            VEC_PUSH(gen->arena, &weights, weight / arm->keys.len + (k < weight % arm->keys.len));
        }
    }
    if (decision->weights) ir_weights(gen, dispatch, weights.items, weights.len);
}

// LLVM's quick instruction selector gives up on a `switch`.
static bool prefers_comparisons(const Decision *decision) {
    uint32_t keys = 0;
    for (uint32_t i = 0; i + 1 < decision->count; i++)
        keys += decision->arms[i].keys.len;
    return !decision->gen->optimised && !decision->weights && keys <= MOST_COMPARISONS;
}

static void emit_comparisons(const Decision *decision) {
    Generator *gen = decision->gen;
    for (const Arm *arm = decision->arms; arm + 1 < decision->arms + decision->count; arm++)
        VEC_EACH (key, arm->keys) {
            LLVMBasicBlockRef next = ir_block(gen);
            ir_branch(gen, ir_is(gen, decision->key, key_bits(decision, *key)), ODDS_UNKNOWN,
                      decision->blocks[arm->target], next);
            ir_move_to(gen, next);
        }
    ir_jump(gen, decision->blocks[decision->arms[decision->count - 1].target]);
}

static const uint32_t *narrow_weights(Generator *gen, const Terminator *end) {
    if (!switch_is_weighted(end)) return nullptr;
    uint32_t *weights = ARENA_ARRAY(gen->arena, uint32_t, end->arms.len);
    weights_narrow(end, weights);
    return weights;
}

void decision_emit(Generator *gen, const Function *function, const Terminator *decision, const Value *subject,
                   const LLVMBasicBlockRef *blocks) {
    const Arm *arms = decision->arms.items;
    uint32_t count = decision->arms.len;
    if (count == 0) {
        LLVMBuildUnreachable(gen->builder);
        return;
    }
    if (count == 1) {
        ir_jump(gen, blocks[arms->target]);
        return;
    }
    LLVMValueRef key =
        subject->layout->kind == LAYOUT_INTEGER ? subject->parts[0] : constructor_key(gen, subject);
    Decision made = {gen, function, arms, count, narrow_weights(gen, decision), subject->layout, key, blocks};
    // Of the two arms of a Bool, testing for True needs no comparison.
    uint32_t tested = arms[0].keys.len != 1 || (arms[1].keys.len == 1 && arms[1].keys.items[0] == TAG_TRUE);
    if (count == 2 && arms[tested].keys.len == 1)
        emit_branch(&made, tested);
    else if (prefers_comparisons(&made))
        emit_comparisons(&made);
    else
        emit_switch(&made);
}
