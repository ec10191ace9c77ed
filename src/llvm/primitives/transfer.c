#include "llvm/primitives/transfer.h"

#include "llvm/census.h"
#include "llvm/data/buffer.h"
#include "llvm/data/count.h"
#include "llvm/primitives/sequence.h"
#include "llvm/support.h"

#include <sys/param.h>

enum {
    MOST_WASTE = 4,  // Growth doubles, so a buffer must halve before it is given up.
    SPARE_BYTES = 24 // A copy that is made for an append is likely to get another.
};

static LLVMValueRef both(Generator *gen, LLVMValueRef one, LLVMValueRef other) {
    return ir_binary(gen, LLVMAnd, one, other);
}

static LLVMValueRef count_of(Generator *gen, Elements elements) {
    Address count = buffer_count(gen, elements.buffer);
    count.is_atomic = census_atomic_buffers(gen, elements.first.layout);
    return ir_load(gen, gen->i32, count);
}

static LLVMValueRef is_exclusive(Generator *gen, Elements elements) {
    return ir_compare_to(gen, LLVMIntULE, count_of(gen, elements), COUNT_UNIQUE_OFF_HEAP);
}

static uint64_t stride_of(Elements elements) {
    return MAX(elements.first.layout->size, 1);
}

// Whether the buffer is far larger than `length` elements need.
static LLVMValueRef is_wasteful(Generator *gen, Elements elements, LLVMValueRef length) {
    LLVMValueRef most = ir_binary(gen, LLVMAdd, ir_binary(gen, LLVMMul, length, ir_i64(gen, MOST_WASTE)),
                                  ir_size(gen, MAX(SMALL_LIMIT / stride_of(elements), MOST_WASTE)));
    return ir_compare(gen, LLVMIntUGT, buffer_capacity(gen, elements.buffer), most);
}

static LLVMValueRef may_keep(Generator *gen, Elements elements, LLVMValueRef length) {
    return LLVMBuildNot(gen->builder, is_wasteful(gen, elements, length), "");
}

// An array may be a shorter start of its buffer only where the elements after it need no releasing.
Value slice_thaw(Generator *gen, const Value *slice, const Layout *array, Home home) {
    Elements elements = elements_of(gen, slice);
    LLVMValueRef data = slice->parts[PART_DATA];
    LLVMValueRef partial = ir_compare(gen, LLVMIntNE, data, elements.buffer);
    partial = ir_binary(gen, LLVMOr, partial, is_wasteful(gen, elements, elements.length));
    if (elements.first.layout->counted)
        partial = ir_binary(gen, LLVMOr, partial,
                            ir_compare(gen, LLVMIntNE, buffer_length(gen, elements.buffer), elements.length));
    Conditional copied = ir_if(gen, partial, ODDS_UNKNOWN);
    Value copy = count_copy_elements(gen, array, data, elements.length, home);
    count_release(gen, slice);
    ir_end_if(gen, &copied);
    return (Value){array, {ir_merge(gen, copied, copy.parts[PART_DATA], data), elements.length}};
}

static void copy_to(Generator *gen, Place first, Elements elements) {
    ir_copy(gen, first.address, elements.first.address,
            ir_exact(gen, LLVMMul, elements.length, ir_size(gen, first.layout->size)));
    count_retain_elements(gen, first, elements.length);
}

// A new buffer that starts with the slice's elements. The slice is released.
static LLVMValueRef relocate(Generator *gen, const Value *slice, LLVMValueRef needed, Home home) {
    Elements elements = elements_of(gen, slice);
    LLVMValueRef capacity = ir_binary(gen, LLVMAdd, needed, ir_size(gen, SPARE_BYTES / stride_of(elements)));
    LLVMValueRef buffer = buffer_new(gen, slice->layout, capacity, home).parts[PART_DATA];
    copy_to(gen, buffer_elements(gen, elements.first.layout, buffer), elements);
    count_release(gen, slice);
    return buffer;
}

// How many elements of the buffer come before the slice. Where it lies elsewhere, the capacity is 0.
static LLVMValueRef start_in(Generator *gen, Elements elements) {
    LLVMValueRef data = LLVMBuildPtrToInt(gen->builder, elements.first.address.pointer, gen->i64, ""),
                 buffer = LLVMBuildPtrToInt(gen->builder, elements.buffer, gen->i64, "");
    return ir_binary(gen, LLVMUDiv, ir_binary(gen, LLVMSub, data, buffer), ir_size(gen, stride_of(elements)));
}

