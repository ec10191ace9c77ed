#include "llvm/data/heap.h"

#include "llvm/backend/sites.h"
#include "llvm/census.h"
#include "llvm/support.h"

#include <stddef.h>

int32_t heap_first_count(Home home) {
    return home == HOME_HEAP ? COUNT_UNIQUE : COUNT_UNIQUE_OFF_HEAP;
}

static bool works_in_line(const Generator *gen) {
    return gen->optimised && !gen->options.verify && !gen->options.is_image;
}

static bool has_fast_path(const Generator *gen, uint64_t size, uint64_t align) {
    return works_in_line(gen) && size <= SMALL_LIMIT && align <= GRANULE;
}

static Address list_for(Generator *gen, const char *lists, uint64_t size) {
    uint64_t pointer = gen->program->target->pointer_size;
    Address first = support_variable(gen, lists, SIZE_CLASSES * pointer);
    return ir_offset(gen, first, (int64_t)(align_up(size, GRANULE) / GRANULE * pointer));
}

static void push(Generator *gen, Address list, LLVMValueRef item, Address link) {
    ir_store(gen, link, ir_load(gen, gen->pointer, list));
    ir_store(gen, list, item);
}

// Without a heap, a region lies in the frame that opens it. One variable points to the innermost, which
// starts with three pointers: to the region around it, to its lowest byte, and to the last block taken.
enum { BUDGET_OUTER, BUDGET_FLOOR, BUDGET_TOP, BUDGET_HEADER = 3 * GRANULE };

static Address innermost_budget(Generator *gen) {
    Address variable = support_own_variable(gen, "cinch.region", gen->address_layout);
    variable.is_volatile = true;
    return variable;
}

static Address budget_member(Generator *gen, LLVMValueRef region, int member) {
    return ir_offset(gen, (Address){region, GRANULE}, (int64_t)member * GRANULE);
}

static LLVMValueRef enter_budget(Generator *gen, uint64_t budget) {
    uint64_t size = BUDGET_HEADER + align_up(budget, GRANULE);
    Address region = ir_alloca(gen, size, GRANULE);
    ir_store(gen, budget_member(gen, region.pointer, BUDGET_OUTER),
             ir_load(gen, gen->pointer, innermost_budget(gen)));
    ir_store(gen, budget_member(gen, region.pointer, BUDGET_FLOOR),
             ir_offset(gen, region, BUDGET_HEADER).pointer);
    ir_store(gen, budget_member(gen, region.pointer, BUDGET_TOP),
             ir_offset(gen, region, (int64_t)size).pointer);
    ir_store(gen, innermost_budget(gen), region.pointer);
    return ir_reinterpret(gen, region.pointer, gen->usize);
}

// The budget is proved, but a mistake here would overwrite a frame, so it is checked too.
LLVMValueRef heap_take_from_budget(Generator *gen, LLVMValueRef size, uint64_t align) {
    LLVMValueRef region = ir_load(gen, gen->pointer, innermost_budget(gen));
    Address top = budget_member(gen, region, BUDGET_TOP);
    LLVMValueRef old = ir_reinterpret(gen, ir_load(gen, gen->pointer, top), gen->usize);
    LLVMValueRef floor =
        ir_reinterpret(gen, ir_load(gen, gen->pointer, budget_member(gen, region, BUDGET_FLOOR)), gen->usize);
    LLVMValueRef lowered = ir_binary(gen, LLVMSub, old, ir_resize(gen, size, gen->usize, false));
    lowered = ir_binary(gen, LLVMAnd, lowered, ir_like(old, -align_up(align, GRANULE)));
    trap_if(gen,
            ir_compare(gen, LLVMIntUGT, ir_binary(gen, LLVMSub, old, lowered),
                       ir_binary(gen, LLVMSub, old, floor)),
            TRAP_MEMORY);
    LLVMValueRef block = ir_reinterpret(gen, lowered, gen->pointer);
    ir_store(gen, top, block);
    return block;
}

static LLVMValueRef take_from_heap(Generator *gen, uint64_t size, uint64_t align) {
    if (!has_fast_path(gen, size, align))
        return support_call(gen, "cinch_allocate", gen->pointer,
                            IR_VALUES(ir_size(gen, size), ir_size(gen, align)));
    Address list = list_for(gen, "cinch_free_lists", size);
    LLVMValueRef first = ir_load(gen, gen->pointer, list);
    Conditional empty = ir_if(gen, ir_compare_to(gen, LLVMIntEQ, first, 0), ODDS_UNLIKELY);
    LLVMValueRef fresh =
        support_call(gen, "cinch_refill", gen->pointer, IR_VALUES(ir_size(gen, align_up(size, GRANULE))));
    ir_end_if(gen, &empty);
    LLVMValueRef block = ir_merge(gen, empty, fresh, first);
    ir_store(gen, list, ir_load(gen, gen->pointer, (Address){block, GRANULE}));
    return block;
}

