// What the conventions of this folder share.
#pragma once

#include "llvm/abi/abi.h"

typedef struct {
    void (*classify)(Generator *gen, CSignature *signature, uint32_t fixed);
    const char *clobbers;
} Convention;

extern const Convention SYSTEM_V, AAPCS64, BASIC_WASM, AAPCS32, AAPCS32_VFP, ILP32;

bool abi_is_record(const Layout *layout);

// The fields that C sees.
Variant abi_members(const Layout *record);

// What a transparent record stands for.
const Layout *abi_unwrapped(const Layout *layout);

// Whether C sees a structure, rather than a scalar.
bool abi_is_aggregate(const Layout *unwrapped);

// Whether it is floats of one type, with no padding at any depth. `*member` is null until one is met.
bool abi_is_homogeneous(const Layout *layout, const Layout **member);

// A narrow integer is widened, and a variadic argument undergoes C's default promotions.
void abi_pass_scalar(Generator *gen, Passing *passing, bool variadic);

// As one piece of that type.
void abi_pass_whole(Passing *passing, LLVMTypeRef type);
