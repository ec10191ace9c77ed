#include "llvm/data/node.h"

#include "llvm/census.h"
#include "llvm/data/cycles.h"
#include "llvm/data/heap.h"
#include "llvm/data/static.h"
#include "llvm/support.h"

bool node_has_count(const Generator *gen, const Layout *layout) {
    return !map_get(&gen->census->countless, layout->type->id);
}

const Variant *node_variant(Generator *gen, const Layout *layout, uint32_t tag) {
    return layout_node(gen->layouts, layout->type, tag, node_has_count(gen, layout));
}

Address node_count(Generator *gen, LLVMValueRef node) {
    return (Address){node, gen->program->target->pointer_size, ir_region(gen, REGION_COUNT, nullptr)};
}

static Address node_body(Generator *gen, const Value *node, uint64_t align) {
    return (Address){node->parts[0], align, ir_region(gen, REGION_FIELD, nullptr)};
}

static Address tag_address(Generator *gen, const Value *node) {
    return ir_offset(gen, node_body(gen, node, gen->program->target->pointer_size),
                     (int64_t)node->layout->tag_offset);
}

LLVMValueRef node_exists(Generator *gen, const Value *value) {
    if (value->layout->tagging != TAG_NICHE) return LLVMConstAllOnes(gen->i1);
    if (value->layout->constructors == 2) return ir_compare_to(gen, LLVMIntNE, value->parts[0], 0);
    return ir_compare_to(gen, LLVMIntUGE, value->parts[0], value->layout->constructors - 1);
}

LLVMValueRef node_key(Generator *gen, const Value *node) {
    const Layout *layout = node->layout;
    if (layout->tagging != TAG_IN_NODE) return ir_i32(gen, layout->constructors - 1);
    LLVMValueRef tag = ir_load(gen, ir_int_type(gen, layout->tag_size), tag_address(gen, node));
    if (layout->constructors < 1ULL << 8 * layout->tag_size)
        ir_metadata(gen, tag, "range", IR_VALUES(ir_like(tag, 0), ir_like(tag, layout->constructors)));
    return tag;
}

LLVMValueRef constructor_key(Generator *gen, const Value *value) {
    if (value->layout->tagging != TAG_IN_NODE) return value_key(gen, value);
    if (node_has_count(gen, value->layout)) node_check_alive(gen, value);
    return node_key(gen, value);
}

Place node_field(Generator *gen, const Value *node, uint32_t tag, uint32_t field) {
    const Variant *variant = node_variant(gen, node->layout, tag);
    return place_field(gen, node_body(gen, node, variant->align), &variant->fields.items[field]);
}

static void write_count(Generator *gen, const Value *node, Home home) {
    if (node_has_count(gen, node->layout))
        ir_store(gen, node_count(gen, node->parts[0]), ir_i32(gen, heap_first_count(home)));
}

static void write_tag(Generator *gen, const Value *node, uint32_t tag) {
    if (node->layout->tagging == TAG_IN_NODE)
        ir_store(gen, tag_address(gen, node), tag_bits(gen, node->layout, tag));
}

Value node_allocate(Generator *gen, const Layout *layout, uint32_t tag, Home home) {
    const Variant *variant = node_variant(gen, layout, tag);
    Value node = {layout};
    if (cycles_watch(gen, layout)) {
        home = HOME_HEAP;
        node.parts[0] = cycles_new_cell(gen, layout);
    } else {
        node.parts[0] = heap_allocate(gen, home, variant->size, variant->align, 0).pointer;
    }
    write_count(gen, &node, home);
    write_tag(gen, &node, tag);
    return node;
}

// `chosen` has a bit for each of the first 64 fields, and `rest` speaks for the others.
static void write_fields(Generator *gen, const Value *node, uint32_t tag, const Value *fields,
                         uint64_t chosen, bool rest) {
    for (uint32_t i = 0; i < node_variant(gen, node->layout, tag)->fields.len; i++)
        if (fields[i].layout && (i < 64 ? chosen >> i & 1 : rest))
            value_store(gen, node_field(gen, node, tag, i), &fields[i]);
}

Value node_construct(Generator *gen, const Layout *layout, uint32_t tag, const Value *fields, Home home) {
    if (node_variant(gen, layout, tag)->fields.len == 0)
        return (Value){layout, {static_nullary(gen, layout, tag)}};
    Value node = node_allocate(gen, layout, tag, home);
    write_fields(gen, &node, tag, fields, UINT64_MAX, true);
    return node;
}

Value node_reuse(Generator *gen, const Layout *layout, const Instr *instr, LLVMValueRef token,
                 const Value *fields) {
    Value node = {layout, {token}};
    if (!instr->unchecked) {
        Conditional missing = ir_if(gen, ir_compare_to(gen, LLVMIntEQ, token, 0), ODDS_UNKNOWN);
        Value fresh = node_allocate(gen, layout, instr->tag, instr->home);
        write_fields(gen, &fresh, instr->tag, fields, instr->unchanged, false);
        ir_end_if(gen, &missing);
        node.parts[0] = ir_merge(gen, missing, fresh.parts[0], token);
    }
    // A token with unchanged fields is of this very constructor. Any has the right count, if its type keeps
    // one.
    if (!instr->unchanged && gen->program->unshared.len) write_count(gen, &node, HOME_HEAP);
    if (!instr->unchanged) write_tag(gen, &node, instr->tag);
    write_fields(gen, &node, instr->tag, fields, ~instr->unchanged, true);
    return node;
}

static void free_from_heap(Generator *gen, const Value *node, uint32_t tag, typeof(heap_free) *give_back) {
    const Variant *variant = node_variant(gen, node->layout, tag);
    if (cycles_watch(gen, node->layout))
        support_do(gen, "cinch_cell_free", IR_VALUES(node->parts[0]));
    else
        give_back(gen, node->parts[0], variant->size, variant->align);
}

void node_free_from_heap(Generator *gen, const Value *node, uint32_t tag) {
    free_from_heap(gen, node, tag, heap_free);
}

void node_free(Generator *gen, const Value *node, uint32_t tag) {
    if (!census_off_heap(gen, node->layout)) {
        free_from_heap(gen, node, tag, heap_give_to_page);
        return;
    }
    LLVMValueRef count = ir_load(gen, gen->i32, node_count(gen, node->parts[0]));
    Conditional on_heap = ir_if(gen, ir_compare_to(gen, LLVMIntEQ, count, COUNT_UNIQUE), ODDS_UNKNOWN);
    free_from_heap(gen, node, tag, heap_give_to_page);
    ir_end_if(gen, &on_heap);
    if (!gen->options.verify) return;
    Conditional off_heap = ir_if(gen, ir_compare_to(gen, LLVMIntNE, count, COUNT_UNIQUE), ODDS_UNKNOWN);
    uint64_t size = node_variant(gen, node->layout, tag)->size;
    support_do(gen, "cinch_end_off_heap", IR_VALUES(node->parts[0], ir_size(gen, size)));
    ir_end_if(gen, &off_heap);
}

void node_check_alive(Generator *gen, const Value *node) {
    if (node_has_count(gen, node->layout))
        heap_check_alive(gen, node_count(gen, node->parts[0]));
    else if (gen->options.verify)
        support_do(gen, "cinch_check_block", IR_VALUES(node->parts[0]));
}
