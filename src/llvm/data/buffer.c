#include "llvm/data/buffer.h"

#include "llvm/data/heap.h"
#include "llvm/support.h"

#include <stddef.h>
#include <sys/param.h>

const Layout *element_layout(Generator *gen, const Layout *sequence) {
    const Type *element = type_element(sequence->type);
    return layout_of(gen->layouts, element ? element : types_builtin(gen->program->types)->u8);
}

LLVMValueRef buffer_of(const Value *sequence) {
    return sequence->parts[sequence->layout->kind == LAYOUT_ARRAY ? PART_DATA : PART_BUFFER];
}

static Address header_member(Generator *gen, LLVMValueRef buffer, size_t offset, RegionKind region) {
    Address end = {buffer, GRANULE, ir_region(gen, region, nullptr)};
    return ir_offset(gen, end, (int64_t)offset - (int64_t)sizeof(BufferHeader));
}

#define HEADER(gen, buffer, member) header_member(gen, buffer, offsetof(BufferHeader, member), REGION_HEADER)

Address buffer_count(Generator *gen, LLVMValueRef buffer) {
    return header_member(gen, buffer, offsetof(BufferHeader, count), REGION_COUNT);
}

LLVMValueRef buffer_capacity(Generator *gen, LLVMValueRef buffer) {
    return ir_load(gen, gen->i64, HEADER(gen, buffer, capacity));
}

LLVMValueRef buffer_block(Generator *gen, LLVMValueRef buffer) {
    LLVMValueRef back = LLVMBuildNeg(gen->builder, ir_load(gen, gen->i32, HEADER(gen, buffer, offset)), "");
    return LLVMBuildGEP2(gen->builder, gen->i8, buffer, &back, 1, "");
}

LLVMValueRef buffer_length(Generator *gen, LLVMValueRef buffer) {
    return ir_load(gen, gen->i64, HEADER(gen, buffer, length));
}

void buffer_set_length(Generator *gen, const Layout *element, LLVMValueRef buffer, LLVMValueRef length) {
    if (element->counted) ir_store(gen, HEADER(gen, buffer, length), length);
}

Place buffer_elements(Generator *gen, const Layout *element, LLVMValueRef data) {
    return (Place){element, {data, element->align, ir_region(gen, REGION_ELEMENTS, element->type)}};
}

static LLVMValueRef new_in_frame(Generator *gen, uint64_t capacity, uint64_t size, uint64_t align) {
    align = MAX(align, GRANULE);
    uint64_t start = align_up(sizeof(BufferHeader), align);
    uint64_t count_offset = start - sizeof(BufferHeader) + offsetof(BufferHeader, count);
    // A byte at least, so that no other object has the address of the buffer.
    Address block = heap_allocate(gen, HOME_STACK, start + MAX(capacity * size, 1), align, count_offset);
    LLVMValueRef buffer = ir_offset(gen, block, (int64_t)start).pointer;
    ir_store(gen, buffer_count(gen, buffer), ir_i32(gen, COUNT_UNIQUE_OFF_HEAP));
    ir_store(gen, HEADER(gen, buffer, capacity), ir_size(gen, capacity));
    return buffer;
}

// The region's budget has counted it, so its size cannot overflow.
static LLVMValueRef new_in_budget(Generator *gen, LLVMValueRef capacity, const Layout *element) {
    uint64_t align = MAX(element->align, GRANULE), start = align_up(sizeof(BufferHeader), align);
    LLVMValueRef bytes = ir_exact(gen, LLVMMul, capacity, ir_size(gen, element->size));
    Address block = {heap_take_from_budget(gen, ir_exact(gen, LLVMAdd, bytes, ir_size(gen, start)), align),
                     align};
    LLVMValueRef buffer = ir_offset(gen, block, (int64_t)start).pointer;
    ir_store(gen, buffer_count(gen, buffer), ir_i32(gen, COUNT_UNIQUE_OFF_HEAP));
    ir_store(gen, HEADER(gen, buffer, capacity), capacity);
    return buffer;
}

Value buffer_new(Generator *gen, const Layout *sequence, LLVMValueRef length, Home home) {
    const Layout *element = element_layout(gen, sequence);
    LLVMValueRef buffer;
    if (home == HOME_STACK) {
        buffer = new_in_frame(gen, LLVMConstIntGetZExtValue(length), element->size, element->align);
    } else if (gen->options.has_no_heap) {
        buffer = new_in_budget(gen, length, element);
    } else {
        buffer = support_call(gen, "cinch_buffer_new", gen->pointer,
                              IR_VALUES(length, ir_size(gen, element->size), ir_size(gen, element->align),
                                        ir_i32(gen, heap_first_count(home))));
        // Said again here, so that LLVM can drop the tests of a buffer that it saw being made.
        ir_store(gen, buffer_count(gen, buffer), ir_i32(gen, heap_first_count(home)));
    }
    buffer_set_length(gen, element, buffer, length);
    return (Value){sequence, {buffer, length, buffer}};
}

LLVMValueRef buffer_stand_in(Generator *gen) {
    Address block = ir_alloca(gen, sizeof(BufferHeader) + 1, GRANULE);
    LLVMValueRef buffer = ir_offset(gen, block, sizeof(BufferHeader)).pointer;
    ir_store(gen, buffer_count(gen, buffer), ir_i32(gen, COUNT_UNIQUE_OFF_HEAP));
    ir_store(gen, HEADER(gen, buffer, capacity), ir_i64(gen, 0));
    ir_store(gen, HEADER(gen, buffer, length), ir_i64(gen, 0));
    return buffer;
}

void buffer_free(Generator *gen, const Layout *element, LLVMValueRef buffer) {
    if (gen->options.has_no_heap)
        ir_store(gen, buffer_count(gen, buffer), ir_i32(gen, COUNT_DEAD));
    else
        support_do(gen, "cinch_buffer_free",
                   IR_VALUES(buffer, ir_size(gen, element->size), ir_size(gen, element->align)));
}

LLVMValueRef buffer_grow(Generator *gen, const Layout *element, LLVMValueRef buffer, LLVMValueRef length,
                         LLVMValueRef more, Home home) {
    return support_call(gen, "cinch_buffer_grow", gen->pointer,
                        IR_VALUES(buffer, length, more, ir_size(gen, element->size),
                                  ir_size(gen, element->align), ir_i32(gen, heap_first_count(home))));
}

LLVMValueRef buffer_room(Generator *gen, const Value *array) {
    return ir_binary(gen, LLVMSub, buffer_capacity(gen, buffer_of(array)), array->parts[PART_LENGTH]);
}

Value buffer_reserve(Generator *gen, Place place, LLVMValueRef more, Home home) {
    const Layout *element = element_layout(gen, place.layout);
    Value array = value_load(gen, place);
    LLVMValueRef buffer = buffer_of(&array), length = array.parts[PART_LENGTH];
    LLVMValueRef room = buffer_room(gen, &array);
    Conditional full = ir_if(gen, ir_compare(gen, LLVMIntSLT, room, more), ODDS_UNLIKELY);
    LLVMValueRef grown = buffer_grow(gen, element, buffer, length, more, home);
    ir_store(gen, place.address, grown);
    ir_end_if(gen, &full);
    array.parts[PART_DATA] = ir_merge(gen, full, grown, buffer);
    return array;
}
