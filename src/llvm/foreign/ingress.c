#include "llvm/foreign/ingress.h"

#include "llvm/primitives/arithmetic.h"
#include "llvm/primitives/bits.h"
#include "llvm/support.h"

static bool is_enumeration(const Layout *layout) {
    return layout->kind == LAYOUT_FLAT && layout->tagging == TAG_DIRECT
           && (layout->niche.count || layout->has_values);
}

static bool has_invalid_patterns(const Layout *layout) {
    if (layout->kind == LAYOUT_FIXED) return has_invalid_patterns(layout->element);
    if (layout->kind != LAYOUT_FLAT || layout->tagging != TAG_NONE || layout->constructors == 0)
        return is_enumeration(layout) || type_builtin(layout->type) == BUILTIN_CHAR;
    VEC_EACH (field, layout->variants[0].fields)
        if (has_invalid_patterns(field->layout)) return true;
    return false;
}

LLVMValueRef ingress_is_constructor(Generator *gen, const Layout *layout, LLVMValueRef bits) {
    if (!layout->has_values) return ir_compare_to(gen, LLVMIntULT, bits, layout->constructors);
    LLVMValueRef is_any = ir_compare_to(gen, LLVMIntEQ, bits, layout_key(layout, 0));
    for (uint32_t tag = 1; tag < layout->constructors; tag++)
        is_any = ir_binary(gen, LLVMOr, is_any, ir_compare_to(gen, LLVMIntEQ, bits, layout_key(layout, tag)));
    return is_any;
}

static void check_bits(Generator *gen, const Layout *layout, LLVMValueRef bits) {
    trap_unless(gen,
                is_enumeration(layout) ? ingress_is_constructor(gen, layout, bits)
                                       : arithmetic_is_char(gen, bits),
                TRAP_FOREIGN_VALUE);
}

static LLVMValueRef load_frozen(Generator *gen, LLVMTypeRef type, Address address) {
    return LLVMBuildFreeze(gen->builder, ir_load(gen, type, address), "");
}

void ingress_check_elements(Generator *gen, Place first, LLVMValueRef count) {
    if (!has_invalid_patterns(first.layout)) return;
    Repetition each = ir_repeat(gen, count);
    ingress_check(gen, place_element(gen, first, each.index));
    ir_end_repeat(gen, each);
}

void ingress_check(Generator *gen, Place place) {
    const Layout *layout = place.layout;
    if (!has_invalid_patterns(layout)) return;
    if (layout->kind == LAYOUT_FIXED) {
        ingress_check_elements(gen, (Place){layout->element, {place.address.pointer, place.address.align}},
                               ir_size(gen, layout->length));
    } else if (type_is_bits(layout->type)) {
        Value record = {layout, {load_frozen(gen, ir_int_type(gen, layout->size), place.address)}};
        for (uint32_t i = 0; i < layout->variants[0].fields.len; i++)
            bits_check(gen, &record, i);
    } else if (layout->kind == LAYOUT_FLAT && layout->tagging == TAG_NONE) {
        VEC_EACH (field, layout->variants[0].fields)
            ingress_check(gen, place_field(gen, place.address, field));
    } else {
        uint64_t size = is_enumeration(layout) ? layout->tag_size : layout->size;
        check_bits(gen, layout, load_frozen(gen, ir_int_type(gen, size), place.address));
    }
}

static void check_parts(Generator *gen, const Value *value) {
    if (has_invalid_patterns(value->layout)) ingress_check(gen, value_spill(gen, value));
}

Value ingress_scalar(Generator *gen, const Layout *layout, LLVMValueRef scalar) {
    LLVMValueRef frozen = LLVMBuildFreeze(gen->builder, scalar, "");
    Value value = {layout, {ir_reinterpret(gen, frozen, shape_of(gen, layout)->parts[0].type)}};
    // C's `bool` arrives as one bit.
    if (LLVMTypeOf(scalar) != gen->i1) check_parts(gen, &value);
    return value;
}

Value ingress_load(Generator *gen, Place place) {
    const Shape *shape = shape_of(gen, place.layout);
    Value value = shape->in_memory ? value_load(gen, place) : (Value){place.layout};
    for (uint32_t i = 0; !shape->in_memory && i < shape->count; i++)
        value.parts[i] =
            load_frozen(gen, shape->parts[i].type, ir_offset(gen, place.address, shape->parts[i].offset));
    check_parts(gen, &value);
    return value;
}
