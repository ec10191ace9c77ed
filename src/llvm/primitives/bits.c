#include "llvm/primitives/bits.h"

#include "llvm/foreign/ingress.h"
#include "llvm/support.h"

static const Field *declared(const Type *record, uint32_t field) {
    return &record->data->constructors.items[0].fields.items[field];
}

static uint64_t mask_of(const Field *field) {
    return field->bit_count ? UINT64_MAX >> (64 - field->bit_count) << field->first_bit : 0;
}

// The field at the word's width: it goes to the top, and comes down with its sign or with zeros.
static LLVMValueRef extract(Generator *gen, const Value *record, const Field *field) {
    LLVMValueRef word = record->parts[0];
    if (!field->bit_count) return ir_like(word, 0);
    uint64_t others = 8 * record->layout->size - field->bit_count;
    LLVMValueRef top = ir_binary(gen, LLVMShl, word, ir_like(word, others - field->first_bit));
    return ir_binary(gen, field->type->data->is_signed ? LLVMAShr : LLVMLShr, top, ir_like(word, others));
}

Value bits_field(Generator *gen, const Value *record, uint32_t index) {
    const Field *field = declared(record->layout->type, index);
    const Layout *layout = record->layout->variants[0].fields.items[index].layout;
    return (Value){layout,
                   {ir_resize(gen, extract(gen, record, field), shape_of(gen, layout)->parts[0].type,
                              field->type->data->is_signed)}};
}

Value bits_with(Generator *gen, const Value *record, uint32_t index, const Value *value) {
    const Field *field = declared(record->layout->type, index);
    if (!field->bit_count) return *record;
    LLVMValueRef word = record->parts[0];
    LLVMValueRef bits = ir_resize(gen, value->parts[0], LLVMTypeOf(word), field->type->data->is_signed);
    bits = ir_binary(gen, LLVMAnd, ir_binary(gen, LLVMShl, bits, ir_like(word, field->first_bit)),
                     ir_like(word, mask_of(field)));
    uint64_t kept = ~mask_of(field) & UINT64_MAX >> (64 - 8 * record->layout->size);
    return (Value){record->layout,
                   {ir_binary(gen, LLVMOr, ir_binary(gen, LLVMAnd, word, ir_like(word, kept)), bits)}};
}

void bits_check(Generator *gen, const Value *record, uint32_t index) {
    const Field *field = declared(record->layout->type, index);
    const Layout *layout = record->layout->variants[0].fields.items[index].layout;
    if (layout->kind != LAYOUT_FLAT
        || (field->bit_count < 32 && layout->constructors == 1U << field->bit_count))
        return;
    trap_unless(gen, ingress_is_constructor(gen, layout, extract(gen, record, field)), TRAP_FOREIGN_VALUE);
}

uint64_t bits_of_constant(Generator *gen, const Constant *record) {
    uint64_t word = 0;
    for (uint32_t i = 0; i < record->items.len; i++) {
        const Constant *item = record->items.items[i];
        const Field *field = declared(record->type, i);
        uint64_t bits = item->kind == CONSTANT_CONSTRUCT
                            ? layout_key(layout_of(gen->layouts, item->type), item->tag)
                            : item->value.bits;
        if (field->bit_count) word |= bits << field->first_bit & mask_of(field);
    }
    return word;
}
