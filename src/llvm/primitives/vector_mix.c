#include "llvm/primitives/vector_mix.h"

#include "core/eval/scalar.h"
#include "llvm/function/body.h"

#include <sys/param.h>

enum { TABLE_SIZE = 16, AVX2_BYTES = 32 };

static bool is_scalable(LLVMTypeRef vector) {
    return LLVMGetTypeKind(vector) == LLVMScalableVectorTypeKind;
}

static unsigned count_of(LLVMValueRef vector) {
    return LLVMGetVectorSize(LLVMTypeOf(vector));
}

// Scalable if `shape` is.
static LLVMTypeRef vector_like(LLVMTypeRef shape, LLVMTypeRef lane, unsigned count) {
    return is_scalable(shape) ? LLVMScalableVectorType(lane, count) : LLVMVectorType(lane, count);
}

static LLVMTypeRef with_count(LLVMTypeRef vector, unsigned count) {
    return vector_like(vector, LLVMGetElementType(vector), count);
}

static LLVMTypeRef with_lane(LLVMTypeRef vector, LLVMTypeRef lane) {
    return vector_like(vector, lane, LLVMGetVectorSize(vector));
}

LLVMValueRef vector_splat(Generator *gen, LLVMTypeRef shape, LLVMValueRef scalar) {
    LLVMValueRef none = LLVMGetPoison(with_lane(shape, LLVMTypeOf(scalar)));
    LLVMValueRef first = LLVMBuildInsertElement(gen->builder, none, scalar, ir_i64(gen, 0), "");
    return LLVMBuildShuffleVector(gen->builder, first, none, LLVMConstNull(with_lane(shape, gen->i32)), "");
}

static LLVMValueRef each(Generator *gen, LLVMTypeRef type, uint64_t value) {
    return vector_splat(gen, type, LLVMConstInt(LLVMGetElementType(type), value, false));
}

static LLVMValueRef with_each(Generator *gen, LLVMOpcode opcode, LLVMValueRef vector, uint64_t value) {
    return ir_binary(gen, opcode, vector, each(gen, LLVMTypeOf(vector), value));
}

static LLVMValueRef cast(Generator *gen, LLVMValueRef value, LLVMTypeRef type) {
    return LLVMBuildBitCast(gen->builder, value, type, "");
}

// Halves

static LLVMValueRef half_of(Generator *gen, LLVMValueRef vector, bool is_high) {
    unsigned half = count_of(vector) / 2;
    return ir_intrinsic(gen, "llvm.vector.extract",
                        IR_TYPES(with_count(LLVMTypeOf(vector), half), LLVMTypeOf(vector)),
                        IR_VALUES(vector, ir_size(gen, is_high ? half : 0)));
}

static LLVMValueRef widen(Generator *gen, const Value *vector, LLVMTypeRef result, bool is_high) {
    const Type *lane = type_lane(vector->layout->type);
    LLVMOpcode extend = type_is_float(lane) ? LLVMFPExt : lane->data->is_signed ? LLVMSExt : LLVMZExt;
    return LLVMBuildCast(gen->builder, extend, half_of(gen, vector->parts[0], is_high), result, "");
}

static LLVMValueRef narrow(Generator *gen, const Value *halves, LLVMTypeRef result) {
    LLVMTypeRef half = LLVMTypeOf(halves->parts[0]), whole = with_count(half, LLVMGetVectorSize(result));
    LLVMValueRef both = LLVMGetPoison(whole);
    for (uint64_t i = 0; i < 2; i++)
        both = ir_intrinsic(gen, "llvm.vector.insert", IR_TYPES(whole, half),
                            IR_VALUES(both, halves[i].parts[0], ir_size(gen, i * LLVMGetVectorSize(half))));
    return LLVMBuildTrunc(gen->builder, both, result, "");
}

static LLVMValueRef interleave(Generator *gen, LLVMValueRef evens, LLVMValueRef odds, bool is_high) {
    unsigned count = count_of(evens);
    if (is_scalable(LLVMTypeOf(evens)))
        return half_of(gen,
                       ir_intrinsic(gen, "llvm.vector.interleave2",
                                    IR_TYPES(with_count(LLVMTypeOf(evens), 2 * count)),
                                    IR_VALUES(evens, odds)),
                       is_high);
    LLVMValueRef sources[LARGEST_VECTOR];
    for (unsigned i = 0; i < count; i++)
        sources[i] = ir_i32(gen, i % 2 * count + (is_high ? count + i : i) / 2);
    return LLVMBuildShuffleVector(gen->builder, evens, odds, LLVMConstVector(sources, count), "");
}

