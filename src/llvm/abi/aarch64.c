// The procedure call standard for the 64-bit Arm architecture, section 6.8, as Linux uses it. LLVM counts the
// registers itself, and keeps the members of an array together.
#include "llvm/abi/convention.h"

enum { WORD = 8, PAIR = 16, MOST_MEMBERS = 4 };

static void pass_aggregate(Generator *gen, Passing *passing, const Layout *layout) {
    const Layout *member = nullptr;
    if (abi_is_homogeneous(layout, &member) && layout->size <= MOST_MEMBERS * member->size) {
        abi_pass_whole(passing, LLVMArrayType2(scalar_type(gen, member), layout->size / member->size));
        passing->stack_align = layout->natural_align >= PAIR ? PAIR : WORD;
    } else if (layout->size > PAIR) {
        passing->kind = PASS_MEMORY;
    } else if (layout->size <= WORD) {
        abi_pass_whole(passing, gen->i64);
    } else {
        // The alignment of its members, not one that it is given as a whole, makes it start at an even
        // register.
        abi_pass_whole(passing,
                       layout->natural_align >= PAIR ? ir_int_type(gen, PAIR) : LLVMArrayType2(gen->i64, 2));
    }
}

static void classify_one(Generator *gen, Passing *passing, bool variadic) {
    const Layout *inner = abi_unwrapped(passing->layout);
    if (inner->size == 0) return;
    if (abi_is_aggregate(inner)) {
        pass_aggregate(gen, passing, inner);
        return;
    }
    abi_pass_scalar(gen, passing, variadic);
    // The unused bits of a register hold anything.
    if (!variadic) passing->extension = nullptr;
}

static void classify(Generator *gen, CSignature *signature, uint32_t fixed) {
    classify_one(gen, &signature->result, false);
    for (uint32_t i = 0; i < signature->params.len; i++)
        classify_one(gen, &signature->params.items[i], i >= fixed);
}

const Convention AAPCS64 = {
    classify,
    "~{memory},~{cc},~{lr},~{x0},~{x1},~{x2},~{x3},~{x4},~{x5},~{x6},~{x7},~{x8},~{x9},~{x10},~{x11},~{x12},"
    "~{x13},~{x14},~{x15},~{x16},~{x17},~{x18},~{v0},~{v1},~{v2},~{v3},~{v4},~{v5},~{v6},~{v7},~{v8},~{v9},"
    "~{v10},~{v11},~{v12},~{v13},~{v14},~{v15},~{v16},~{v17},~{v18},~{v19},~{v20},~{v21},~{v22},~{v23},"
    "~{v24},~{v25},~{v26},~{v27},~{v28},~{v29},~{v30},~{v31}"};
