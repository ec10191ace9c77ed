#include "llvm/primitives/vector.h"

#include "core/vector.h"
#include "llvm/primitives/sequence.h"
#include "llvm/primitives/vector_mix.h"
#include "llvm/support.h"

#include <math.h>

static const Layout *lane_layout(Generator *gen, const Layout *vector) {
    return layout_of(gen->layouts, type_lane(vector->type));
}

static LLVMTypeRef vector_of(Generator *gen, const Layout *layout, LLVMTypeRef lane) {
    VectorShape shape = type_vector_shape(layout->type);
    unsigned count = (unsigned)(shape.bytes / lane_layout(gen, layout)->size);
    return shape.is_scalable ? LLVMScalableVectorType(lane, count) : LLVMVectorType(lane, count);
}

LLVMTypeRef vector_type(Generator *gen, const Layout *layout) {
    const Layout *lane = lane_layout(gen, layout);
    bool is_mask = type_builtin(layout->type) == BUILTIN_MASK;
    return vector_of(gen, layout, is_mask ? ir_int_type(gen, lane->size) : scalar_type(gen, lane));
}

static LLVMValueRef lane_count(Generator *gen, const Layout *layout) {
    LLVMValueRef least = ir_size(gen, LLVMGetVectorSize(vector_type(gen, layout)));
    if (!type_vector_shape(layout->type).is_scalable) return least;
    return ir_exact(gen, LLVMMul, ir_intrinsic(gen, "llvm.vscale", IR_TYPES(gen->i64), (IrValues){}), least);
}

static LLVMValueRef splat(Generator *gen, const Layout *layout, LLVMValueRef scalar) {
    return vector_splat(gen, vector_type(gen, layout), scalar);
}

// LLVM folds `stepvector` only as it selects instructions, where a shuffle of the result can loop for ever.
static LLVMValueRef indices(Generator *gen, LLVMTypeRef type) {
    if (LLVMGetTypeKind(type) == LLVMScalableVectorTypeKind)
        return ir_intrinsic(gen, "llvm.stepvector", IR_TYPES(type), (IrValues){});
    unsigned count = LLVMGetVectorSize(type);
    LLVMValueRef *lanes = ARENA_ARRAY(gen->arena, LLVMValueRef, count);
    for (unsigned i = 0; i < count; i++)
        lanes[i] = LLVMConstInt(LLVMGetElementType(type), i, false);
    return LLVMConstVector(lanes, count);
}

static LLVMValueRef on_vector(Generator *gen, const char *name, LLVMValueRef vector) {
    return ir_intrinsic(gen, name, IR_TYPES(LLVMTypeOf(vector)), IR_VALUES(vector));
}

static LLVMValueRef predicate_of(Generator *gen, const Value *mask) {
    return ir_compare(gen, LLVMIntSLT, mask->parts[0], LLVMConstNull(LLVMTypeOf(mask->parts[0])));
}

// Lane by lane

typedef struct {
    Generator *gen;
    const Layout *layout; // Of the first operand.
    bool is_float, is_signed;
    LLVMValueRef left, right, third;
} Operation;

static Operation operation_on(Generator *gen, const Value *vector) {
    const Layout *lane = lane_layout(gen, vector->layout);
    return (Operation){gen, vector->layout, lane->kind == LAYOUT_FLOAT, lane->type->data->is_signed,
                       vector->parts[0]};
}

static LLVMValueRef checked(Operation op, const char *verb, LLVMOpcode float_opcode) {
    Generator *gen = op.gen;
    if (op.is_float) return ir_binary(gen, float_opcode, op.left, op.right);
    const char *name = arena_format(gen->arena, "llvm.%c%s.with.overflow", op.is_signed ? 's' : 'u', verb);
    LLVMValueRef pair = ir_intrinsic(gen, name, IR_TYPES(LLVMTypeOf(op.left)), IR_VALUES(op.left, op.right));
    trap_if(gen, on_vector(gen, "llvm.vector.reduce.or", LLVMBuildExtractValue(gen->builder, pair, 1, "")),
            TRAP_OVERFLOW);
    return LLVMBuildExtractValue(gen->builder, pair, 0, "");
}