// A program sees only one NaN.
static LLVMValueRef visible_bits(Generator *gen, const Value *vector) {
    const Type *lane = type_lane(vector->layout->type);
    LLVMValueRef value = vector->parts[0];
    if (!type_is_float(lane)) return value;
    LLVMTypeRef bits = with_lane(LLVMTypeOf(value), ir_int_type(gen, lane->data->bits / 8));
    return ir_select(gen, LLVMBuildFCmp(gen->builder, LLVMRealUNO, value, value, ""),
                     each(gen, bits, lane->data->bits == 32 ? NAN_BITS_32 : NAN_BITS_64),
                     cast(gen, value, bits));
}

// Bytes

static LLVMValueRef on_x86(Generator *gen, const char *name, unsigned bytes, LLVMValueRef left,
                           LLVMValueRef right) {
    if (bytes == AVX2_BYTES)
        name = arena_format(gen->arena, "llvm.x86.avx2.%s", name);
    else
        name = arena_format(gen->arena, "llvm.x86.avx512.%s.512", name);
    return ir_intrinsic(gen, name, (IrTypes){}, IR_VALUES(left, right));
}

static bool is_x86(const Generator *gen) {
    return gen->program->target->architecture == ARCH_X86_64;
}

static LLVMValueRef sve_table(Generator *gen, LLVMValueRef table, LLVMValueRef places) {
    return ir_intrinsic(gen, "llvm.aarch64.sve.tbl", IR_TYPES(LLVMTypeOf(table)), IR_VALUES(table, places));
}

static LLVMValueRef lookup(Generator *gen, const Value *fixed, LLVMValueRef bytes) {
    LLVMTypeRef type = LLVMTypeOf(bytes), small = LLVMVectorType(LLVMGetElementType(type), TABLE_SIZE);
    Place copy = place_new(gen, fixed->layout);
    place_write(gen, copy, fixed);
    LLVMValueRef table = ir_load(gen, small, copy.address),
                 places = with_each(gen, LLVMAnd, bytes, TABLE_SIZE - 1);
    if (is_scalable(type))
        return sve_table(gen,
                         ir_intrinsic(gen, "llvm.vector.insert", IR_TYPES(type, small),
                                      IR_VALUES(LLVMConstNull(type), table, ir_i64(gen, 0))),
                         places);
    if (gen->program->target->architecture == ARCH_AARCH64)
        return ir_intrinsic(gen, "llvm.aarch64.neon.tbl1", IR_TYPES(type), IR_VALUES(table, places));
    if (!is_x86(gen)) return ir_intrinsic(gen, "llvm.wasm.swizzle", (IrTypes){}, IR_VALUES(table, places));
    // Each 16 bytes look in their own copy.
    LLVMValueRef sources[LARGEST_VECTOR];
    for (unsigned i = 0; i < count_of(bytes); i++)
        sources[i] = ir_i32(gen, i % TABLE_SIZE);
    table = LLVMBuildShuffleVector(gen->builder, table, table, LLVMConstVector(sources, count_of(bytes)), "");
    return on_x86(gen, "pshuf.b", count_of(bytes), table, places);
}

// From groups of `from` bytes to groups of `to`. A byte that has no source is 0.
static LLVMValueRef regroup(Generator *gen, LLVMValueRef bytes, unsigned from, unsigned to) {
    LLVMTypeRef type = LLVMTypeOf(bytes);
    unsigned count = count_of(bytes);
    if (!is_scalable(type)) {
        LLVMValueRef sources[LARGEST_VECTOR];
        for (unsigned i = 0; i < count; i++)
            sources[i] = ir_i32(gen, i % to < from ? MIN(count, i / to * from + i % to) : count);
        return LLVMBuildShuffleVector(gen->builder, bytes, LLVMConstNull(type),
                                      LLVMConstVector(sources, count), "");
    }
    // `tbl` gives 0 beyond the vector, but the longest leaves no such place for a byte to name.
    LLVMValueRef lanes = ir_intrinsic(gen, "llvm.stepvector", IR_TYPES(type), (IrValues){});
    LLVMValueRef group = with_each(gen, LLVMUDiv, lanes, to), place = with_each(gen, LLVMURem, lanes, to);
    LLVMValueRef has_source =
        ir_binary(gen, LLVMAnd, ir_compare(gen, LLVMIntULT, place, each(gen, type, from)),
                  ir_compare(gen, LLVMIntULT, group, each(gen, type, LARGEST_VECTOR / 4)));
    LLVMValueRef sources = ir_binary(gen, LLVMAdd, with_each(gen, LLVMMul, group, from), place);
    return ir_select(gen, has_source, sve_table(gen, bytes, sources), LLVMConstNull(type));
}

