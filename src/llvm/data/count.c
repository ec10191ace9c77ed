#include "llvm/data/count.h"

#include "llvm/backend/common_helpers.h"
#include "llvm/census.h"
#include "llvm/data/buffer.h"
#include "llvm/data/heap.h"
#include "llvm/data/likeness.h"
#include "llvm/data/node.h"
#include "llvm/data/static.h"
#include "llvm/support.h"

enum { DEEPEST_FREE = 128, MOST_INLINED_FIELDS = 32 };

static void retain_child(Generator *gen, const Value *value, LLVMValueRef unused);
static void release_child(Generator *gen, const Value *value, LLVMValueRef depth);

static bool is_sequence(const Layout *layout) {
    return layout->kind == LAYOUT_ARRAY || layout->kind == LAYOUT_SLICE;
}

static bool is_wide(Generator *gen, const Layout *layout) {
    uint32_t counted = 0;
    for (uint32_t tag = 0; layout->kind == LAYOUT_FLAT && tag < layout->constructors; tag++)
        VEC_EACH (field, layout->variants[tag].fields)
            counted += field->layout->counted;
    return counted > MOST_INLINED_FIELDS && shape_of(gen, layout)->in_memory;
}

// Calls a helper that takes a value of its subject, and then `extra` if there is one.
static LLVMValueRef call_on_value(Generator *gen, Helper helper, const char *name, LLVMTypeRef result,
                                  const Value *value, LLVMValueRef extra) {
    IrValues args = {};
    value_push_parts(gen, &args, value);
    if (extra) VEC_PUSH(gen->arena, &args, extra);
    if (is_wide(gen, value->layout))
        return ir_call(gen, common_helper(gen, helper, name, result, ir_types_of(gen, args), true), args);
    LLVMValueRef function = ir_find_helper(gen, helper);
    if (!function)
        function = ir_add_helper(gen, helper, layout_name(gen, name, helper.subject), result,
                                 ir_types_of(gen, args));
    return ir_call(gen, function, args);
}

static Value subject_value(Generator *gen, const Helper *helper) {
    return value_from_params(gen, helper->subject, &(unsigned){0});
}

Address count_address(Generator *gen, const Value *value) {
    bool has_buffer = is_sequence(value->layout);
    Address count = has_buffer ? buffer_count(gen, buffer_of(value)) : node_count(gen, value->parts[0]);
    count.is_atomic = has_buffer ? census_atomic_buffers(gen, element_layout(gen, value->layout))
                                 : census_atomic_nodes(gen, value->layout);
    return count;
}

static LLVMValueRef load_count(Generator *gen, Address count) {
    heap_check_alive(gen, count);
    return ir_load(gen, gen->i32, count);
}

static void add_to_count(Generator *gen, Address address, int32_t change) {
    LLVMValueRef count = load_count(gen, address);
    Conditional mortal = ir_if(gen, ir_compare_to(gen, LLVMIntSGT, count, 0), ODDS_UNKNOWN);
    if (address.is_atomic)
        ir_atomic_add(gen, address, ir_i32(gen, change), LLVMAtomicOrderingMonotonic);
    else
        ir_store(gen, address, ir_binary(gen, LLVMAdd, count, ir_i32(gen, change)));
    ir_end_if(gen, &mortal);
}

static void define_retain(Generator *gen, const Helper *helper) {
    Value value = subject_value(gen, helper);
    if (is_sequence(value.layout)) {
        add_to_count(gen, count_address(gen, &value), COUNT_OWNER);
    } else if (value.layout->kind != LAYOUT_BOXED) {
        value_visit_children(gen, &value, (ChildVisitor){needs_counting, retain_child});
    } else if (node_has_count(gen, value.layout)) {
        Conditional exists = ir_if(gen, node_exists(gen, &value), ODDS_UNKNOWN);
        add_to_count(gen, count_address(gen, &value), COUNT_OWNER);
        ir_end_if(gen, &exists);
    }
    LLVMBuildRetVoid(gen->builder);
}