static LLVMValueRef compare(Operation op, LLVMIntPredicate if_signed, LLVMIntPredicate if_unsigned,
                            LLVMRealPredicate if_float) {
    Generator *gen = op.gen;
    LLVMValueRef holds = op.is_float
                             ? LLVMBuildFCmp(gen->builder, if_float, op.left, op.right, "")
                             : ir_compare(gen, op.is_signed ? if_signed : if_unsigned, op.left, op.right);
    return ir_resize(gen, holds,
                     vector_of(gen, op.layout, ir_int_type(gen, lane_layout(gen, op.layout)->size)), true);
}

static LLVMValueRef shift(Operation op, LLVMOpcode opcode) {
    Generator *gen = op.gen;
    const Layout *lane = lane_layout(gen, op.layout);
    trap_unless(gen, ir_compare_to(gen, LLVMIntULT, op.right, 8 * lane->size), TRAP_SHIFT);
    return ir_binary(gen, opcode, op.left,
                     splat(gen, op.layout, ir_resize(gen, op.right, scalar_type(gen, lane), false)));
}

// A float that has as many bits as the integer has no fraction near the integer's limits, but near 0.
static LLVMValueRef float_fits(Operation op, const Layout *to) {
    Generator *gen = op.gen;
    bool is_signed = to->type->data->is_signed;
    LLVMTypeRef real = LLVMGetElementType(LLVMTypeOf(op.left));
    double beyond = ldexp(1, (int)(8 * to->size - is_signed));
    LLVMValueRef low = splat(gen, op.layout, LLVMConstReal(real, is_signed ? -beyond : -1)),
                 high = splat(gen, op.layout, LLVMConstReal(real, beyond));
    LLVMValueRef above = LLVMBuildFCmp(gen->builder, is_signed ? LLVMRealOGE : LLVMRealOGT, op.left, low, "");
    return ir_binary(gen, LLVMAnd, above, LLVMBuildFCmp(gen->builder, LLVMRealOLT, op.left, high, ""));
}

static LLVMValueRef convert(Operation op, const Layout *result) {
    Generator *gen = op.gen;
    const Layout *to = lane_layout(gen, result);
    LLVMTypeRef type = vector_type(gen, result);
    bool to_signed = to->type->data->is_signed;
    if (to->kind == LAYOUT_FLOAT)
        return op.is_float
                   ? op.left
                   : LLVMBuildCast(gen->builder, op.is_signed ? LLVMSIToFP : LLVMUIToFP, op.left, type, "");
    if (!op.is_float && op.is_signed == to_signed) return op.left;
    LLVMValueRef fits =
        op.is_float ? float_fits(op, to) : ir_compare(gen, LLVMIntSGE, op.left, LLVMConstNull(type));
    trap_unless(gen, on_vector(gen, "llvm.vector.reduce.and", fits), TRAP_CONVERSION);
    return op.is_float ? LLVMBuildCast(gen->builder, to_signed ? LLVMFPToSI : LLVMFPToUI, op.left, type, "")
                       : op.left;
}

static LLVMValueRef lane_by_lane(Operation op, Primitive scalar) {
    Generator *gen = op.gen;
    // clang-format off
    switch (scalar) {
    case PRIM_ADD:               return checked(op, "add", LLVMFAdd);
    case PRIM_SUBTRACT:          return checked(op, "sub", LLVMFSub);
    case PRIM_MULTIPLY:          return checked(op, "mul", LLVMFMul);
    case PRIM_DIVIDE:            return ir_binary(gen, LLVMFDiv, op.left, op.right);
    case PRIM_SQRT:              return on_vector(gen, "llvm.sqrt", op.left);
    case PRIM_FMA:               return ir_intrinsic(gen, "llvm.fma", IR_TYPES(LLVMTypeOf(op.left)), IR_VALUES(op.left, op.right, op.third));
    case PRIM_WRAPPING_ADD:      return ir_binary(gen, LLVMAdd, op.left, op.right);
    case PRIM_WRAPPING_SUBTRACT: return ir_binary(gen, LLVMSub, op.left, op.right);
    case PRIM_WRAPPING_MULTIPLY: return ir_binary(gen, LLVMMul, op.left, op.right);
    case PRIM_EQUAL:             return compare(op, LLVMIntEQ, LLVMIntEQ, LLVMRealOEQ);
    case PRIM_LESS:              return compare(op, LLVMIntSLT, LLVMIntULT, LLVMRealOLT);
    case PRIM_LESS_EQUAL:        return compare(op, LLVMIntSLE, LLVMIntULE, LLVMRealOLE);
    case PRIM_AND:               return ir_binary(gen, LLVMAnd, op.left, op.right);
    case PRIM_OR:                return ir_binary(gen, LLVMOr, op.left, op.right);
    case PRIM_XOR:               return ir_binary(gen, LLVMXor, op.left, op.right);
    case PRIM_NOT:               return LLVMBuildNot(gen->builder, op.left, "");
    case PRIM_SHIFT_LEFT:        return shift(op, LLVMShl);
    case PRIM_SHIFT_RIGHT:       return shift(op, op.is_signed ? LLVMAShr : LLVMLShr);
    default:                     internal_error("`%s` has no vector form", primitive_info(scalar)->name);
    }
    // clang-format on
}

