#include "llvm/primitives/nan.h"

#include "core/eval/scalar.h"

static bool holds_float(const Layout *layout) {
    if (type_is_union(layout->type)) return false; // Its bytes may be another field's.
    if (layout->kind == LAYOUT_FIXED) return holds_float(layout->element);
    if (layout->kind == LAYOUT_VECTOR)
        return type_builtin(layout->type) == BUILTIN_LANES && type_is_float(type_lane(layout->type));
    for (uint32_t tag = 0; layout->kind == LAYOUT_FLAT && tag < layout->constructors; tag++)
        VEC_EACH (field, layout->variants[tag].fields)
            if (holds_float(field->layout)) return true;
    return layout->kind == LAYOUT_FLOAT;
}

LLVMValueRef nan_settled_bits(Generator *gen, const Layout *layout, LLVMValueRef real) {
    LLVMValueRef bits = ir_reinterpret(gen, real, ir_int_type(gen, layout->size));
    return ir_select(gen, LLVMBuildFCmp(gen->builder, LLVMRealUNO, real, real, ""),
                     ir_like(bits, layout->size == sizeof(float) ? NAN_BITS_32 : NAN_BITS_64), bits);
}

// Static data cannot be written, and holds no other NaN.
static void settle_float(Generator *gen, Place place) {
    LLVMValueRef bits = ir_load(gen, ir_int_type(gen, place.layout->size), place.address);
    LLVMValueRef settled =
        nan_settled_bits(gen, place.layout, ir_reinterpret(gen, bits, scalar_type(gen, place.layout)));
    Conditional differs = ir_if(gen, ir_compare(gen, LLVMIntNE, bits, settled), ODDS_UNLIKELY);
    ir_store(gen, place.address, settled);
    ir_end_if(gen, &differs);
}

static void settle_fields(Generator *gen, Place place) {
    const Layout *layout = place.layout;
    Value value = layout->constructors > 1 ? value_view(gen, place) : (Value){layout};
    Choice choice = choice_begin(gen, value_key(gen, &value));
    for (uint32_t tag = 0; tag < layout->constructors; tag++) {
        choice_case(gen, &choice, layout_key(layout, tag));
        VEC_EACH (field, layout->variants[tag].fields)
            nan_settle(gen, place_field(gen, place.address, field));
    }
    choice_end(gen, choice);
}

void nan_settle(Generator *gen, Place place) {
    const Layout *layout = place.layout;
    if (!holds_float(layout)) return;
    if (layout->kind == LAYOUT_FLOAT) {
        settle_float(gen, place);
    } else if (layout->kind == LAYOUT_FLAT) {
        settle_fields(gen, place);
    } else {
        place.layout =
            layout->kind == LAYOUT_FIXED ? layout->element : layout_of(gen->layouts, type_lane(layout->type));
        if (place.layout->size)
            nan_settle_elements(gen, place, ir_size(gen, layout->size / place.layout->size));
    }
}

void nan_settle_elements(Generator *gen, Place first, LLVMValueRef count) {
    if (!holds_float(first.layout)) return;
    Repetition each = ir_repeat(gen, count);
    nan_settle(gen, place_element(gen, first, each.index));
    ir_end_repeat(gen, each);
}

// The place is written once, since it may be a register.
void nan_store_settled(Generator *gen, Place place, const Value *value) {
    Value settled = *value;
    if (holds_float(value->layout)) {
        Place copy = place_new(gen, value->layout);
        value_store(gen, copy, value);
        nan_settle(gen, copy);
        settled = value_view(gen, copy);
    }
    value_store(gen, place, &settled);
}