static void retain_child(Generator *gen, const Value *value, [[maybe_unused]] LLVMValueRef unused) {
    call_on_value(gen, (Helper){HELPER_RETAIN, likeness_of(gen, value->layout), define_retain}, "retain",
                  gen->void_type, value, nullptr);
}

void count_retain(Generator *gen, const Value *value) {
    if (needs_counting(gen, value->layout)) retain_child(gen, value, nullptr);
}

// Takes an owner off the count. The code goes on if it was the last, and otherwise at `done`.
static void drop_owner(Generator *gen, Address address, LLVMBasicBlockRef done) {
    LLVMValueRef count = load_count(gen, address);
    Conditional shared =
        ir_if(gen, ir_compare_to(gen, LLVMIntSGT, count, COUNT_UNIQUE_OFF_HEAP), ODDS_UNKNOWN);
    if (address.is_atomic) {
        // The other owners may have gone since, and what frees it expects the count of one.
        LLVMValueRef old =
            ir_atomic_add(gen, address, ir_i32(gen, -COUNT_OWNER), LLVMAtomicOrderingAcquireRelease);
        ir_guard(gen, ir_compare_to(gen, LLVMIntULE, old, COUNT_UNIQUE_OFF_HEAP), ODDS_UNLIKELY, done);
        ir_store(gen, address, old);
    } else {
        ir_store(gen, address, ir_exact(gen, LLVMSub, count, ir_i32(gen, COUNT_OWNER)));
        ir_jump(gen, done);
    }
    ir_end_if(gen, &shared);
    ir_guard(gen, ir_compare_to(gen, LLVMIntSGT, count, 0), ODDS_UNKNOWN, done);
}

static void drop_node_owner(Generator *gen, const Value *value, LLVMBasicBlockRef done) {
    if (value->layout->tagging == TAG_NICHE) ir_guard(gen, node_exists(gen, value), ODDS_UNKNOWN, done);
    if (node_has_count(gen, value->layout)) drop_owner(gen, count_address(gen, value), done);
}

// Starts a runtime Freer, and returns the depth of what its object owns.
static LLVMValueRef begin_freer(Generator *gen) {
    LLVMValueRef depth = LLVMGetParam(gen->function, 1);
    // Without a heap there is nothing to free, and no runtime.
    if (gen->options.has_no_heap) return depth;
    Conditional deep = ir_if(gen, ir_compare_to(gen, LLVMIntUGT, depth, DEEPEST_FREE), ODDS_UNLIKELY);
    support_do(gen, "cinch_free_deep", IR_VALUES(LLVMGetParam(gen->function, 0), gen->function));
    LLVMBuildRetVoid(gen->builder);
    ir_end_if(gen, &deep);
    return ir_exact(gen, LLVMAdd, depth, ir_i32(gen, 1));
}

static void call_freer(Generator *gen, Helper helper, const char *name, LLVMValueRef object,
                       LLVMValueRef depth) {
    LLVMValueRef function =
        common_helper(gen, helper, name, gen->void_type, IR_TYPES(gen->pointer, gen->i32), false);
    ir_call(gen, function, IR_VALUES(object, depth));
}

static void define_free_buffer(Generator *gen, const Helper *helper) {
    LLVMValueRef buffer = LLVMGetParam(gen->function, 0), depth = begin_freer(gen);
    place_visit_elements(gen, buffer_elements(gen, helper->subject, buffer), buffer_length(gen, buffer),
                         (ChildVisitor){needs_counting, release_child, depth});
    buffer_free(gen, helper->subject, buffer);
    LLVMBuildRetVoid(gen->builder);
}

// Frees a node of one constructor. If the node links to its own type, the last such value is left and
// returned.
static Value free_variant(Generator *gen, const Value *node, uint32_t tag, LLVMValueRef depth) {
    const Variant *variant = node_variant(gen, node->layout, tag);
    Value link = {};
    if (!node_has_count(gen, node->layout)) node_check_alive(gen, node);
    for (uint32_t i = 0; i < variant->fields.len; i++) {
        if (!needs_counting(gen, variant->fields.items[i].layout)) continue;
        bool is_link = variant->fields.items[i].layout == node->layout;
        if (is_link && link.layout) release_child(gen, &link, depth);
        Value field = value_view(gen, node_field(gen, node, tag, i));
        if (is_link)
            link = field;
        else
            release_child(gen, &field, depth);
    }
    node_free(gen, node, tag);
    return link;
}

