#include "llvm/primitives/arithmetic.h"

#include "llvm/foreign/guest.h"
#include "llvm/primitives/nan.h"
#include "llvm/support.h"

#include <math.h>

typedef struct {
    Generator *gen;
    const Instr *instr;
    const Layout *layout; // Of the first operand.
    LLVMValueRef left, right, third;
} Operation;

static bool is_signed(const Layout *layout) {
    return layout->type->data->is_signed;
}

static bool is_float(const Layout *layout) {
    return layout->kind == LAYOUT_FLOAT;
}

static uint64_t greatest(const Layout *layout) {
    return UINT64_MAX >> (64 - 8 * layout->size + is_signed(layout));
}

static int64_t least(const Layout *layout) {
    return is_signed(layout) ? -(int64_t)greatest(layout) - 1 : 0;
}

static LLVMValueRef on_own_type(Generator *gen, const char *name, IrValues args) {
    return ir_intrinsic(gen, name, IR_TYPES(LLVMTypeOf(args.items[0])), args);
}

// The wrapped result, and whether it overflowed.
static LLVMValueRef with_overflow(Operation op, LLVMOpcode opcode) {
    const char *verb = opcode == LLVMAdd ? "add" : "sub";
    const char *name = arena_format(op.gen->arena, "llvm.%c%s.with.overflow",
                                    is_signed(op.layout) ? 's' : 'u', opcode == LLVMMul ? "mul" : verb);
    return on_own_type(op.gen, name, IR_VALUES(op.left, op.right));
}

static LLVMValueRef overflows(Operation op, LLVMOpcode opcode) {
    return LLVMBuildExtractValue(op.gen->builder, with_overflow(op, opcode), 1, "");
}

// Wasm has no wide product, so the check is a call of a helper. Factors of 32 bits need none.
static void check_product_if_large(Operation op) {
    Generator *gen = op.gen;
    LLVMValueRef bias = ir_like(op.left, is_signed(op.layout) ? 1U << 31 : 0);
    LLVMValueRef both = ir_binary(gen, LLVMOr, ir_binary(gen, LLVMAdd, op.left, bias),
                                  ir_binary(gen, LLVMAdd, op.right, bias));
    Conditional large = ir_if(gen, ir_compare_to(gen, LLVMIntUGT, both, UINT32_MAX), ODDS_UNLIKELY);
    trap_if(gen, overflows(op, LLVMMul), TRAP_OVERFLOW);
    ir_end_if(gen, &large);
}

typedef struct {
    const Layout *layout;
    LLVMOpcode opcode;
    SourceId source;
} Outlined;

static void define_outlined(Generator *gen, const Helper *helper) {
    const Outlined *outlined = helper->subject;
    Operation op = {gen, .layout = outlined->layout, LLVMGetParam(gen->function, 0),
                    LLVMGetParam(gen->function, 1)};
    LLVMValueRef pair = with_overflow(op, outlined->opcode);
    LLVMValueRef result = LLVMBuildExtractValue(gen->builder, pair, 0, "");
    Conditional failed = ir_if(gen, LLVMBuildExtractValue(gen->builder, pair, 1, ""), ODDS_UNLIKELY);
    ir_call(gen, trap_function(gen, (TrapKind){outlined->source, TRAP_OVERFLOW}),
            IR_VALUES(LLVMGetLastParam(gen->function)));
    ir_end_if(gen, &failed);
    ir_return(gen, IR_VALUES(result));
}