void heap_free(Generator *gen, LLVMValueRef block, uint64_t size, uint64_t align) {
    if (gen->options.has_no_heap) return;
    if (!has_fast_path(gen, size, align)) {
        support_do(gen, "cinch_free", IR_VALUES(block, ir_size(gen, size), ir_size(gen, align)));
        return;
    }
    push(gen, list_for(gen, "cinch_free_lists", size), block, (Address){block, GRANULE});
}

// Only the thread that owns a slab may touch its pages. Another keeps the block, and hands it back later.
static void free_if_stray(Generator *gen, LLVMValueRef slab, LLVMValueRef block, uint64_t size,
                          LLVMBasicBlockRef done) {
    LLVMValueRef owner =
        ir_load(gen, gen->pointer,
                (Address){ir_offset(gen, (Address){slab}, offsetof(SlabHeader, owner)).pointer, GRANULE,
                          ir_region(gen, REGION_ALLOCATOR, nullptr)});
    LLVMSetOrdering(owner, LLVMAtomicOrderingUnordered);
    Conditional stray = ir_if(
        gen, ir_compare(gen, LLVMIntNE, owner, list_for(gen, "cinch_free_lists", 0).pointer), ODDS_UNLIKELY);
    heap_free(gen, block, size, GRANULE);
    ir_jump(gen, done);
    ir_end_if(gen, &stray);
}

static Address page_of(Generator *gen, LLVMValueRef block, LLVMValueRef *in_slab) {
    LLVMValueRef address = ir_reinterpret(gen, block, gen->usize);
    LLVMValueRef offset = ir_binary(gen, LLVMAnd, address, ir_like(address, SLAB_SIZE - 1));
    LLVMValueRef slab = *in_slab =
        ir_reinterpret(gen, ir_binary(gen, LLVMSub, address, offset), gen->pointer);
    return ir_element(gen, (Address){slab, GRANULE, ir_region(gen, REGION_ALLOCATOR, nullptr)}, sizeof(Page),
                      ir_binary(gen, LLVMUDiv, offset, ir_like(offset, HEAP_PAGE)));
}

void heap_give_to_page(Generator *gen, LLVMValueRef block, uint64_t size, uint64_t align) {
    if (!has_fast_path(gen, size, align) || gen->options.has_no_heap) {
        heap_free(gen, block, size, align);
        return;
    }
    LLVMValueRef slab;
    Address page = page_of(gen, block, &slab), count = ir_offset(gen, page, offsetof(Page, free_count));
    LLVMBasicBlockRef done = gen->census->has_threads ? ir_block(gen) : nullptr;
    if (done) free_if_stray(gen, slab, block, size, done);
    push(gen, ir_offset(gen, page, offsetof(Page, free)), block, (Address){block, GRANULE});
    LLVMValueRef raised = ir_exact(gen, LLVMAdd, ir_load(gen, gen->i32, count), ir_i32(gen, 1));
    ir_store(gen, count, raised);
    Conditional ready = ir_if(
        gen, ir_compare_to(gen, LLVMIntEQ, raised, ready_count(align_up(size, GRANULE))), ODDS_UNLIKELY);
    push(gen, list_for(gen, "cinch_ready_pages", size), page.pointer,
         ir_offset(gen, page, offsetof(Page, next)));
    ir_end_if(gen, &ready);
    if (!done) return;
    ir_jump(gen, done);
    ir_move_to(gen, done);
}

static Address arena_member(Generator *gen, size_t offset) {
    return ir_offset(gen, support_variable(gen, "cinch_arena", sizeof(ArenaSpace)), (int64_t)offset);
}

static LLVMValueRef height_in_chunk(Generator *gen, LLVMValueRef address) {
    LLVMValueRef floor = ir_load(gen, gen->usize, arena_member(gen, offsetof(ArenaSpace, floor)));
    return ir_binary(gen, LLVMSub, ir_reinterpret(gen, address, gen->usize), floor);
}

