#include "core/eval/scalar.h"

#include "core/build.h"
#include "core/eval.h"

#include <math.h>

typedef _BitInt(128) Wide;
typedef unsigned _BitInt(128) UnsignedWide;

static bool is_single(const Type *type) {
    return type->data->bits == 32;
}

static ScalarResult bits_of(uint64_t bits) {
    return (ScalarResult){.value.bits = bits};
}

static double one_nan(double real) {
    return isnan(real) ? __builtin_bit_cast(double, (uint64_t)NAN_BITS_64) : real;
}

static ScalarResult real_of(const Type *type, double real) {
    return (ScalarResult){.value.real = one_nan(is_single(type) ? (float)real : real)};
}

static ScalarResult trap_of(Trap trap) {
    return (ScalarResult){.traps = true, .trap = trap};
}

uint64_t scalar_wrap(const Type *type, uint64_t bits) {
    unsigned spare = 64 - type->data->bits;
    return type->data->is_signed ? (uint64_t)((int64_t)(bits << spare) >> spare) : bits << spare >> spare;
}

static Wide widen(const Type *type, uint64_t bits) {
    return type->data->is_signed ? (Wide)(int64_t)bits : (Wide)bits;
}

static Wide integer_at(const ScalarCall *call, int index) {
    return widen(call->types[index], call->args[index].bits);
}

static bool fits(const Type *type, Wide value) {
    if (type_builtin(type) == BUILTIN_CHAR)
        return value >= 0 && value <= LAST_CHAR && (value < FIRST_SURROGATE || value > LAST_SURROGATE);
    return widen(type, scalar_wrap(type, (uint64_t)value)) == value;
}

static ScalarResult checked(const Type *type, Wide value, Trap trap) {
    return fits(type, value) ? bits_of((uint64_t)value) : trap_of(trap);
}

// Only a product of two U64s can wrap here, and it then comes out negative, which no U64 is.
static Wide product(Wide left, Wide right) {
    return (Wide)((UnsignedWide)left * (UnsignedWide)right);
}

static ScalarResult integer_pair(const ScalarCall *call) {
    const Type *type = call->types[0];
    Wide left = integer_at(call, 0), right = integer_at(call, 1);
    bool is_count = right >= 0 && right < type->data->bits;
    switch (call->primitive) {
    case PRIM_ADD:
        return checked(type, left + right, TRAP_OVERFLOW);
    case PRIM_SUBTRACT:
        return checked(type, left - right, TRAP_OVERFLOW);
    case PRIM_MULTIPLY:
        return checked(type, product(left, right), TRAP_OVERFLOW);
    case PRIM_DIVIDE:
        return right == 0 ? trap_of(TRAP_DIVISION) : checked(type, left / right, TRAP_OVERFLOW);
    case PRIM_REMAINDER:
        return right == 0 ? trap_of(TRAP_DIVISION) : bits_of((uint64_t)(left % right));
    case PRIM_WRAPPING_ADD:
        return bits_of(scalar_wrap(type, (uint64_t)(left + right)));
    case PRIM_WRAPPING_SUBTRACT:
        return bits_of(scalar_wrap(type, (uint64_t)(left - right)));
    case PRIM_WRAPPING_MULTIPLY:
        return bits_of(scalar_wrap(type, (uint64_t)product(left, right)));
    case PRIM_MULTIPLY_HIGH:
        return bits_of(scalar_wrap(type, (uint64_t)(product(left, right) >> type->data->bits)));
    case PRIM_ADD_OVERFLOWS:
        return bits_of(!fits(type, left + right));
    case PRIM_SUBTRACT_OVERFLOWS:
        return bits_of(!fits(type, left - right));
    case PRIM_MULTIPLY_OVERFLOWS:
        return bits_of(!fits(type, product(left, right)));
    case PRIM_EQUAL:
        return bits_of(left == right);
    case PRIM_LESS:
        return bits_of(left < right);
    case PRIM_LESS_EQUAL:
        return bits_of(left <= right);
    case PRIM_AND:
        return bits_of((uint64_t)(left & right));
    case PRIM_OR:
        return bits_of((uint64_t)(left | right));
    case PRIM_XOR:
        return bits_of((uint64_t)(left ^ right));
    case PRIM_SHIFT_LEFT:
        return is_count ? bits_of(scalar_wrap(type, (uint64_t)left << (int)right)) : trap_of(TRAP_SHIFT);
    case PRIM_SHIFT_RIGHT:
        return is_count ? bits_of((uint64_t)(left >> (int)right)) : trap_of(TRAP_SHIFT);
    default:
        internal_error("`%s` takes no two integers", primitive_info(call->primitive)->name);
    }
}