// One call compiles much sooner than the two blocks of a check.
static LLVMValueRef call_outlined(Operation op, LLVMOpcode opcode) {
    Generator *gen = op.gen;
    uint64_t key =
        map_key_pair(gen->span.source, (op.layout->size << 8 | opcode) << 1 | is_signed(op.layout));
    LLVMValueRef function = map_get(&gen->checked_operations, key);
    if (!function) {
        Helper helper = {HELPER_CHECKED, ARENA_NEW(gen->arena, Outlined, op.layout, opcode, gen->span.source),
                         define_outlined};
        LLVMTypeRef type = LLVMTypeOf(op.left);
        function = ir_add_helper(gen, helper, "checked", type, IR_TYPES(type, type, gen->i64));
        map_put(gen->arena, &gen->checked_operations, key, function);
    }
    return ir_call(gen, function, IR_VALUES(op.left, op.right, trap_position(gen)));
}

static LLVMValueRef checked(Operation op, LLVMOpcode opcode, LLVMOpcode float_opcode) {
    if (is_float(op.layout)) return ir_binary(op.gen, float_opcode, op.left, op.right);
    bool is_wide_product = opcode == LLVMMul && op.layout->size > op.gen->program->target->pointer_size;
    if (is_wide_product && !op.instr->unchecked) check_product_if_large(op);
    if (is_wide_product || op.instr->unchecked) {
        LLVMValueRef result = ir_binary(op.gen, opcode, op.left, op.right);
        if (LLVMIsAInstruction(result)) (is_signed(op.layout) ? LLVMSetNSW : LLVMSetNUW)(result, true);
        return result;
    }
    if (!op.gen->options.optimise) return call_outlined(op, opcode);
    LLVMValueRef pair = with_overflow(op, opcode);
    LLVMValueRef result = LLVMBuildExtractValue(op.gen->builder, pair, 0, "");
    trap_if(op.gen, LLVMBuildExtractValue(op.gen->builder, pair, 1, ""), TRAP_OVERFLOW);
    return result;
}

static LLVMValueRef negate(Operation op) {
    if (is_float(op.layout)) return LLVMBuildFNeg(op.gen->builder, op.left, "");
    op.right = op.left;
    op.left = ir_like(op.right, 0);
    return checked(op, LLVMSub, LLVMFSub);
}

static LLVMValueRef call_libm(Operation op, const char *name) {
    Generator *gen = op.gen;
    if (op.layout->size == sizeof(float)) name = arena_format(gen->arena, "%sf", name);
    IrValues args = IR_VALUES(op.left, op.right);
    args.len = op.instr->args.len;
    LLVMValueRef call = support_call_c(gen, name, LLVMTypeOf(op.left), args);
    // LLVM would trade some of these for others that round differently, and a value must not depend on -O.
    ir_attribute(gen, call, ON_FUNCTION, "nobuiltin", 0);
    ir_attribute(gen, call, ON_FUNCTION, "memory", 0);
    ir_attribute(gen, call, ON_FUNCTION, "willreturn", 0);
    guest_mark_unseen_call(gen, call);
    return call;
}

// `pow 1 nan` and `hypot infinity nan` are numbers only if the NaN is a quiet one.
static Operation with_quiet_nans(Operation op) {
    LLVMTypeRef type = LLVMTypeOf(op.left);
    op.left = ir_reinterpret(op.gen, nan_settled_bits(op.gen, op.layout, op.left), type);
    op.right = ir_reinterpret(op.gen, nan_settled_bits(op.gen, op.layout, op.right), type);
    return op;
}

static LLVMValueRef divide(Operation op) {
    Generator *gen = op.gen;
    if (is_float(op.layout)) return ir_binary(gen, LLVMFDiv, op.left, op.right);
    if (!op.instr->unchecked) trap_if(gen, ir_compare_to(gen, LLVMIntEQ, op.right, 0), TRAP_DIVISION);
    if (!is_signed(op.layout)) return ir_binary(gen, LLVMUDiv, op.left, op.right);
    LLVMValueRef by_minus_one = ir_compare_to(gen, LLVMIntEQ, op.right, UINT64_MAX);
    if (!op.instr->unchecked && !LLVMIsNull(by_minus_one)) {
        LLVMValueRef of_least = ir_compare_to(gen, LLVMIntEQ, op.left, (uint64_t)least(op.layout));
        trap_if(gen, ir_binary(gen, LLVMAnd, by_minus_one, of_least), TRAP_OVERFLOW);
    }
    return ir_binary(gen, LLVMSDiv, op.left, op.right);
}

