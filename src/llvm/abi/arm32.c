// The procedure call standard for the 32-bit Arm architecture, and its variant that passes floats in their
// own registers. LLVM counts the registers itself, and splits an array between them and the stack.
#include "llvm/abi/convention.h"

enum { WORD = 4, PAIR = 8, MOST_MEMBERS = 4 };

static void classify_one(Generator *gen, Passing *passing, bool is_result, bool has_vfp, bool variadic) {
    const Layout *inner = abi_unwrapped(passing->layout), *member = nullptr;
    if (inner->size == 0) return;
    if (!abi_is_aggregate(inner)) {
        abi_pass_scalar(gen, passing, variadic);
    } else if (has_vfp && abi_is_homogeneous(inner, &member) && inner->size <= MOST_MEMBERS * member->size) {
        abi_pass_whole(passing, LLVMArrayType2(scalar_type(gen, member), inner->size / member->size));
        if (!is_result && inner->natural_align >= PAIR) passing->stack_align = PAIR;
    } else if (is_result && inner->size > WORD) {
        passing->kind = PASS_MEMORY;
    } else if (is_result) {
        abi_pass_whole(passing, gen->i32);
    } else {
        // The alignment of its members makes it start at an even register.
        uint64_t unit = inner->natural_align >= PAIR ? PAIR : WORD;
        abi_pass_whole(passing, LLVMArrayType2(ir_int_type(gen, unit), align_up(inner->size, unit) / unit));
    }
}

// A variadic function keeps to the base standard throughout.
static void classify(Generator *gen, CSignature *signature, uint32_t fixed) {
    bool has_vfp = gen->program->target->architecture == ARCH_ARMV7EM && !signature->is_variadic;
    classify_one(gen, &signature->result, true, has_vfp, false);
    for (uint32_t i = 0; i < signature->params.len; i++)
        classify_one(gen, &signature->params.items[i], false, has_vfp, i >= fixed);
}

#define CORE_CLOBBERS "~{memory},~{cc},~{r0},~{r1},~{r2},~{r3},~{r12},~{lr}"

const Convention AAPCS32 = {classify, CORE_CLOBBERS};
const Convention AAPCS32_VFP = {classify, CORE_CLOBBERS ",~{d0},~{d1},~{d2},~{d3},~{d4},~{d5},~{d6},~{d7}"};
