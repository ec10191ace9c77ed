#include "llvm/data/static.h"

#include "object.h"
#include "llvm/data/node.h"
#include "llvm/primitives/bits.h"

#include <llvm-c/Target.h>
#include <sys/param.h>

// The scalars of a constant, each at its offset. The bytes between them are zero.
typedef struct {
    uint64_t offset;
    LLVMValueRef scalar;
} Piece;

typedef Vec(Piece) Image;

static void add_constant(Generator *gen, Image *image, uint64_t offset, const Constant *constant);

static void add(Generator *gen, Image *image, uint64_t offset, LLVMValueRef scalar) {
    if (scalar && !LLVMIsNull(scalar)) VEC_PUSH(gen->arena, image, (Piece){offset, scalar});
}

static int by_offset(const void *left, const void *right) {
    const Piece *a = left, *b = right;
    return (a->offset > b->offset) - (a->offset < b->offset);
}

static void pad(Generator *gen, IrValues *members, uint64_t size) {
    if (size) VEC_PUSH(gen->arena, members, LLVMConstNull(LLVMArrayType2(gen->i8, size)));
}

static LLVMValueRef image_contents(Generator *gen, Image image, uint64_t size) {
    IrValues members = {};
    uint64_t end = 0;
    VEC_SORT(image, by_offset);
    VEC_EACH (piece, image) {
        pad(gen, &members, piece->offset - end);
        VEC_PUSH(gen->arena, &members, piece->scalar);
        end = piece->offset
              + LLVMStoreSizeOfType(LLVMGetModuleDataLayout(gen->module), LLVMTypeOf(piece->scalar));
    }
    pad(gen, &members, size - end);
    return LLVMConstStructInContext(gen->context, members.items, members.len, true);
}

static void add_fields(Generator *gen, Image *image, uint64_t offset, const Variant *variant,
                       const Constant *constant) {
    for (uint32_t i = type_is_union(constant->type) ? variant->fields.len - 1 : 0; i < variant->fields.len;
         i++)
        add_constant(gen, image, offset + variant->fields.items[i].offset, constant->items.items[i]);
}

static void add_elements(Generator *gen, Image *image, uint64_t offset, const Constant *constant) {
    uint64_t size = layout_of(gen->layouts, type_element(constant->type))->size;
    const Constant *zero = nullptr;
    for (uint32_t i = 0; i < constant->items.len; i++) {
        const Constant *item = constant->items.items[i];
        if (item == zero) continue;
        uint32_t before = image->len;
        add_constant(gen, image, offset + i * size, item);
        if (image->len == before) zero = item;
    }
}

static LLVMValueRef new_node(Generator *gen, const Layout *layout, uint32_t tag, const Constant *constant) {
    const Variant *node = node_variant(gen, layout, tag);
    Image image = {};
    if (node_has_count(gen, layout)) add(gen, &image, 0, ir_i32(gen, COUNT_IMMORTAL));
    if (layout->tagging == TAG_IN_NODE) add(gen, &image, layout->tag_offset, tag_bits(gen, layout, tag));
    if (constant) add_fields(gen, &image, 0, node, constant);
    return ir_global(gen, nullptr, image_contents(gen, image, node->size), node->align);
}

static LLVMValueRef remember(Generator *gen, const void *subject, LLVMValueRef pointer) {
    map_put(gen->arena, &gen->constants, map_key(subject), pointer);
    return pointer;
}

LLVMValueRef static_nullary(Generator *gen, const Layout *layout, uint32_t tag) {
    if (layout->tagging == TAG_NICHE) return LLVMConstIntToPtr(tag_bits(gen, layout, tag), gen->pointer);
    const Variant *node = node_variant(gen, layout, tag);
    LLVMValueRef known = map_get(&gen->constants, map_key(node));
    return known ? known : remember(gen, node, new_node(gen, layout, tag, nullptr));
}

static LLVMValueRef new_buffer(Generator *gen, const Constant *elements) {
    const Layout *element = elements ? layout_of(gen->layouts, type_element(elements->type)) : nullptr;
    uint64_t align = element ? MAX(element->align, GRANULE) : GRANULE;
    uint64_t start = align_up(sizeof(BufferHeader), align);
    Image image = {};
    add(gen, &image, start - sizeof(BufferHeader) + offsetof(BufferHeader, count),
        ir_i32(gen, COUNT_IMMORTAL));
    if (elements) add_elements(gen, &image, start, elements);
    uint64_t size = start + (element ? element->size * elements->items.len : 0);
    LLVMValueRef global = ir_global(gen, nullptr, image_contents(gen, image, size), align);
    return LLVMConstInBoundsGEP2(gen->i8, global, &(LLVMValueRef){ir_size(gen, start)}, 1);
}