static LLVMValueRef take_remainder(Operation op) {
    Generator *gen = op.gen;
    if (is_float(op.layout)) return call_libm(op, "fmod");
    if (!op.instr->unchecked) trap_if(gen, ir_compare_to(gen, LLVMIntEQ, op.right, 0), TRAP_DIVISION);
    if (!is_signed(op.layout)) return ir_binary(gen, LLVMURem, op.left, op.right);
    // The machine faults on the least value by -1, and by 1 the remainder is the same.
    LLVMValueRef by_minus_one = ir_compare_to(gen, LLVMIntEQ, op.right, UINT64_MAX);
    return ir_binary(gen, LLVMSRem, op.left, ir_select(gen, by_minus_one, ir_like(op.right, 1), op.right));
}

static LLVMValueRef multiply_high(Operation op) {
    Generator *gen = op.gen;
    LLVMTypeRef wide = ir_int_type(gen, 2 * op.layout->size);
    LLVMValueRef left = ir_resize(gen, op.left, wide, is_signed(op.layout));
    LLVMValueRef product =
        ir_binary(gen, LLVMMul, left, ir_resize(gen, op.right, wide, is_signed(op.layout)));
    LLVMValueRef high = ir_binary(gen, LLVMLShr, product, ir_like(product, 8 * op.layout->size));
    return ir_resize(gen, high, LLVMTypeOf(op.left), false);
}

static LLVMValueRef compare(Operation op, LLVMIntPredicate if_signed, LLVMIntPredicate if_unsigned,
                            LLVMRealPredicate if_float) {
    if (is_float(op.layout)) return LLVMBuildFCmp(op.gen->builder, if_float, op.left, op.right, "");
    return ir_compare(op.gen, is_signed(op.layout) ? if_signed : if_unsigned, op.left, op.right);
}

// A negative count is too large when it is read as unsigned, even in eight bits.
static LLVMValueRef shift(Operation op, LLVMOpcode opcode) {
    if (!op.instr->unchecked)
        trap_unless(op.gen, ir_compare_to(op.gen, LLVMIntULT, op.right, 8 * op.layout->size), TRAP_SHIFT);
    return ir_binary(op.gen, opcode, op.left, ir_resize(op.gen, op.right, LLVMTypeOf(op.left), false));
}

static LLVMValueRef count_zeros(Operation op, const char *name) {
    return on_own_type(op.gen, name, IR_VALUES(op.left, LLVMConstNull(op.gen->i1)));
}

LLVMValueRef arithmetic_is_char(Generator *gen, LLVMValueRef code) {
    LLVMValueRef from_surrogates = ir_binary(gen, LLVMSub, code, ir_like(code, FIRST_SURROGATE));
    LLVMValueRef no_surrogate =
        ir_compare_to(gen, LLVMIntUGE, from_surrogates, LAST_SURROGATE - FIRST_SURROGATE + 1);
    return ir_binary(gen, LLVMAnd, no_surrogate, ir_compare_to(gen, LLVMIntULE, code, LAST_CHAR));
}

static LLVMValueRef convert_unchecked(Operation op, const Layout *to) {
    Generator *gen = op.gen;
    LLVMTypeRef type = scalar_type(gen, to);
    if (is_float(op.layout) && is_float(to)) return LLVMBuildFPCast(gen->builder, op.left, type, "");
    if (is_float(op.layout))
        return LLVMBuildCast(gen->builder, is_signed(to) ? LLVMFPToSI : LLVMFPToUI, op.left, type, "");
    if (is_float(to))
        return LLVMBuildCast(gen->builder, is_signed(op.layout) ? LLVMSIToFP : LLVMUIToFP, op.left, type, "");
    return ir_resize(gen, op.left, type, is_signed(op.layout));
}

