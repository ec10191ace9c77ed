#include "llvm/function/launch.h"

#include "core/build.h"
#include "llvm/census.h"
#include "llvm/data/buffer.h"
#include "llvm/function/routine.h"
#include "llvm/primitives/sequence.h"
#include "llvm/support.h"

#include <sys/param.h>

// The first parameters of a function that splits.
enum { SPLIT_SLICE, SPLIT_START, SPLIT_SIZE };

typedef struct {
    uint64_t *offsets; // By parameter.
    uint64_t size, align;
} Packet;

static Packet packet_of(Generator *gen, const Function *callee) {
    Packet packet = {ARENA_ARRAY(gen->arena, uint64_t, callee->params.len), 0, GRANULE};
    for (uint32_t i = 0; i < callee->params.len; i++) {
        const Layout *layout = routine_param_layout(gen, callee, i);
        packet.offsets[i] = align_up(packet.size, layout->align);
        packet.size = packet.offsets[i] + layout->size;
        packet.align = MAX(packet.align, layout->align);
    }
    return packet;
}

static Place packed(Generator *gen, const Function *callee, Packet packet, LLVMValueRef start,
                    uint32_t index) {
    return (Place){routine_param_layout(gen, callee, index),
                   ir_offset(gen, (Address){start, packet.align}, (int64_t)packet.offsets[index])};
}

static Value *unpack(Generator *gen, const Function *callee) {
    Packet packet = packet_of(gen, callee);
    Value *args = ARENA_ARRAY(gen->arena, Value, callee->params.len);
    for (uint32_t i = 0; i < callee->params.len; i++)
        args[i] = value_view(gen, packed(gen, callee, packet, LLVMGetParam(gen->function, 0), i));
    return args;
}

static void define_thread(Generator *gen, const Helper *helper) {
    support_do(gen, "cinch_called_back", (IrValues){});
    support_do(gen, "cinch_share_heap", (IrValues){});
    routine_call(gen, helper->subject, unpack(gen, helper->subject));
    LLVMBuildRetVoid(gen->builder);
}

static Place whole_slice(Generator *gen, const Function *split, const Value *args) {
    return place_at(layout_of(gen->layouts, core_param(split, SPLIT_SLICE)->type),
                    args[SPLIT_SLICE].parts[0]);
}

// It is given the first of some pieces, and the one after them.
static void define_task(Generator *gen, const Helper *helper) {
    const Function *split = helper->subject;
    Value *args = unpack(gen, split);
    Place whole = whole_slice(gen, split, args);
    Elements all = elements_at(gen, whole);
    LLVMValueRef size = args[SPLIT_SIZE].parts[0];
    LLVMValueRef start = ir_binary(gen, LLVMMul, LLVMGetParam(gen->function, 1), size);
    LLVMValueRef end = ir_binary(gen, LLVMMul, LLVMGetParam(gen->function, 2), size);
    end = ir_intrinsic(gen, "llvm.umin", IR_TYPES(gen->i64), IR_VALUES(end, all.length));
    Elements some = elements_cut(gen, all, start, end, true);
    some.buffer = buffer_stand_in(gen);
    Value slice = elements_slice(gen, some, whole.layout);
    args[SPLIT_SLICE].parts[0] = value_spill(gen, &slice).address.pointer;
    args[SPLIT_START].parts[0] = ir_binary(gen, LLVMAdd, args[SPLIT_START].parts[0], start);
    routine_call(gen, split, args);
    LLVMBuildRetVoid(gen->builder);
}

static LLVMValueRef entry_of(Generator *gen, const Function *callee) {
    bool is_split = function_is_split(callee);
    Helper helper = {HELPER_LAUNCH, callee, is_split ? define_task : define_thread};
    LLVMValueRef entry = ir_find_helper(gen, helper);
    if (entry) return entry;
    IrTypes params = IR_TYPES(gen->pointer, gen->i64, gen->i64);
    params.len = is_split ? params.len : 1;
    entry = ir_add_helper(gen, helper, arena_format(gen->arena, "%s.entry", callee->name->text),
                          gen->void_type, params);
    LLVMSetFunctionCallConv(entry, LLVMCCallConv);
    return entry;
}