static void define_free_node(Generator *gen, const Helper *helper) {
    const Layout *layout = helper->subject;
    LLVMValueRef depth = begin_freer(gen);
    LLVMBasicBlockRef start = ir_here(gen), again = ir_block(gen);
    ir_jump(gen, again);
    ir_move_to(gen, again);
    Value node = {layout, {ir_phi(gen, LLVMGetParam(gen->function, 0), start)}};
    Choice choice = choice_begin(gen, node_key(gen, &node));
    for (uint32_t tag = 0; tag < layout->constructors; tag++) {
        if (!census_builds_constructor(gen, layout, tag)) continue;
        choice_case(gen, &choice, layout_key(layout, tag));
        Value link = free_variant(gen, &node, tag, depth);
        if (!link.layout) continue;
        drop_node_owner(gen, &link, choice.after);
        LLVMAddIncoming(node.parts[0], link.parts, &(LLVMBasicBlockRef){ir_here(gen)}, 1);
        ir_jump(gen, again);
    }
    choice_end(gen, choice);
    LLVMBuildRetVoid(gen->builder);
}

static void define_release(Generator *gen, const Helper *helper) {
    Value value = subject_value(gen, helper);
    LLVMValueRef depth = LLVMGetLastParam(gen->function);
    LLVMBasicBlockRef done = ir_block(gen);
    if (value.layout->kind == LAYOUT_BOXED) ir_attribute(gen, gen->function, ON_FUNCTION, "alwaysinline", 0);
    if (is_sequence(value.layout)) {
        const Layout *element = element_layout(gen, value.layout);
        drop_owner(gen, count_address(gen, &value), done);
        if (needs_counting(gen, element))
            call_freer(gen, (Helper){HELPER_FREE_BUFFER, likeness_of(gen, element), define_free_buffer},
                       "free_elements", buffer_of(&value), depth);
        else
            buffer_free(gen, element, buffer_of(&value));
    } else if (value.layout->kind == LAYOUT_BOXED) {
        drop_node_owner(gen, &value, done);
        call_freer(gen, (Helper){HELPER_FREE_NODE, value.layout, define_free_node}, "free", value.parts[0],
                   depth);
    } else {
        value_visit_children(gen, &value, (ChildVisitor){needs_counting, release_child, depth});
    }
    ir_jump(gen, done);
    ir_move_to(gen, done);
    LLVMBuildRetVoid(gen->builder);
}

static void release_child(Generator *gen, const Value *value, LLVMValueRef depth) {
    call_on_value(gen, (Helper){HELPER_RELEASE, likeness_of(gen, value->layout), define_release}, "release",
                  gen->void_type, value, depth);
}

void count_release(Generator *gen, const Value *value) {
    if (needs_counting(gen, value->layout)) release_child(gen, value, ir_i32(gen, 0));
}

void count_retain_elements(Generator *gen, Place first, LLVMValueRef count) {
    place_visit_elements(gen, first, count, (ChildVisitor){needs_counting, retain_child});
}

void count_release_elements(Generator *gen, Place first, LLVMValueRef count) {
    place_visit_elements(gen, first, count, (ChildVisitor){needs_counting, release_child, ir_i32(gen, 0)});
}

LLVMValueRef count_is_unique(Generator *gen, const Value *node) {
    if (!node_has_count(gen, node->layout)) return LLVMConstAllOnes(gen->i1);
    return ir_compare_to(gen, LLVMIntEQ, load_count(gen, count_address(gen, node)), COUNT_UNIQUE);
}

// A node that is not unique may still be the last owner's, where it is not on the heap, or another thread has
// let go since.
void count_decrement(Generator *gen, const Value *node) {
    if (census_off_heap(gen, node->layout) || census_atomic_nodes(gen, node->layout))
        count_release(gen, node);
    else if (node_has_count(gen, node->layout))
        add_to_count(gen, count_address(gen, node), -COUNT_OWNER);
}