LLVMValueRef static_buffer(Generator *gen) {
    LLVMValueRef known = map_get(&gen->constants, map_key(nullptr));
    return known ? known : remember(gen, nullptr, new_buffer(gen, nullptr));
}

// The node, the elements or the bytes that stand for the constant, made once however often it occurs.
static LLVMValueRef pointer_to(Generator *gen, const Layout *layout, const Constant *constant) {
    LLVMValueRef known = map_get(&gen->constants, map_key(constant));
    if (known) return known;
    if (shape_of(gen, layout)->in_memory)
        return remember(gen, constant, ir_global(gen, nullptr, static_image(gen, constant), layout->align));
    if (constant->kind == CONSTANT_TEXT) return ir_text(gen, constant->value.text);
    if (constant->items.len == 0)
        return layout->kind == LAYOUT_BOXED ? static_nullary(gen, layout, constant->tag) : static_buffer(gen);
    return remember(gen, constant,
                    layout->kind == LAYOUT_BOXED ? new_node(gen, layout, constant->tag, constant)
                                                 : new_buffer(gen, constant));
}

LLVMValueRef static_storage(Generator *gen, const Constant *constant) {
    const Layout *layout = layout_of(gen->layouts, constant->type);
    bool is_table = layout->kind == LAYOUT_ARRAY || layout->kind == LAYOUT_SLICE;
    if (!shape_of(gen, layout)->in_memory && !(is_table && constant->items.len))
        return ir_global(gen, nullptr, static_image(gen, constant), layout->align);
    LLVMValueRef pointer = pointer_to(gen, layout, constant);
    return LLVMIsAGlobalVariable(pointer) ? pointer : LLVMGetOperand(pointer, 0);
}

static void add_sequence(Generator *gen, Image *image, uint64_t offset, const Layout *layout,
                         const Constant *constant) {
    const Part *parts = shape_of(gen, layout)->parts;
    size_t length = constant->kind == CONSTANT_TEXT ? constant->value.text.len : constant->items.len;
    add(gen, image, offset + parts[PART_DATA].offset, pointer_to(gen, layout, constant));
    add(gen, image, offset + parts[PART_LENGTH].offset, ir_size(gen, length));
    if (layout->kind == LAYOUT_SLICE) add(gen, image, offset + parts[PART_BUFFER].offset, static_buffer(gen));
}

static void add_constant(Generator *gen, Image *image, uint64_t offset, const Constant *constant) {
    const Layout *layout = layout_of(gen->layouts, constant->type);
    if (constant->kind == CONSTANT_UNDEFINED || constant->kind == CONSTANT_ZEROS || layout->size == 0) return;
    if (constant->kind == CONSTANT_BITS) {
        add(gen, image, offset, ir_like(LLVMConstNull(scalar_type(gen, layout)), constant->value.bits));
    } else if (constant->kind == CONSTANT_REAL) {
        add(gen, image, offset, LLVMConstReal(scalar_type(gen, layout), constant->value.real));
    } else if (type_is_bits(layout->type)) {
        add(gen, image, offset,
            LLVMConstInt(ir_int_type(gen, layout->size), bits_of_constant(gen, constant), false));
    } else if (layout->kind == LAYOUT_FIXED) {
        add_elements(gen, image, offset, constant);
    } else if (layout->kind == LAYOUT_BOXED) {
        add(gen, image, offset, pointer_to(gen, layout, constant));
    } else if (layout->kind == LAYOUT_FLAT) {
        add(gen, image, offset + layout->tag_offset, tag_bits(gen, layout, constant->tag));
        add_fields(gen, image, offset, &layout->variants[constant->tag], constant);
    } else {
        add_sequence(gen, image, offset, layout, constant);
    }
}

LLVMValueRef static_image(Generator *gen, const Constant *constant) {
    Image image = {};
    add_constant(gen, &image, 0, constant);
    return image_contents(gen, image, layout_of(gen->layouts, constant->type)->size);
}

Value static_value(Generator *gen, const Constant *constant) {
    const Layout *layout = layout_of(gen->layouts, constant->type);
    if (shape_of(gen, layout)->in_memory) return (Value){layout, {pointer_to(gen, layout, constant)}};
    Image image = {};
    add_constant(gen, &image, 0, constant);
    Value value = value_zero(gen, layout);
    VEC_EACH (piece, image)
        value_set_bits(gen, &value, piece->offset, piece->scalar);
    return value;
}