static void trap_on_failure(Generator *gen, LLVMValueRef failure, Trap cause) {
    trap_if(gen, ir_compare_to(gen, LLVMIntNE, failure, 0), cause);
}

Value launch_call(Generator *gen, const Function *callee, const Value *args) {
    Packet packet = packet_of(gen, callee);
    LLVMValueRef start = ir_alloca(gen, MAX(packet.size, 1), packet.align).pointer;
    for (uint32_t i = 0; i < callee->params.len; i++)
        value_store(gen, packed(gen, callee, packet, start, i), &args[i]);
    if (function_is_split(callee)) {
        LLVMValueRef length = elements_at(gen, whole_slice(gen, callee, args)).length;
        support_do(gen, "cinch_split",
                   IR_VALUES(entry_of(gen, callee), start, length, args[SPLIT_SIZE].parts[0]));
    } else {
        IrValues thread =
            IR_VALUES(entry_of(gen, callee), start, ir_size(gen, packet.size), ir_size(gen, packet.align));
        trap_on_failure(gen, support_call(gen, "cinch_spawn", gen->i32, thread), TRAP_THREAD);
    }
    return value_zero(gen, layout_of(gen->layouts, callee->result));
}

void launch_begin_threads(Generator *gen) {
    trap_on_failure(gen, support_call(gen, "cinch_threads_begin", gen->i32, (IrValues){}), TRAP_MEMORY);
    support_do(gen, "cinch_share_heap", (IrValues){});
}

// With one thread, plain accesses do, at sizes for which a small processor has no atomic ones.
static Value access_alone(Generator *gen, Primitive primitive, Place number, const Value *args,
                          const Layout *result) {
    Value old = value_load(gen, number);
    if (primitive == PRIM_ATOMIC_ADD)
        ir_store(gen, number.address, ir_binary(gen, LLVMAdd, old.parts[0], args->parts[0]));
    if (primitive == PRIM_ATOMIC_GET || primitive == PRIM_ATOMIC_ADD) return old;
    LLVMValueRef is_expected = ir_compare(gen, LLVMIntEQ, old.parts[0], args->parts[0]);
    bool sets = primitive == PRIM_ATOMIC_SET;
    ir_store(gen, number.address,
             sets ? args->parts[0] : ir_select(gen, is_expected, args[1].parts[0], old.parts[0]));
    return sets ? value_zero(gen, result) : value_of_bool(gen, is_expected);
}

Value launch_atomic(Generator *gen, Primitive primitive, Place number, const Value *args,
                    const Layout *result) {
    if (!program_may_have_threads(gen->program)) return access_alone(gen, primitive, number, args, result);
    const LLVMAtomicOrdering order = LLVMAtomicOrderingSequentiallyConsistent;
    LLVMValueRef pointer = number.address.pointer;
    if (primitive == PRIM_ATOMIC_ADD)
        return (Value){result, {ir_atomic_add(gen, number.address, args->parts[0], order)}};
    if (primitive == PRIM_ATOMIC_COMPARE_EXCHANGE) {
        LLVMValueRef pair = LLVMBuildAtomicCmpXchg(gen->builder, pointer, args[0].parts[0], args[1].parts[0],
                                                   order, order, false);
        return value_of_bool(gen, LLVMBuildExtractValue(gen->builder, pair, 1, ""));
    }
    bool gets = primitive == PRIM_ATOMIC_GET;
    LLVMValueRef access = gets ? LLVMBuildLoad2(gen->builder, scalar_type(gen, result), pointer, "")
                               : LLVMBuildStore(gen->builder, args->parts[0], pointer);
    LLVMSetOrdering(access, order);
    return gets ? (Value){result, {access}} : value_zero(gen, result);
}
