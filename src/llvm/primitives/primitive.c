#include "llvm/primitives/primitive.h"

#include "core/vector.h"
#include "digits.h"
#include "llvm/data/buffer.h"
#include "llvm/data/count.h"
#include "llvm/data/node.h"
#include "llvm/data/static.h"
#include "llvm/foreign/firmware.h"
#include "llvm/foreign/ingress.h"
#include "llvm/function/launch.h"
#include "llvm/primitives/arithmetic.h"
#include "llvm/primitives/nan.h"
#include "llvm/primitives/sequence.h"
#include "llvm/primitives/transfer.h"
#include "llvm/primitives/unions.h"
#include "llvm/primitives/vector.h"
#include "llvm/profile.h"
#include "llvm/support.h"

static IrValues bytes_of(Generator *gen, const Value *bytes) {
    Elements elements = elements_of(gen, bytes);
    IrValues pair = {};
    VEC_PUSH(gen->arena, &pair, elements.first.address.pointer);
    VEC_PUSH(gen->arena, &pair, elements.length);
    return pair;
}

static LLVMValueRef compare_memory(Generator *gen, const Value *left, const Value *right,
                                   LLVMValueRef length) {
    LLVMValueRef first = bytes_of(gen, left).items[0], second = bytes_of(gen, right).items[0];
    LLVMValueRef call = support_call_c(gen, "memcmp", gen->i32,
                                       IR_VALUES(first, second, ir_resize(gen, length, gen->usize, false)));
    ir_attribute(gen, call, ON_FUNCTION, "memory", (uint64_t)MEMORY_READ * MEMORY_ARGUMENTS);
    ir_attribute(gen, call, ON_FUNCTION, "willreturn", 0);
    return call;
}

static LLVMValueRef bytes_compare(Generator *gen, const Value *left, const Value *right) {
    IrValues lengths = IR_VALUES(left->parts[PART_LENGTH], right->parts[PART_LENGTH]);
    LLVMValueRef order =
        compare_memory(gen, left, right, ir_intrinsic(gen, "llvm.umin", IR_TYPES(gen->i64), lengths));
    LLVMValueRef by_length = ir_intrinsic(gen, "llvm.ucmp", IR_TYPES(gen->i64, gen->i64), lengths);
    LLVMValueRef by_bytes =
        ir_intrinsic(gen, "llvm.scmp", IR_TYPES(gen->i64, gen->i32), IR_VALUES(order, ir_i32(gen, 0)));
    return ir_select(gen, ir_compare_to(gen, LLVMIntEQ, order, 0), by_length, by_bytes);
}

static LLVMValueRef bytes_equal(Generator *gen, const Value *left, const Value *right) {
    LLVMValueRef length = left->parts[PART_LENGTH];
    Conditional alike =
        ir_if(gen, ir_compare(gen, LLVMIntEQ, length, right->parts[PART_LENGTH]), ODDS_UNKNOWN);
    LLVMValueRef same = ir_compare_to(gen, LLVMIntEQ, compare_memory(gen, left, right, length), 0);
    ir_end_if(gen, &alike);
    return ir_merge(gen, alike, same, LLVMConstNull(gen->i1));
}

static Value bytes_load(Generator *gen, const Instr *instr, LLVMValueRef offset, const Value *bytes,
                        const Layout *result) {
    Elements elements = elements_of(gen, bytes);
    if (!instr->unchecked) {
        LLVMValueRef last = ir_binary(gen, LLVMSub, elements.length, ir_size(gen, result->size));
        LLVMValueRef inside = ir_compare(gen, LLVMIntSLE, offset, last);
        trap_unless_within(gen, ir_binary(gen, LLVMAnd, inside, ir_compare_to(gen, LLVMIntSGE, offset, 0)),
                           IR_VALUES(offset, elements.length));
    }
    return value_load(gen, (Place){result, {place_element(gen, elements.first, offset).address.pointer, 1}});
}

static LLVMValueRef float_width(const Generator *gen, const Layout *layout) {
    return ir_i32(gen, (int64_t)(8 * layout->size));
}