// Returns the buffer in which the slice, which cannot grow where it is, comes first.
static LLVMValueRef make_room(Generator *gen, const Value *slice, LLVMValueRef more, Home home) {
    Elements old = elements_of(gen, slice);
    LLVMValueRef total = ir_exact(gen, LLVMAdd, old.length, more);
    LLVMValueRef grows = both(gen, ir_compare_to(gen, LLVMIntEQ, count_of(gen, old), COUNT_UNIQUE),
                              both(gen, ir_compare(gen, LLVMIntEQ, slice->parts[PART_DATA], old.buffer),
                                   may_keep(gen, old, total)));
    if (old.first.layout->counted)
        grows = both(gen, grows, ir_compare(gen, LLVMIntEQ, buffer_length(gen, old.buffer), old.length));
    // A slice with one owner that has slid to the end of its buffer gets as far again to slide.
    LLVMValueRef slides = both(gen, is_exclusive(gen, old), may_keep(gen, old, total));
    LLVMValueRef needed = ir_binary(gen, LLVMAdd, total, ir_select(gen, slides, old.length, ir_i64(gen, 0)));
    Conditional in_place = ir_if(gen, grows, ODDS_UNKNOWN);
    LLVMValueRef grown = buffer_grow(gen, old.first.layout, old.buffer, old.length, more, home);
    ir_end_if(gen, &in_place);
    grown = ir_merge(gen, in_place, grown, old.buffer);
    Conditional moves = ir_if(gen, LLVMBuildNot(gen->builder, grows, ""), ODDS_UNKNOWN);
    LLVMValueRef moved = relocate(gen, slice, needed, home);
    ir_end_if(gen, &moves);
    return ir_merge(gen, moves, moved, grown);
}

// Releases the elements of an exclusive buffer from position `end` on.
static void truncate_buffer(Generator *gen, Elements elements, LLVMValueRef end) {
    Place first = buffer_elements(gen, elements.first.layout, elements.buffer);
    LLVMValueRef stale = ir_binary(gen, LLVMSub, buffer_length(gen, elements.buffer), end);
    count_release_elements(gen, place_element(gen, first, end), stale);
}

Value slice_append(Generator *gen, const Value *slice, const Value *added, Home home) {
    Elements old = elements_of(gen, slice), more = elements_of(gen, added);
    const Layout *element = old.first.layout;
    LLVMValueRef total = ir_exact(gen, LLVMAdd, old.length, more.length), start = start_in(gen, old),
                 capacity = buffer_capacity(gen, old.buffer);
    LLVMValueRef has_room =
        both(gen, ir_compare(gen, LLVMIntULT, start, capacity),
             ir_compare(gen, LLVMIntULE, total, ir_binary(gen, LLVMSub, capacity, start)));
    LLVMValueRef stays = both(gen, both(gen, is_exclusive(gen, old), has_room), may_keep(gen, old, total));
    if (element->counted) {
        Conditional kept = ir_if(gen, stays, ODDS_UNKNOWN);
        truncate_buffer(gen, old, ir_exact(gen, LLVMAdd, start, old.length));
        ir_end_if(gen, &kept);
    }
    Conditional moved = ir_if(gen, LLVMBuildNot(gen->builder, stays, ""), ODDS_UNKNOWN);
    LLVMValueRef room = make_room(gen, slice, more.length, home);
    ir_end_if(gen, &moved);
    LLVMValueRef data = ir_merge(gen, moved, room, slice->parts[PART_DATA]),
                 buffer = ir_merge(gen, moved, room, old.buffer);
    start = ir_merge(gen, moved, ir_i64(gen, 0), start);
    copy_to(gen, place_element(gen, buffer_elements(gen, element, data), old.length), more);
    buffer_set_length(gen, element, buffer, ir_binary(gen, LLVMAdd, start, total));
    return (Value){slice->layout, {data, total, buffer}};
}

// Tier inference has not seen the slice go into the array, so only a buffer on the heap will do.
Value slice_adopt(Generator *gen, const Value *slice, const Layout *array) {
    Elements elements = elements_of(gen, slice);
    LLVMValueRef stays = both(gen, ir_compare_to(gen, LLVMIntEQ, count_of(gen, elements), COUNT_UNIQUE),
                              both(gen, ir_compare(gen, LLVMIntEQ, slice->parts[PART_DATA], elements.buffer),
                                   may_keep(gen, elements, elements.length)));
    Conditional moved = ir_if(gen, LLVMBuildNot(gen->builder, stays, ""), ODDS_UNKNOWN);
    LLVMValueRef copy = relocate(gen, slice, elements.length, HOME_HEAP);
    ir_end_if(gen, &moved);
    return (Value){array, {ir_merge(gen, moved, copy, elements.buffer), elements.length}};
}

Value array_take(Generator *gen, Place place, LLVMValueRef index, const Value *stand_in, bool unchecked) {
    Elements elements = elements_at(gen, place);
    Place source = elements_index(gen, elements, index, unchecked);
    Value element = value_load(gen, source);
    LLVMValueRef moves = is_exclusive(gen, elements);
    Conditional moved = ir_if(gen, moves, ODDS_UNKNOWN);
    value_store(gen, source, stand_in);
    ir_end_if(gen, &moved);
    Conditional shared = ir_if(gen, LLVMBuildNot(gen->builder, moves, ""), ODDS_UNKNOWN);
    count_retain(gen, &element);
    ir_end_if(gen, &shared);
    return element;
}