// Across the lanes

// NaNs and the two zeros make the order matter, so floats are taken one by one.
static LLVMValueRef float_extreme(Operation op, bool wants_least) {
    Generator *gen = op.gen;
    LLVMValueRef first = LLVMBuildExtractElement(gen->builder, op.left, ir_i64(gen, 0), "");
    Place sofar = place_new(gen, lane_layout(gen, op.layout));
    ir_store(gen, sofar.address, first);
    Repetition each = ir_repeat(gen, lane_count(gen, op.layout));
    LLVMValueRef old = ir_load(gen, LLVMTypeOf(first), sofar.address);
    LLVMValueRef next = LLVMBuildExtractElement(gen->builder, op.left, each.index, "");
    LLVMValueRef ordered = LLVMBuildFCmp(gen->builder, LLVMRealOLE, old, next, "");
    ir_store(gen, sofar.address, ir_select(gen, ordered, wants_least ? old : next, wants_least ? next : old));
    ir_end_repeat(gen, each);
    return ir_load(gen, LLVMTypeOf(first), sofar.address);
}

static LLVMValueRef extreme(Operation op, bool wants_least) {
    if (op.is_float) return float_extreme(op, wants_least);
    return on_vector(op.gen,
                     arena_format(op.gen->arena, "llvm.vector.reduce.%c%s", op.is_signed ? 's' : 'u',
                                  wants_least ? "min" : "max"),
                     op.left);
}

// Of a vector of fixed size: a bit for each lane.
static LLVMValueRef mask_bits(Generator *gen, const Value *mask) {
    LLVMTypeRef bits = LLVMIntTypeInContext(gen->context, LLVMGetVectorSize(LLVMTypeOf(mask->parts[0])));
    return LLVMBuildBitCast(gen->builder, predicate_of(gen, mask), bits, "");
}

static LLVMValueRef count_true(Generator *gen, const Value *mask) {
    if (!type_vector_shape(mask->layout->type).is_scalable)
        return ir_resize(gen, on_vector(gen, "llvm.ctpop", mask_bits(gen, mask)), gen->i64, false);
    LLVMValueRef predicate = predicate_of(gen, mask);
    return ir_intrinsic(gen, "llvm.aarch64.sve.cntp", IR_TYPES(LLVMTypeOf(predicate)),
                        IR_VALUES(predicate, predicate));
}

static LLVMValueRef first_true(Generator *gen, const Value *mask) {
    LLVMValueRef may_be_poison = LLVMConstNull(gen->i1);
    if (type_vector_shape(mask->layout->type).is_scalable) {
        LLVMValueRef predicate = predicate_of(gen, mask);
        return ir_intrinsic(gen, "llvm.experimental.cttz.elts", IR_TYPES(gen->i64, LLVMTypeOf(predicate)),
                            IR_VALUES(predicate, may_be_poison));
    }
    LLVMValueRef bits = mask_bits(gen, mask);
    return ir_resize(
        gen, ir_intrinsic(gen, "llvm.cttz", IR_TYPES(LLVMTypeOf(bits)), IR_VALUES(bits, may_be_poison)),
        gen->i64, false);
}

// Memory

