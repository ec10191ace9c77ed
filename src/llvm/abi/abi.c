#include "llvm/abi/convention.h"

#include <sys/param.h>

enum { INT_SIZE = 4 };

bool abi_is_record(const Layout *layout) {
    return layout->kind == LAYOUT_FLAT && layout->tagging == TAG_NONE && layout->constructors == 1
           && !type_is_bits(layout->type);
}

Variant abi_members(const Layout *record) {
    Variant members = record->variants[0];
    members.fields.len -= type_is_union(record->type);
    return members;
}

const Layout *abi_unwrapped(const Layout *layout) {
    while (abi_is_record(layout) && layout->type->data->attributes.repr.transparent)
        layout = layout->variants[0].fields.items[0].layout;
    return layout;
}

bool abi_is_aggregate(const Layout *unwrapped) {
    return abi_is_record(unwrapped) || unwrapped->kind == LAYOUT_FIXED
           || unwrapped->align > unwrapped->natural_align;
}

bool abi_is_homogeneous(const Layout *layout, const Layout **member) {
    if (layout->kind == LAYOUT_FIXED) return abi_is_homogeneous(layout->element, member);
    if (!abi_is_record(layout)) {
        if (!*member) *member = layout;
        return layout->kind == LAYOUT_FLOAT && layout->size == (*member)->size;
    }
    uint64_t filled = 0;
    Variant members = abi_members(layout);
    VEC_EACH (field, members.fields) {
        if (field->layout->size && !abi_is_homogeneous(field->layout, member)) return false;
        filled =
            type_is_union(layout->type) ? MAX(filled, field->layout->size) : filled + field->layout->size;
    }
    return filled == layout->size;
}

void abi_pass_scalar(Generator *gen, Passing *passing, bool variadic) {
    const Layout *scalar = abi_unwrapped(passing->layout);
    LLVMTypeRef type = shape_of(gen, scalar)->parts[0].type;
    if (scalar->type == types_builtin(gen->program->types)->boolean) type = gen->i1;
    if (scalar->size < INT_SIZE) passing->extension = scalar->type->data->is_signed ? "signext" : "zeroext";
    if (variadic && scalar->kind == LAYOUT_FLOAT) type = LLVMDoubleTypeInContext(gen->context);
    passing->kind = PASS_SCALAR;
    passing->count = 1;
    passing->pieces[0] = (Part){.size = (uint32_t)scalar->size, .type = type};
}

void abi_pass_whole(Passing *passing, LLVMTypeRef type) {
    passing->kind = PASS_PIECES;
    passing->count = 1;
    passing->pieces[0] = (Part){.size = (uint32_t)passing->layout->size, .type = type};
}

static const Convention *convention_of(const Generator *gen) {
    static const Convention *const CONVENTIONS[] = {[ARCH_X86_64] = &SYSTEM_V,     [ARCH_AARCH64] = &AAPCS64,
                                                    [ARCH_WASM32] = &BASIC_WASM,   [ARCH_ARMV7M] = &AAPCS32,
                                                    [ARCH_ARMV7EM] = &AAPCS32_VFP, [ARCH_RISCV32] = &ILP32};
    return CONVENTIONS[gen->program->target->architecture];
}

void abi_classify(Generator *gen, CSignature *signature, uint32_t fixed) {
    convention_of(gen)->classify(gen, signature, fixed);
}

const char *abi_clobbers(const Generator *gen) {
    return convention_of(gen)->clobbers;
}