static ScalarResult integer_single(const ScalarCall *call) {
    const Type *type = call->types[0];
    int width = (int)type->data->bits, spare = 64 - width;
    uint64_t bits = call->args[0].bits, low = bits << spare >> spare;
    switch (call->primitive) {
    case PRIM_NEGATE:
        return checked(type, -integer_at(call, 0), TRAP_OVERFLOW);
    case PRIM_COMPLEMENT:
        return bits_of(scalar_wrap(type, ~bits));
    case PRIM_BYTE_SWAP:
        return bits_of(scalar_wrap(type, __builtin_bswap64(low) >> spare));
    case PRIM_COUNT_ONES:
        return bits_of(__builtin_popcountg(low));
    case PRIM_LEADING_ZEROS:
        return bits_of(__builtin_clzg(low, 64) - spare);
    case PRIM_TRAILING_ZEROS:
        return bits_of(__builtin_ctzg(low, width));
    case PRIM_WRAP:
        return bits_of(scalar_wrap(call->result, bits));
    case PRIM_BITS_FLOAT:
        return real_of(call->result, scalar_from_float_bits(call->result, bits));
    default:
        internal_error("`%s` takes no one integer", primitive_info(call->primitive)->name);
    }
}

double scalar_from_float_bits(const Type *type, uint64_t bits) {
    return one_nan(is_single(type) ? __builtin_bit_cast(float, (uint32_t)bits)
                                   : __builtin_bit_cast(double, bits));
}

// C's function of that name at the precision of `type`.
#define LIBM(name, ...) real_of(type, is_single(type) ? name##f(__VA_ARGS__) : name(__VA_ARGS__))

// A double has over twice the digits of a float, so rounding the basic operations twice changes nothing.
static ScalarResult floating(const ScalarCall *call) {
    const Type *type = call->types[0];
    double x = call->args[0].real, y = call->args[1].real;
    switch (call->primitive) {
    case PRIM_ADD:
        return real_of(type, x + y);
    case PRIM_SUBTRACT:
        return real_of(type, x - y);
    case PRIM_MULTIPLY:
        return real_of(type, x * y);
    case PRIM_DIVIDE:
        return real_of(type, x / y);
    case PRIM_REMAINDER:
        return LIBM(fmod, x, y);
    case PRIM_NEGATE:
        return real_of(type, -x);
    case PRIM_EQUAL:
        return bits_of(x == y);
    case PRIM_LESS:
        return bits_of(x < y);
    case PRIM_LESS_EQUAL:
        return bits_of(x <= y);
    case PRIM_FLOAT_BITS:
        return bits_of(is_single(type) ? __builtin_bit_cast(uint32_t, (float)x) : call->args[0].bits);
    case PRIM_FMA:
        return LIBM(fma, x, y, call->args[2].real);
    case PRIM_SQRT:
        return LIBM(sqrt, x);
    case PRIM_FABS:
        return real_of(type, fabs(x));
    case PRIM_FLOOR:
        return LIBM(floor, x);
    case PRIM_CEIL:
        return LIBM(ceil, x);
    case PRIM_TRUNC:
        return LIBM(trunc, x);
    case PRIM_ROUND:
        return LIBM(round, x);
    case PRIM_EXP:
        return LIBM(exp, x);
    case PRIM_LOG:
        return LIBM(log, x);
    case PRIM_SIN:
        return LIBM(sin, x);
    case PRIM_COS:
        return LIBM(cos, x);
    case PRIM_TAN:
        return LIBM(tan, x);
    case PRIM_ASIN:
        return LIBM(asin, x);
    case PRIM_ACOS:
        return LIBM(acos, x);
    case PRIM_ATAN:
        return LIBM(atan, x);
    case PRIM_TANH:
        return LIBM(tanh, x);
    case PRIM_LOG2:
        return LIBM(log2, x);
    case PRIM_LOG10:
        return LIBM(log10, x);
    case PRIM_HYPOT:
        return LIBM(hypot, x, y);
    case PRIM_POW:
        return LIBM(pow, x, y);
    case PRIM_ATAN2:
        return LIBM(atan2, x, y);
    default:
        internal_error("`%s` takes no float", primitive_info(call->primitive)->name);
    }
}