// The prover has shown it, so only --verify looks again.
static void require_room(Generator *gen, LLVMValueRef start, LLVMValueRef count, LLVMValueRef length) {
    if (!gen->options.verify) return;
    LLVMValueRef fits = ir_compare(gen, LLVMIntSLE, start, ir_binary(gen, LLVMSub, length, count));
    trap_unless(gen, ir_binary(gen, LLVMAnd, fits, ir_compare_to(gen, LLVMIntSGE, start, 0)), TRAP_INDEX);
}

static Address lanes_at(Generator *gen, Elements elements, LLVMValueRef start, LLVMValueRef count) {
    require_room(gen, start, count, elements.length);
    return place_element(gen, elements.first, start).address;
}

// Which lanes lie below `end`, when the first is at `start`.
static LLVMValueRef lanes_inside(Generator *gen, const Layout *layout, LLVMValueRef start, LLVMValueRef end) {
    if (type_vector_shape(layout->type).is_scalable)
        return ir_intrinsic(gen, "llvm.get.active.lane.mask",
                            IR_TYPES(vector_of(gen, layout, gen->i1), gen->i64), IR_VALUES(start, end));
    // That would compare 64 bits for each lane.
    LLVMTypeRef narrow = ir_int_type(gen, lane_layout(gen, layout)->size);
    LLVMValueRef count =
        ir_intrinsic(gen, "llvm.umin", IR_TYPES(gen->i64),
                     IR_VALUES(ir_binary(gen, LLVMSub, end, start), lane_count(gen, layout)));
    return ir_compare(gen, LLVMIntULT, indices(gen, vector_of(gen, layout, narrow)),
                      splat(gen, layout, ir_resize(gen, count, narrow, false)));
}

static LLVMValueRef load_padded(Generator *gen, const Value *args, const Layout *result) {
    Elements elements = elements_of(gen, &args[2]);
    LLVMValueRef start = args[1].parts[0], first = lanes_at(gen, elements, start, ir_i64(gen, 0)).pointer;
    LLVMValueRef inside = lanes_inside(gen, result, start, elements.length);
    return ir_intrinsic(gen, "llvm.masked.load", IR_TYPES(vector_type(gen, result), gen->pointer),
                        IR_VALUES(first, inside, splat(gen, result, args[0].parts[0])));
}

static LLVMValueRef misalignment(Generator *gen, const Layout *layout, Elements elements) {
    LLVMValueRef address = LLVMBuildPtrToInt(gen->builder, elements.first.address.pointer, gen->i64, "");
    return ir_binary(gen, LLVMAnd, address, ir_size(gen, type_vector_shape(layout->type).bytes - 1));
}

static void store_first(Generator *gen, Elements elements, const Value *args) {
    LLVMValueRef count = args[2].parts[0], vector = args[3].parts[0];
    require_room(gen, count, ir_i64(gen, 0), lane_count(gen, args[3].layout));
    LLVMValueRef first = lanes_at(gen, elements, args[1].parts[0], count).pointer;
    ir_intrinsic(gen, "llvm.masked.store", IR_TYPES(LLVMTypeOf(vector), gen->pointer),
                 IR_VALUES(vector, first, lanes_inside(gen, args[3].layout, ir_i64(gen, 0), count)));
}

static LLVMValueRef read_lane(Generator *gen, LLVMValueRef index, const Value *vector) {
    require_room(gen, index, ir_i64(gen, 1), lane_count(gen, vector->layout));
    LLVMValueRef lane = LLVMBuildExtractElement(gen->builder, vector->parts[0], index, "");
    if (type_builtin(vector->layout->type) == BUILTIN_LANES) return lane;
    return value_of_bool(gen, ir_compare_to(gen, LLVMIntNE, lane, 0)).parts[0];
}

// Detection

// Otherwise nothing runs before the program, and it has just what its target promises.
static bool asks_machine(const Generator *gen) {
    return !gen->options.freestanding && !gen->options.is_image
           && gen->program->target->architecture != ARCH_WASM32;
}

static LLVMValueRef vector_level(Generator *gen) {
    if (!asks_machine(gen)) return ir_size(gen, gen->program->target->level);
    Address level = {support_global(gen, "cinch_vector_level", sizeof(uint32_t)), sizeof(uint32_t),
                     ir_region(gen, REGION_ALLOCATOR, nullptr)};
    return ir_resize(gen, ir_load(gen, gen->i32, level), gen->i64, false);
}