static LLVMValueRef take_from_arena(Generator *gen, uint64_t size, uint64_t align, uint64_t count_offset) {
    IrValues request = IR_VALUES(ir_size(gen, size), ir_size(gen, align), ir_size(gen, count_offset));
    if (!has_fast_path(gen, size, align))
        return support_call(gen, "cinch_arena_allocate", gen->pointer, request);
    size = align_up(size, GRANULE);
    Address top = arena_member(gen, offsetof(ArenaSpace, top));
    LLVMValueRef old = ir_load(gen, gen->pointer, top);
    LLVMValueRef lowered = ir_offset(gen, (Address){old, GRANULE}, -(int64_t)size).pointer;
    Conditional full =
        ir_if(gen, ir_compare_to(gen, LLVMIntULT, height_in_chunk(gen, old), size), ODDS_UNLIKELY);
    LLVMValueRef fresh = support_call(gen, "cinch_arena_refill", gen->pointer, IR_VALUES(ir_size(gen, size)));
    ir_end_if(gen, &full);
    LLVMValueRef block = ir_merge(gen, full, fresh, lowered);
    ir_store(gen, top, block);
    return block;
}

static Address take_from_frame(Generator *gen, uint64_t size, uint64_t align, uint64_t count_offset) {
    Address block = ir_alloca(gen, size, align);
    if (!gen->options.verify) return block;
    LLVMValueRef count = LLVMBuildInBoundsGEP2(gen->frame_builder, gen->i8, block.pointer,
                                               &(LLVMValueRef){ir_size(gen, count_offset)}, 1, "");
    LLVMBuildStore(gen->frame_builder, ir_i32(gen, COUNT_DEAD), count);
    FrameObject object = {count, site_text(gen, gen->span)};
    support_do(gen, "cinch_check_ended", IR_VALUES(object.count, object.site));
    VEC_PUSH(gen->arena, &gen->frame_objects, object);
    return block;
}

Address heap_allocate(Generator *gen, Home home, uint64_t size, uint64_t align, uint64_t count_offset) {
    if (home == HOME_STACK) return take_from_frame(gen, size, align, count_offset);
    if (gen->options.has_no_heap)
        return (Address){heap_take_from_budget(gen, ir_size(gen, size), align), align};
    return (Address){home == HOME_ARENA ? take_from_arena(gen, size, align, count_offset)
                                        : take_from_heap(gen, size, align),
                     align};
}

LLVMValueRef heap_enter_arena(Generator *gen, const Region *region) {
    if (gen->options.has_no_heap) return enter_budget(gen, region->budget.value);
    if (!works_in_line(gen)) return support_call(gen, "cinch_arena_enter", gen->usize, (IrValues){});
    return ir_reinterpret(gen, ir_load(gen, gen->pointer, arena_member(gen, offsetof(ArenaSpace, top))),
                          gen->usize);
}

void heap_leave_arena(Generator *gen, LLVMValueRef mark) {
    if (gen->options.has_no_heap) {
        Address outer = budget_member(gen, ir_reinterpret(gen, mark, gen->pointer), BUDGET_OUTER);
        ir_store(gen, innermost_budget(gen), ir_load(gen, gen->pointer, outer));
        return;
    }
    if (!works_in_line(gen)) {
        support_do(gen, "cinch_arena_leave", IR_VALUES(mark));
        return;
    }
    LLVMValueRef chunk_size = ir_load(gen, gen->usize, arena_member(gen, offsetof(ArenaSpace, chunk_size)));
    ir_store(gen, arena_member(gen, offsetof(ArenaSpace, top)), ir_reinterpret(gen, mark, gen->pointer));
    Conditional older =
        ir_if(gen, ir_compare(gen, LLVMIntUGT, height_in_chunk(gen, mark), chunk_size), ODDS_UNLIKELY);
    support_do(gen, "cinch_arena_leave", IR_VALUES(mark));
    ir_end_if(gen, &older);
}

// The return that ends the block, or the tail call before it; null where the function goes on.
static LLVMValueRef way_out(LLVMBasicBlockRef block) {
    LLVMValueRef end = LLVMGetBasicBlockTerminator(block);
    if (!LLVMIsAReturnInst(end)) return nullptr;
    LLVMValueRef last = LLVMGetPreviousInstruction(end);
    return last && LLVMIsACallInst(last) && LLVMGetTailCallKind(last) == LLVMTailCallKindMustTail ? last
                                                                                                  : end;
}

void heap_check_frame(Generator *gen) {
    for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(gen->function); block && gen->frame_objects.len;
         block = LLVMGetNextBasicBlock(block)) {
        LLVMValueRef out = way_out(block);
        if (!out) continue;
        LLVMPositionBuilderBefore(gen->builder, out);
        VEC_EACH (object, gen->frame_objects)
            support_do(gen, "cinch_check_ended", IR_VALUES(object->count, object->site));
    }
    gen->frame_objects.len = 0;
}

void heap_check_alive(Generator *gen, Address count) {
    if (gen->options.verify) support_do(gen, "cinch_check_alive", IR_VALUES(count.pointer));
}
