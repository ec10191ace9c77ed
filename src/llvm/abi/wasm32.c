// WebAssembly's basic C ABI: a structure travels through memory, unless it is nothing but one scalar.
#include "llvm/abi/convention.h"

// Null unless it holds one, with no padding.
static const Layout *only_scalar(const Layout *layout) {
    if (layout->kind == LAYOUT_FIXED) return layout->length == 1 ? only_scalar(layout->element) : nullptr;
    if (!abi_is_record(layout)) return layout->size == layout->natural_align ? layout : nullptr;
    if (type_is_union(layout->type) && abi_members(layout).fields.len > 1) return nullptr;
    VEC_EACH (field, layout->variants[0].fields)
        if (field->layout->size == layout->size) return only_scalar(field->layout);
    return nullptr;
}

static void classify_one(Generator *gen, Passing *passing, bool variadic) {
    const Layout *inner = abi_unwrapped(passing->layout);
    if (inner->size == 0) return;
    if (!abi_is_aggregate(inner)) {
        abi_pass_scalar(gen, passing, variadic);
    } else if (only_scalar(inner)) {
        abi_pass_whole(passing, shape_of(gen, only_scalar(inner))->parts[0].type);
    } else {
        passing->kind = PASS_MEMORY;
        passing->stack_align = inner->align;
    }
}

static void classify(Generator *gen, CSignature *signature, uint32_t fixed) {
    classify_one(gen, &signature->result, false);
    for (uint32_t i = 0; i < signature->params.len; i++)
        classify_one(gen, &signature->params.items[i], i >= fixed);
}

const Convention BASIC_WASM = {classify, "~{memory}"};