static ScalarResult integer_to_float(const Type *from, uint64_t bits, const Type *to) {
    if (is_single(to)) return real_of(to, from->data->is_signed ? (float)(int64_t)bits : (float)bits);
    return real_of(to, from->data->is_signed ? (double)(int64_t)bits : (double)bits);
}

static ScalarResult convert(const Type *from, Scalar value, const Type *to) {
    if (type_is_float(to))
        return type_is_float(from) ? real_of(to, value.real) : integer_to_float(from, value.bits, to);
    if (!type_is_float(from)) return checked(to, widen(from, value.bits), TRAP_CONVERSION);
    if (!(fabs(value.real) < 0x1p100)) return trap_of(TRAP_CONVERSION);
    return checked(to, (Wide)value.real, TRAP_CONVERSION);
}

static uint64_t least_value(const Type *type) {
    return type->data->is_signed ? UINT64_MAX << (type->data->bits - 1) : 0;
}

bool primitive_is_scalar(Primitive primitive) {
    return primitive <= PRIM_ATAN2;
}

bool primitive_depends_on_libm(Primitive primitive) {
    switch (primitive) {
    case PRIM_EXP:
    case PRIM_LOG:
    case PRIM_SIN:
    case PRIM_COS:
    case PRIM_TAN:
    case PRIM_ASIN:
    case PRIM_ACOS:
    case PRIM_ATAN:
    case PRIM_TANH:
    case PRIM_LOG2:
    case PRIM_LOG10:
    case PRIM_POW:
    case PRIM_HYPOT:
    case PRIM_ATAN2:
        return true;
    default:
        return false;
    }
}

ScalarResult scalar_evaluate(const ScalarCall *call) {
    switch (call->primitive) {
    case PRIM_NOT:
        return bits_of(!call->args[0].bits);
    case PRIM_MIN_VALUE:
        return bits_of(least_value(call->result));
    case PRIM_MAX_VALUE:
        return bits_of(scalar_wrap(call->result, ~least_value(call->result)));
    case PRIM_CONVERT:
        return convert(call->types[0], call->args[0], call->result);
    case PRIM_CONVERTS:
        return bits_of(!convert(call->types[0], call->args[0], call->types[1]).traps);
    default:
        if (type_is_float(call->types[0])) return floating(call);
        return call->types[1] ? integer_pair(call) : integer_single(call);
    }
}

const Constant *eval_fold(CoreProgram *program, const Instr *instr, const Type *result,
                          const Constant *const *args) {
    if (!primitive_is_scalar(instr->primitive) || primitive_depends_on_libm(instr->primitive)) return nullptr;
    ScalarCall call = {instr->primitive, result};
    for (uint32_t i = 0; i < instr->args.len; i++) {
        if (args[i]->kind == CONSTANT_UNDEFINED) return nullptr;
        call.types[i] = args[i]->type;
        call.args[i].bits = args[i]->kind == CONSTANT_CONSTRUCT ? args[i]->tag : args[i]->value.bits;
    }
    ScalarResult folded = scalar_evaluate(&call);
    if (folded.traps) return nullptr;
    if (type_builtin(result) == BUILTIN_NONE)
        return constant_tag(program, result, (uint32_t)folded.value.bits);
    return constant_literal(program, result, (Literal){.bits = folded.value.bits});
}