static Value float_digits(Generator *gen, const Instr *instr, const Value *number, const Layout *result) {
    LLVMValueRef wide =
        LLVMBuildFPCast(gen->builder, number->parts[0], LLVMDoubleTypeInContext(gen->context), "");
    Value digits = buffer_new(gen, result, ir_i64(gen, FLOAT_DIGITS_ROOM), instr->home);
    digits.parts[PART_LENGTH] =
        support_call(gen, "cinch_float_digits", gen->i64,
                     IR_VALUES(wide, float_width(gen, number->layout), digits.parts[PART_DATA]));
    return digits;
}

static LLVMValueRef float_parse(Generator *gen, const Value *text, const Layout *result) {
    IrValues args = bytes_of(gen, text);
    VEC_PUSH(gen->arena, &args, float_width(gen, result));
    LLVMValueRef wide = support_call(gen, "cinch_float_parse", LLVMDoubleTypeInContext(gen->context), args);
    return LLVMBuildFPCast(gen->builder, wide, scalar_type(gen, result), "");
}

// The result of a function of the runtime that returns its Bytes.
static Value runtime_bytes(Generator *gen, const char *name, IrValues args, const Layout *result) {
    LLVMTypeRef pair =
        LLVMStructTypeInContext(gen->context, IR_TYPES(gen->pointer, gen->i64).items, 2, false);
    LLVMValueRef bytes = support_call(gen, name, pair, args);
    LLVMValueRef data = LLVMBuildExtractValue(gen->builder, bytes, 0, "");
    return (Value){result, {data, LLVMBuildExtractValue(gen->builder, bytes, 1, ""), static_buffer(gen)}};
}

static LLVMValueRef call_system(Generator *gen, Primitive primitive, const Value *args) {
    IrValues text = bytes_of(gen, &args[2]);
    return support_call(gen, arena_format(gen->arena, "cinch_%s", primitive_info(primitive)->name), gen->i64,
                        IR_VALUES(args[0].parts[0], args[1].parts[0], text.items[0], text.items[1]));
}

static void append_answer(Generator *gen, Place array, Home home) {
    const Layout *bytes = layout_of(gen->layouts, types_builtin(gen->program->types)->bytes);
    Value answer = runtime_bytes(gen, "cinch_os_answer", (IrValues){}, bytes);
    array_append(gen, array, &answer, home);
}

static Value exchange(Generator *gen, Place place, const Value *value) {
    Value old = place.address.is_volatile ? ingress_load(gen, place) : value_load(gen, place);
    value_store(gen, place, value);
    return old;
}

static Place cell_contents(Generator *gen, const Value *cell) {
    node_check_alive(gen, cell);
    return node_field(gen, cell, 0, 0);
}

static Value retained(Generator *gen, Value value) {
    count_retain(gen, &value);
    return value;
}

static LLVMValueRef checked_length(Generator *gen, const Instr *instr, LLVMValueRef length) {
    if (!instr->unchecked) trap_if(gen, ir_compare_to(gen, LLVMIntSLT, length, 0), TRAP_NEGATIVE_LENGTH);
    return length;
}

static const Layout *first_type_argument(Generator *gen, const Instr *instr) {
    return layout_of(gen->layouts, instr->type_args.items[0]);
}

static LLVMValueRef raw_offset(Generator *gen, const Instr *instr, LLVMValueRef count, LLVMValueRef pointer) {
    LLVMTypeRef element = LLVMArrayType2(gen->i8, first_type_argument(gen, instr)->size);
    count = ir_resize(gen, count, gen->usize, true);
    return LLVMBuildGEP2(gen->builder, element, pointer, &count, 1, "");
}

// Nothing says that a raw pointer is aligned.
static Place raw_place(const Layout *layout, const Value *pointer) {
    return (Place){layout, {pointer->parts[0], 1}};
}

static LLVMValueRef raw_address(Generator *gen, Place place) {
    nan_settle(gen, place);
    return place.address.pointer;
}

static LLVMValueRef raw_elements(Generator *gen, const Value *slice) {
    Elements elements = elements_of(gen, slice);
    nan_settle_elements(gen, elements.first, elements.length);
    return elements.first.address.pointer;
}

