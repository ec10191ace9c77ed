#include "llvm/primitives/sequence.h"

#include "llvm/data/buffer.h"
#include "llvm/data/count.h"
#include "llvm/data/heap.h"
#include "llvm/data/static.h"
#include "llvm/foreign/ingress.h"
#include "llvm/support.h"

// The elements of a Fixed are in no region: a slice that borrows them reads them in that of their own type.
static Elements fixed_elements(Generator *gen, Place fixed) {
    fixed.address.region = nullptr;
    return (Elements){{fixed.layout->element, fixed.address}, ir_size(gen, fixed.layout->length)};
}

Elements elements_of(Generator *gen, const Value *sequence) {
    if (sequence->layout->kind == LAYOUT_FIXED) return fixed_elements(gen, value_spill(gen, sequence));
    if (gen->options.verify) heap_check_alive(gen, buffer_count(gen, buffer_of(sequence)));
    return (Elements){buffer_elements(gen, element_layout(gen, sequence->layout), sequence->parts[PART_DATA]),
                      sequence->parts[PART_LENGTH], buffer_of(sequence)};
}

Elements elements_at(Generator *gen, Place sequence) {
    if (sequence.layout->kind == LAYOUT_FIXED) return fixed_elements(gen, sequence);
    Value value = value_load(gen, sequence);
    return elements_of(gen, &value);
}

Place elements_index(Generator *gen, Elements elements, LLVMValueRef index, bool unchecked) {
    if (!unchecked)
        trap_unless_within(gen, ir_compare(gen, LLVMIntULT, index, elements.length),
                           IR_VALUES(index, elements.length));
    return place_element(gen, elements.first, index);
}

Elements elements_cut(Generator *gen, Elements elements, LLVMValueRef start, LLVMValueRef end,
                      bool unchecked) {
    if (!unchecked) {
        LLVMValueRef ordered = ir_compare(gen, LLVMIntULE, start, end);
        trap_unless_within(
            gen, ir_binary(gen, LLVMAnd, ordered, ir_compare(gen, LLVMIntULE, end, elements.length)),
            IR_VALUES(start, end, elements.length));
    }
    return (Elements){place_element(gen, elements.first, start), ir_exact(gen, LLVMSub, end, start),
                      elements.buffer};
}

Elements elements_fetch(Generator *gen, const Layout *whole, Elements some) {
    Place first = fixed_elements(gen, place_new(gen, whole)).first;
    place_copy_elements(gen, first, some.first, some.length);
    ingress_check_elements(gen, first, some.length);
    return (Elements){first, some.length};
}

Value elements_slice(Generator *gen, Elements elements, const Layout *slice) {
    return (Value){slice,
                   {elements.first.address.pointer, elements.length,
                    elements.buffer ? elements.buffer : static_buffer(gen)}};
}

static Value new_sequence(Generator *gen, const Layout *layout, LLVMValueRef length, Home home) {
    if (layout->kind == LAYOUT_FIXED) return (Value){layout, {place_new(gen, layout).address.pointer}};
    if (LLVMIsNull(length)) return (Value){layout, {static_buffer(gen), length, static_buffer(gen)}};
    return buffer_new(gen, layout, length, home);
}

Value sequence_of_values(Generator *gen, const Layout *layout, const Value *values, uint32_t count,
                         Home home) {
    Value sequence = new_sequence(gen, layout, ir_size(gen, count), home);
    Elements elements = elements_of(gen, &sequence);
    for (uint32_t i = 0; i < count; i++)
        value_store(gen, place_element(gen, elements.first, ir_size(gen, i)), &values[i]);
    return sequence;
}

Value sequence_filled(Generator *gen, const Layout *layout, LLVMValueRef length, const Value *value,
                      Home home) {
    Value sequence = new_sequence(gen, layout, length, home);
    if (value->layout->size == 0) return sequence;
    Elements elements = elements_of(gen, &sequence);
    // LLVM sees through the copies of what `memset` has filled, which on a small stack matters.
    if (gen->options.is_image && layout->kind == LAYOUT_FIXED && value->layout->kind == LAYOUT_INTEGER
        && LLVMIsNull(value->parts[0])) {
        LLVMBuildMemSet(gen->builder, elements.first.address.pointer, LLVMConstNull(gen->i8),
                        ir_i32(gen, (int64_t)layout->size), (unsigned)layout->align);
        return sequence;
    }
    Repetition each = ir_repeat(gen, length);
    count_retain(gen, value);
    value_store(gen, place_element(gen, elements.first, each.index), value);
    ir_end_repeat(gen, each);
    return sequence;
}

static void set_length(Generator *gen, Place array, Elements elements, LLVMValueRef length) {
    ir_store(gen, ir_offset(gen, array.address, shape_of(gen, array.layout)->parts[PART_LENGTH].offset),
             length);
    buffer_set_length(gen, elements.first.layout, elements.buffer, length);
}

// Makes the array longer, and returns the first of the elements that are now to be written.
static Place extend(Generator *gen, Place place, LLVMValueRef more, Home home) {
    Value array = buffer_reserve(gen, place, more, home);
    Elements elements = elements_of(gen, &array);
    set_length(gen, place, elements, ir_exact(gen, LLVMAdd, elements.length, more));
    return place_element(gen, elements.first, elements.length);
}

void array_push(Generator *gen, Place place, const Value *element, Home home) {
    value_store(gen, extend(gen, place, ir_i64(gen, 1), home), element);
}

void array_put(Generator *gen, Place place, const Value *element) {
    Elements elements = elements_at(gen, place);
    set_length(gen, place, elements, ir_exact(gen, LLVMAdd, elements.length, ir_i64(gen, 1)));
    value_store(gen, place_element(gen, elements.first, elements.length), element);
}

void array_append(Generator *gen, Place place, const Value *slice, Home home) {
    Elements added = elements_of(gen, slice);
    Conditional any = ir_if(gen, ir_compare_to(gen, LLVMIntNE, added.length, 0), ODDS_UNKNOWN);
    Place first = extend(gen, place, added.length, home);
    ir_copy(gen, first.address, added.first.address,
            ir_exact(gen, LLVMMul, added.length, ir_size(gen, first.layout->size)));
    count_retain_elements(gen, first, added.length);
    ir_end_if(gen, &any);
}

Value array_pop(Generator *gen, Place place, bool unchecked) {
    Elements elements = elements_at(gen, place);
    if (!unchecked) trap_if(gen, ir_compare_to(gen, LLVMIntEQ, elements.length, 0), TRAP_EMPTY);
    LLVMValueRef last = ir_exact(gen, LLVMSub, elements.length, ir_i64(gen, 1));
    set_length(gen, place, elements, last);
    return value_load(gen, place_element(gen, elements.first, last));
}

void array_swap(Generator *gen, Place place, LLVMValueRef left, LLVMValueRef right, bool unchecked) {
    Elements elements = elements_at(gen, place);
    Place one = elements_index(gen, elements, left, unchecked),
          other = elements_index(gen, elements, right, unchecked);
    Value saved = value_load(gen, one), moved = value_view(gen, other);
    value_store(gen, one, &moved);
    value_store(gen, other, &saved);
}