static LLVMValueRef float_fits(Operation op, const Layout *to) {
    Generator *gen = op.gen;
    LLVMTypeRef f64 = LLVMDoubleTypeInContext(gen->context);
    LLVMValueRef value = LLVMBuildFPCast(gen->builder, op.left, f64, "");
    double above = ldexp(1, (int)(8 * to->size) - is_signed(to));
    double below = fmin((double)least(to) - 1, nextafter((double)least(to), -INFINITY));
    LLVMValueRef high_enough = LLVMBuildFCmp(gen->builder, LLVMRealOGT, value, LLVMConstReal(f64, below), "");
    return ir_binary(gen, LLVMAnd, high_enough,
                     LLVMBuildFCmp(gen->builder, LLVMRealOLT, value, LLVMConstReal(f64, above), ""));
}

static LLVMValueRef integer_fits(Operation op, const Layout *to) {
    Generator *gen = op.gen;
    LLVMValueRef fits = LLVMConstAllOnes(gen->i1);
    if (least(to) > least(op.layout)) fits = ir_compare_to(gen, LLVMIntSGE, op.left, (uint64_t)least(to));
    if (greatest(to) >= greatest(op.layout)) return fits;
    LLVMIntPredicate at_most = is_signed(op.layout) ? LLVMIntSLE : LLVMIntULE;
    return ir_binary(gen, LLVMAnd, fits, ir_compare_to(gen, at_most, op.left, greatest(to)));
}

static LLVMValueRef converts(Operation op, const Layout *to) {
    if (is_float(to)) return LLVMConstAllOnes(op.gen->i1);
    LLVMValueRef fits = is_float(op.layout) ? float_fits(op, to) : integer_fits(op, to);
    if (type_builtin(to->type) != BUILTIN_CHAR) return fits;
    return ir_select(op.gen, fits, arithmetic_is_char(op.gen, convert_unchecked(op, to)),
                     LLVMConstNull(op.gen->i1));
}

static LLVMValueRef convert(Operation op, const Layout *to) {
    if (!op.instr->unchecked) trap_unless(op.gen, converts(op, to), TRAP_CONVERSION);
    return convert_unchecked(op, to);
}