static void define_admission(Generator *gen, const Helper *) {
    const Target *target = gen->program->target;
    IrValues names = {};
    for (uint32_t level = 0; target_at_level(target, level); level++)
        VEC_PUSH(gen->arena, &names, ir_text(gen, text_of(target_at_level(target, level)->name)));
    VEC_PUSH(gen->arena, &names, LLVMConstNull(gen->pointer));
    LLVMValueRef targets =
        ir_global(gen, nullptr, LLVMConstArray2(gen->pointer, names.items, names.len), GRANULE);
    support_do(gen, "cinch_admit", IR_VALUES(ir_i32(gen, target->level), targets));
    ir_return(gen, (IrValues){});
}

void vector_add_admission(Generator *gen) {
    enum { EARLIEST_PRIORITY = 101 };
    const Target *target = gen->program->target;
    if (!asks_machine(gen) || (target->level == 0 && !program_dispatches(gen->program))) return;
    LLVMValueRef admit = ir_add_helper(gen, (Helper){HELPER_ADMISSION, nullptr, define_admission},
                                       "admission", gen->void_type, (IrTypes){});
    ir_use_target(gen, admit, target_at_level(target, 0));
    ir_run_at_start(gen, admit, EARLIEST_PRIORITY);
}

static LLVMValueRef compute(Generator *gen, const Instr *instr, const Value *args, const Layout *result) {
    Primitive scalar;
    if (primitive_is_lanewise(instr->primitive, &scalar)) {
        Operation op = operation_on(gen, args);
        if (instr->args.len > 1) op.right = args[1].parts[0];
        if (instr->args.len > 2) op.third = args[2].parts[0];
        return scalar == PRIM_CONVERT ? convert(op, result) : lane_by_lane(op, scalar);
    }
    if (primitive_mixes_lanes(instr->primitive)) return vector_mix(gen, instr, args, result);
    // clang-format off
    switch (instr->primitive) {
    case PRIM_LANES_AT:          return read_lane(gen, args[0].parts[0], &args[1]);
    case PRIM_LANES_LOAD:        return ir_load(gen, vector_type(gen, result), lanes_at(gen, elements_of(gen, &args[1]), args[0].parts[0], lane_count(gen, result)));
    case PRIM_LANES_LOAD_PADDED: return load_padded(gen, args, result);
    case PRIM_LANES_COUNT:       return lane_count(gen, args->layout);
    case PRIM_LANES_MISALIGNMENT: return misalignment(gen, args->layout, elements_of(gen, &args[1]));
    case PRIM_LANES_SPLAT:       return splat(gen, result, args->parts[0]);
    case PRIM_LANES_INDICES:     return indices(gen, vector_type(gen, result));
    case PRIM_LANES_SELECT:      return ir_select(gen, predicate_of(gen, args), args[1].parts[0], args[2].parts[0]);
    case PRIM_LANES_SUM:         return on_vector(gen, "llvm.vector.reduce.add", args->parts[0]);
    case PRIM_LANES_MINIMUM:     return extreme(operation_on(gen, args), true);
    case PRIM_LANES_MAXIMUM:     return extreme(operation_on(gen, args), false);
    case PRIM_LANES_COUNT_TRUE:  return count_true(gen, args);
    case PRIM_LANES_FIRST_TRUE:  return first_true(gen, args);
    case PRIM_VECTOR_LEVEL:      return vector_level(gen);
    case PRIM_CAPABILITY:        return nullptr;
    default:                     internal_error("`%s` is not for vectors", primitive_info(instr->primitive)->name);
    }
    // clang-format on
}

Value vector_emit(Generator *gen, const Instr *instr, Place place, const Value *args, const Layout *result) {
    if (!primitive_stores_lanes(instr->primitive))
        return (Value){result, {compute(gen, instr, args, result)}};
    if (instr->primitive == PRIM_LANES_STORE_FIRST)
        store_first(gen, elements_at(gen, place), args);
    else
        ir_store(gen,
                 lanes_at(gen, elements_at(gen, place), args[1].parts[0], lane_count(gen, args[2].layout)),
                 args[2].parts[0]);
    return value_zero(gen, result);
}