static Value slice_from_raw(Generator *gen, const Instr *instr, const Value *args, const Layout *result) {
    Value slice = count_copy_elements(gen, result, args[1].parts[0],
                                      checked_length(gen, instr, args[0].parts[0]), instr->home);
    ingress_check_elements(gen, elements_of(gen, &slice).first, slice.parts[PART_LENGTH]);
    return slice;
}

// Runs a primitive whose result is (), if it is one.
static bool perform(Generator *gen, const Instr *instr, Place place, const Value *args) {
    // clang-format off
    switch (instr->primitive) {
    case PRIM_ARRAY_RESERVE: buffer_reserve(gen, place, args[1].parts[0], instr->home); break;
    case PRIM_ARRAY_PUSH:    array_push(gen, place, &args[1], instr->home); break;
    case PRIM_ARRAY_APPEND:  array_append(gen, place, &args[1], instr->home); break;
    case PRIM_ARRAY_SWAP:    array_swap(gen, place, args[1].parts[0], args[2].parts[0], instr->unchecked); break;
    case PRIM_RAW_WRITE:     nan_store_settled(gen, raw_place(args[1].layout, args), &args[1]); break;
    case PRIM_WRITE_OUT:     support_do(gen, "cinch_write_out", bytes_of(gen, args)); break;
    case PRIM_WRITE_LINE:    support_do(gen, "cinch_write_line", bytes_of(gen, args)); break;
    case PRIM_WRITE_ERR:     support_do(gen, "cinch_write_err", bytes_of(gen, args)); break;
    case PRIM_SYSTEM_ANSWER: append_answer(gen, place, instr->home); break;
    case PRIM_FLUSH:         support_do(gen, "cinch_flush", (IrValues){}); break;
    case PRIM_ARRAY_PUT:     array_put(gen, place, &args[1]); break;
    case PRIM_UNMASK:        firmware_unmask(gen, args->parts[0]); break;
    case PRIM_THREADS_BEGIN: launch_begin_threads(gen); break;
    case PRIM_THREADS_END:   support_do(gen, "cinch_threads_end", IR_VALUES(ir_resize(gen, args->parts[0], gen->i32, false))); break;
    case PRIM_SLICE_INITIALISE: value_store(gen, elements_index(gen, elements_at(gen, place), args[1].parts[0], true), &args[2]); break;
    case PRIM_OWN:           break;
    case PRIM_TALLY:         profile_tally(gen, instr->tag); break;
    case PRIM_EXIT:          support_do(gen, "cinch_exit", IR_VALUES(args->parts[0])); break;
    case PRIM_PANIC:         trap_with_message(gen, args->parts[PART_DATA], args->parts[PART_LENGTH]); break;
    default:                 return false;
    }
    // clang-format on
    return true;
}

// A component has no source of entropy.
static LLVMValueRef hash_seed(Generator *gen) {
    return gen->program->source->world ? ir_i64(gen, 0)
                                       : support_call(gen, "cinch_hash_seed", gen->i64, (IrValues){});
}

static LLVMValueRef array_room(Generator *gen, Place place) {
    Value array = value_load(gen, place);
    return buffer_room(gen, &array);
}

static LLVMValueRef compute_scalar(Generator *gen, const Instr *instr, Place place, const Value *args,
                                   const Layout *result) {
    // clang-format off
    switch (instr->primitive) {
    case PRIM_ARRAY_LENGTH:
    case PRIM_SLICE_LENGTH:  return args->parts[PART_LENGTH];
    case PRIM_ARRAY_ROOM:    return array_room(gen, place);
    case PRIM_IS_SHARED:     return value_of_bool(gen, count_is_shared(gen, args)).parts[0];
    case PRIM_FIXED_LENGTH:  return ir_size(gen, args->layout->length);
    case PRIM_BYTES_COMPARE: return bytes_compare(gen, &args[0], &args[1]);
    case PRIM_BYTES_EQUAL:   return value_of_bool(gen, bytes_equal(gen, &args[0], &args[1])).parts[0];
    case PRIM_FLOAT_PARSE:   return float_parse(gen, args, result);
    case PRIM_ARG_COUNT:     return support_call(gen, "cinch_arg_count", gen->i64, (IrValues){});
    case PRIM_MASK:          return firmware_mask(gen);
    case PRIM_HASH_SEED:     return hash_seed(gen);
    case PRIM_SIZE_OF:       return ir_size(gen, first_type_argument(gen, instr)->size);
    case PRIM_ALIGN_OF:      return ir_size(gen, first_type_argument(gen, instr)->align);
    case PRIM_RAW_FROM_INT:
    case PRIM_RAW_TO_INT:
    case PRIM_RAW_CAST:      return ir_reinterpret(gen, args->parts[0], scalar_type(gen, result));
    case PRIM_RAW_OFFSET:    return raw_offset(gen, instr, args[0].parts[0], args[1].parts[0]);
    case PRIM_RAW_ELEMENTS:  return raw_elements(gen, args);
    case PRIM_RAW_ADDRESS:   return raw_address(gen, place);
    default:                 return arithmetic_emit(gen, instr, args, result);
    }
    // clang-format on
}