// A truth is an i1 here, and a count has the operand's width.
static LLVMValueRef compute(Operation op, const Layout *result) {
    Generator *gen = op.gen;
    // clang-format off
    switch (op.instr->primitive) {
    case PRIM_ADD:                return checked(op, LLVMAdd, LLVMFAdd);
    case PRIM_SUBTRACT:           return checked(op, LLVMSub, LLVMFSub);
    case PRIM_MULTIPLY:           return checked(op, LLVMMul, LLVMFMul);
    case PRIM_DIVIDE:             return divide(op);
    case PRIM_REMAINDER:          return take_remainder(op);
    case PRIM_NEGATE:             return negate(op);
    case PRIM_WRAPPING_ADD:       return ir_binary(gen, LLVMAdd, op.left, op.right);
    case PRIM_WRAPPING_SUBTRACT:  return ir_binary(gen, LLVMSub, op.left, op.right);
    case PRIM_WRAPPING_MULTIPLY:  return ir_binary(gen, LLVMMul, op.left, op.right);
    case PRIM_MULTIPLY_HIGH:      return multiply_high(op);
    case PRIM_ADD_OVERFLOWS:      return overflows(op, LLVMAdd);
    case PRIM_SUBTRACT_OVERFLOWS: return overflows(op, LLVMSub);
    case PRIM_MULTIPLY_OVERFLOWS: return overflows(op, LLVMMul);
    case PRIM_EQUAL:              return compare(op, LLVMIntEQ, LLVMIntEQ, LLVMRealOEQ);
    case PRIM_LESS:               return compare(op, LLVMIntSLT, LLVMIntULT, LLVMRealOLT);
    case PRIM_LESS_EQUAL:         return compare(op, LLVMIntSLE, LLVMIntULE, LLVMRealOLE);
    case PRIM_NOT:                return ir_compare_to(gen, LLVMIntEQ, op.left, 0);
    case PRIM_AND:                return ir_binary(gen, LLVMAnd, op.left, op.right);
    case PRIM_OR:                 return ir_binary(gen, LLVMOr, op.left, op.right);
    case PRIM_XOR:                return ir_binary(gen, LLVMXor, op.left, op.right);
    case PRIM_COMPLEMENT:         return LLVMBuildNot(gen->builder, op.left, "");
    case PRIM_BYTE_SWAP:          return result->size == 1 ? op.left : on_own_type(gen, "llvm.bswap", IR_VALUES(op.left));
    case PRIM_SHIFT_LEFT:         return shift(op, LLVMShl);
    case PRIM_SHIFT_RIGHT:        return shift(op, is_signed(result) ? LLVMAShr : LLVMLShr);
    case PRIM_COUNT_ONES:         return on_own_type(gen, "llvm.ctpop", IR_VALUES(op.left));
    case PRIM_LEADING_ZEROS:      return count_zeros(op, "llvm.ctlz");
    case PRIM_TRAILING_ZEROS:     return count_zeros(op, "llvm.cttz");
    case PRIM_MIN_VALUE:          return ir_i64(gen, least(result));
    case PRIM_MAX_VALUE:          return ir_size(gen, greatest(result));
    case PRIM_CONVERT:            return convert(op, result);
    case PRIM_CONVERTS:           return converts(op, layout_of(gen->layouts, op.instr->type_args.items[1]));
    case PRIM_WRAP:               return convert_unchecked(op, result);
    case PRIM_FLOAT_BITS:         return nan_settled_bits(gen, op.layout, op.left);
    case PRIM_BITS_FLOAT:         return op.left;
    case PRIM_FMA:                return on_own_type(gen, "llvm.fma", IR_VALUES(op.left, op.right, op.third));
    case PRIM_SQRT:               return on_own_type(gen, "llvm.sqrt", IR_VALUES(op.left));
    case PRIM_FABS:               return on_own_type(gen, "llvm.fabs", IR_VALUES(op.left));
    case PRIM_FLOOR:              return on_own_type(gen, "llvm.floor", IR_VALUES(op.left));
    case PRIM_CEIL:               return on_own_type(gen, "llvm.ceil", IR_VALUES(op.left));
    case PRIM_TRUNC:              return on_own_type(gen, "llvm.trunc", IR_VALUES(op.left));
    case PRIM_ROUND:              return on_own_type(gen, "llvm.round", IR_VALUES(op.left));
    case PRIM_POW:
    case PRIM_HYPOT:              return call_libm(with_quiet_nans(op), primitive_info(op.instr->primitive)->name);
    case PRIM_EXP: case PRIM_LOG: case PRIM_SIN: case PRIM_COS: case PRIM_TAN:
    case PRIM_TANH: case PRIM_LOG2: case PRIM_LOG10:
    case PRIM_ASIN: case PRIM_ACOS: case PRIM_ATAN: case PRIM_ATAN2:
                                  return call_libm(op, primitive_info(op.instr->primitive)->name);
    default:                      internal_error("`%s` is not arithmetic", primitive_info(op.instr->primitive)->name);
    }
    // clang-format on
}

LLVMValueRef arithmetic_emit(Generator *gen, const Instr *instr, const Value *args, const Layout *result) {
    Operation op = {gen, instr};
    if (instr->args.len > 0) op = (Operation){gen, instr, args[0].layout, args[0].parts[0]};
    if (instr->args.len > 1) op.right = args[1].parts[0];
    if (instr->args.len > 2) op.third = args[2].parts[0];
    return ir_reinterpret(gen, compute(op, result), shape_of(gen, result)->parts[0].type);
}
