#include "llvm/primitives/unions.h"

#include "llvm/primitives/nan.h"

Value union_reinterpret(Generator *gen, const Value *bytes, const Layout *result) {
    return value_load(gen, (Place){result, value_spill(gen, bytes).address});
}

// Padding holds undefined bits, which another field must not get.
static void store_without_padding(Generator *gen, Place place, const Value *value) {
    const Layout *layout = value->layout;
    if (layout->kind == LAYOUT_FIXED) {
        Repetition each = ir_repeat(gen, ir_size(gen, layout->length));
        Value element =
            value_view(gen, place_element(gen, place_at(layout->element, value->parts[0]), each.index));
        store_without_padding(gen, place_element(gen, (Place){layout->element, place.address}, each.index),
                              &element);
        ir_end_repeat(gen, each);
    } else if (layout->kind == LAYOUT_FLAT && !type_is_bits(layout->type) && !type_is_union(layout->type)) {
        for (uint32_t i = 0; i < layout->variants[0].fields.len; i++) {
            Value field = value_field(gen, value, 0, i);
            store_without_padding(gen, place_field(gen, place.address, &layout->variants[0].fields.items[i]),
                                  &field);
        }
    } else {
        nan_store_settled(gen, place, value);
    }
}

Value union_overlay(Generator *gen, const Value *bytes, const Value *value) {
    Place copy = {bytes->layout, ir_alloca(gen, bytes->layout->size, value->layout->align)};
    value_store(gen, copy, bytes);
    store_without_padding(gen, (Place){value->layout, copy.address}, value);
    return value_view(gen, copy);
}