Value count_copy_elements(Generator *gen, const Layout *sequence, LLVMValueRef data, LLVMValueRef length,
                          Home home) {
    const Layout *element = element_layout(gen, sequence);
    Value copy = buffer_new(gen, sequence, length, home);
    Place first = buffer_elements(gen, element, copy.parts[PART_DATA]);
    ir_copy(gen, first.address, (Address){data, 1},
            ir_exact(gen, LLVMMul, length, ir_size(gen, element->size)));
    count_retain_elements(gen, first, length);
    return copy;
}

// The empty buffer serves as an exclusive one: it has no element to write, and no room.
static LLVMValueRef copy_sequence(Generator *gen, const Value *shared) {
    LLVMValueRef length = shared->parts[PART_LENGTH];
    Conditional filled = ir_if(gen, ir_compare_to(gen, LLVMIntNE, length, 0), ODDS_UNKNOWN);
    Value copy = count_copy_elements(gen, shared->layout, shared->parts[PART_DATA], length, HOME_HEAP);
    ir_end_if(gen, &filled);
    return ir_merge(gen, filled, buffer_of(&copy), static_buffer(gen));
}

static LLVMValueRef copy_node(Generator *gen, const Value *shared) {
    const Layout *layout = shared->layout;
    Address result = ir_alloca(gen, GRANULE, GRANULE);
    ir_store(gen, result, shared->parts[0]);
    Choice choice = choice_begin(gen, node_key(gen, shared));
    for (uint32_t tag = 0; tag < layout->constructors; tag++) {
        if (!census_builds_constructor(gen, layout, tag)) continue;
        choice_case(gen, &choice, layout_key(layout, tag));
        Value copy = node_allocate(gen, layout, tag, HOME_HEAP);
        for (uint32_t i = 0; i < node_variant(gen, layout, tag)->fields.len; i++) {
            Value field = value_view(gen, node_field(gen, shared, tag, i));
            count_retain(gen, &field);
            value_store(gen, node_field(gen, &copy, tag, i), &field);
        }
        ir_store(gen, result, copy.parts[0]);
    }
    choice_end(gen, choice);
    return ir_load(gen, gen->pointer, result);
}

// Returns the node or the buffer that takes the place of a shared one.
static void define_copy(Generator *gen, const Helper *helper) {
    Value shared = subject_value(gen, helper);
    LLVMValueRef copy = is_sequence(shared.layout) ? copy_sequence(gen, &shared) : copy_node(gen, &shared);
    count_release(gen, &shared);
    LLVMBuildRet(gen->builder, copy);
    ir_attribute(gen, gen->function, ON_FUNCTION, "noinline", 0);
}

LLVMValueRef count_is_shared(Generator *gen, const Value *value) {
    return ir_compare_to(gen, LLVMIntUGT, load_count(gen, count_address(gen, value)), COUNT_UNIQUE_OFF_HEAP);
}

void count_unshare(Generator *gen, Place place) {
    Value value = value_load(gen, place);
    bool boxed = !is_sequence(value.layout);
    if (boxed && !node_has_count(gen, value.layout)) return;
    LLVMBasicBlockRef done = ir_block(gen);
    if (boxed) ir_guard(gen, node_exists(gen, &value), ODDS_UNKNOWN, done);
    ir_guard(gen, count_is_shared(gen, &value), ODDS_UNLIKELY, done);
    if (gen->options.has_no_heap) {
        trap_if(gen, LLVMConstAllOnes(gen->i1), TRAP_MEMORY);
    } else {
        Helper copy = {HELPER_COPY, value.layout, define_copy};
        value.parts[PART_DATA] = value.parts[PART_BUFFER] =
            call_on_value(gen, copy, "copy", gen->pointer, &value, nullptr);
        value_store(gen, place, &value);
    }
    ir_jump(gen, done);
    ir_move_to(gen, done);
}