Value primitive_emit(Generator *gen, const Instr *instr, Place place, const Value *args,
                     const Layout *result) {
    if (primitive_is_vector(instr->primitive)) return vector_emit(gen, instr, place, args, result);
    if (perform(gen, instr, place, args)) return value_zero(gen, result);
    if (primitive_is_system_call(instr->primitive))
        return (Value){result, {call_system(gen, instr->primitive, args)}};
    // clang-format off
    switch (instr->primitive) {
    case PRIM_ARRAY_EMPTY:    return sequence_of_values(gen, result, nullptr, 0, instr->home);
    case PRIM_ARRAY_FILLED:   return sequence_filled(gen, result, checked_length(gen, instr, args->parts[0]), &args[1], instr->home);
    case PRIM_ARRAY_BLANK:    return buffer_new(gen, result, checked_length(gen, instr, args->parts[0]), instr->home);
    case PRIM_FIXED_FILLED:   return sequence_filled(gen, result, ir_size(gen, result->length), args, instr->home);
    case PRIM_ARRAY_POP:      return array_pop(gen, place, instr->unchecked);
    case PRIM_ARRAY_FREEZE:
    case PRIM_STRING_BYTES:
    case PRIM_BYTES_STRING:   return elements_slice(gen, elements_of(gen, args), result);
    case PRIM_SLICE_THAW:     return slice_thaw(gen, args, result, instr->home);
    case PRIM_SLICE_APPEND:   return slice_append(gen, args, &args[1], instr->home);
    case PRIM_SLICE_ADOPT:    return slice_adopt(gen, args, result);
    case PRIM_SLICE_COPY:     return count_copy_elements(gen, result, args->parts[PART_DATA], args->parts[PART_LENGTH], HOME_HEAP);
    case PRIM_ARRAY_TAKE:     return array_take(gen, place, args[1].parts[0], &args[2], instr->unchecked);
    case PRIM_SLICE_FROM_RAW: return slice_from_raw(gen, instr, args, result);
    case PRIM_BYTES_LOAD:     return bytes_load(gen, instr, args[0].parts[0], &args[1], result);
    case PRIM_REINTERPRET:    return union_reinterpret(gen, args, result);
    case PRIM_OVERLAY:        return union_overlay(gen, &args[0], &args[1]);
    case PRIM_FLOAT_DIGITS:   return float_digits(gen, instr, args, result);
    case PRIM_ARG_BYTES:      return runtime_bytes(gen, "cinch_arg", IR_VALUES(args->parts[0]), result);
    case PRIM_EXCHANGE:       return exchange(gen, place, &args[1]);
    case PRIM_CELL_NEW:       return node_construct(gen, result, 0, args, instr->home);
    case PRIM_CELL_GET:       return retained(gen, value_load(gen, cell_contents(gen, args)));
    case PRIM_CELL_EXCHANGE:  return exchange(gen, cell_contents(gen, args), &args[1]);
    case PRIM_ATOMIC_GET:
    case PRIM_ATOMIC_SET:
    case PRIM_ATOMIC_ADD:
    case PRIM_ATOMIC_COMPARE_EXCHANGE: return launch_atomic(gen, instr->primitive, cell_contents(gen, args), args + 1, result);
    case PRIM_RAW_READ:       return retained(gen, ingress_load(gen, raw_place(result, args)));
    default:                  return (Value){result, {compute_scalar(gen, instr, place, args, result)}};
    }
    // clang-format on
}