static LLVMValueRef sum_octets(Generator *gen, LLVMValueRef bytes, LLVMTypeRef result) {
    unsigned count = count_of(bytes);
    if (is_x86(gen)) return on_x86(gen, "psad.bw", count, bytes, LLVMConstNull(LLVMTypeOf(bytes)));
    LLVMValueRef sums = bytes;
    for (unsigned size = 2; size <= 8; size *= 2) {
        sums = cast(gen, sums, vector_like(result, ir_int_type(gen, size), count / size));
        LLVMValueRef low = with_each(gen, LLVMAnd, sums, (UINT64_C(1) << 4 * size) - 1);
        sums = ir_binary(gen, LLVMAdd, low, with_each(gen, LLVMLShr, sums, UINT64_C(4) * size));
    }
    return sums;
}

// The instruction saturates, and takes signed weights, so it is exact only for those below 64.
static LLVMValueRef x86_dot_quads(Generator *gen, LLVMValueRef bytes, LLVMValueRef small_weights,
                                  uint64_t scale) {
    unsigned count = count_of(bytes);
    bool is_avx2 = count == AVX2_BYTES;
    LLVMValueRef pairs = on_x86(gen, is_avx2 ? "pmadd.ub.sw" : "pmaddubs.w", count, bytes, small_weights);
    return on_x86(gen, is_avx2 ? "pmadd.wd" : "pmaddw.d", count, pairs, each(gen, LLVMTypeOf(pairs), scale));
}

static LLVMValueRef dot_quads(Generator *gen, LLVMValueRef bytes, LLVMValueRef weights, LLVMTypeRef result) {
    // The second half folds away where the weights are small constants.
    if (is_x86(gen))
        return ir_binary(gen, LLVMAdd, x86_dot_quads(gen, bytes, with_each(gen, LLVMAnd, weights, 63), 1),
                         x86_dot_quads(gen, bytes, with_each(gen, LLVMLShr, weights, 6), 64));
    LLVMValueRef sum = LLVMConstNull(result);
    if (is_scalable(result))
        return ir_intrinsic(gen, "llvm.aarch64.sve.udot", IR_TYPES(result), IR_VALUES(sum, bytes, weights));
    for (unsigned shift = 0; shift < 32; shift += 8) {
        LLVMValueRef factors[] = {bytes, weights};
        for (int i = 0; i < 2; i++)
            factors[i] =
                with_each(gen, LLVMAnd, with_each(gen, LLVMLShr, cast(gen, factors[i], result), shift), 0xFF);
        sum = ir_binary(gen, LLVMAdd, sum, ir_binary(gen, LLVMMul, factors[0], factors[1]));
    }
    return sum;
}

static LLVMValueRef saturating(Generator *gen, const char *verb, const Value *args) {
    char sign = type_lane(args->layout->type)->data->is_signed ? 's' : 'u';
    return ir_intrinsic(gen, arena_format(gen->arena, "llvm.%c%s.sat", sign, verb),
                        IR_TYPES(LLVMTypeOf(args->parts[0])), IR_VALUES(args[0].parts[0], args[1].parts[0]));
}

LLVMValueRef vector_mix(Generator *gen, const Instr *instr, const Value *args, const Layout *result) {
    LLVMTypeRef type = vector_type(gen, result);
    LLVMValueRef first = args[0].parts[0], last = args[instr->args.len - 1].parts[0];
    // clang-format off
    switch (instr->primitive) {
    case PRIM_LANES_WIDEN_LOW:       return widen(gen, args, type, false);
    case PRIM_LANES_WIDEN_HIGH:      return widen(gen, args, type, true);
    case PRIM_LANES_NARROW:          return narrow(gen, args, type);
    case PRIM_LANES_BIT_CAST:        return cast(gen, visible_bits(gen, args), type);
    case PRIM_LANES_INTERLEAVE_LOW:  return interleave(gen, first, last, false);
    case PRIM_LANES_INTERLEAVE_HIGH: return interleave(gen, first, last, true);
    case PRIM_LANES_LOOKUP:          return lookup(gen, args, last);
    case PRIM_LANES_SPREAD_TRIPLES:  return regroup(gen, first, 3, 4);
    case PRIM_LANES_PACK_TRIPLES:    return regroup(gen, first, 4, 3);
    case PRIM_LANES_SUM_OCTETS:      return sum_octets(gen, first, type);
    case PRIM_LANES_DOT_QUADS:       return dot_quads(gen, first, last, type);
    case PRIM_LANES_SATURATING_ADD:  return saturating(gen, "add", args);
    case PRIM_LANES_SATURATING_SUB:  return saturating(gen, "sub", args);
    default:                         internal_error("`%s` mixes no lanes", primitive_info(instr->primitive)->name);
    }
    // clang-format on
}
