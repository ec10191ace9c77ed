// RISC-V's ILP32: a structure of up to two words travels in registers, and a larger one by its address.
#include "llvm/abi/convention.h"

enum { WORD = 4, PAIR = 8 };

static void classify_one(Generator *gen, Passing *passing, bool variadic) {
    const Layout *inner = abi_unwrapped(passing->layout);
    if (inner->size == 0) return;
    if (!abi_is_aggregate(inner))
        abi_pass_scalar(gen, passing, variadic);
    else if (inner->size > PAIR)
        passing->kind = PASS_MEMORY;
    else if (inner->size <= WORD)
        abi_pass_whole(passing, gen->i32);
    else
        abi_pass_whole(passing, inner->align >= PAIR ? gen->i64 : LLVMArrayType2(gen->i32, 2));
}

static void classify(Generator *gen, CSignature *signature, uint32_t fixed) {
    classify_one(gen, &signature->result, false);
    for (uint32_t i = 0; i < signature->params.len; i++)
        classify_one(gen, &signature->params.items[i], i >= fixed);
}

const Convention ILP32 = {classify,
                          "~{memory},~{x1},~{x5},~{x6},~{x7},~{x10},~{x11},~{x12},~{x13},~{x14},~{x15},"
                          "~{x16},~{x17},~{x28},~{x29},~{x30},~{x31}"};
