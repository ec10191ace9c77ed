// Numbers in SMT-LIB: floats, and machine integers in each of their two encodings.
#include "prove/script.h"

#include <inttypes.h>
#include <string.h>

#define FORMAT(...) arena_format(script->arena, __VA_ARGS__)

// One operation, with the names of its operands. `type` is that of the first.
typedef struct {
    Primitive primitive;
    const Type *type, *result;
    Term right;
    const char *a, *b;
} Operation;

static const char *float_format(const Type *type) {
    return type->data->bits == 32 ? "8 24" : "11 53";
}

static const char *as_integer(Script *script, const Type *type, uint64_t bits) {
    bool is_negative = type->data->is_signed && (int64_t)bits < 0;
    return is_negative ? FORMAT("(- %" PRIu64 ")", -bits) : FORMAT("%" PRIu64, bits);
}

static const char *as_vector(Script *script, uint64_t bits, uint32_t width) {
    return FORMAT("(_ bv%" PRIu64 " %u)", bits & UINT64_MAX >> (64 - width), width);
}

bool type_is_narrow(const Type *type) {
    return type_is_discrete(type) && type->data->bits > 0 && type->data->bits <= 32;
}

bool script_uses_bits(const Script *script, const Type *type) {
    return script->encoding == ENCODING_BITS || (script->is_mixed && type_is_narrow(type));
}

const char *script_constant(Script *script, Term term) {
    const Type *type = term->type;
    if (type == script->terms->builtin->boolean) return term->bits ? "true" : "false";
    uint64_t bits = term->bits;
    if (!type_is_float(type))
        return !script_uses_bits(script, type) ? as_integer(script, type, bits)
                                               : as_vector(script, bits, type->data->bits);
    if (type->data->bits == 32) {
        double wide;
        memcpy(&wide, &bits, sizeof wide);
        uint32_t narrow;
        memcpy(&narrow, &(float){(float)wide}, sizeof narrow);
        bits = narrow;
    }
    return FORMAT("((_ to_fp %s) %s)", float_format(type), as_vector(script, bits, type->data->bits));
}

// Floats

static const char *on_floats(Script *script, Operation op) {
    static const char *const names[] = {[PRIM_ADD] = "fp.add RNE",
                                        [PRIM_SUBTRACT] = "fp.sub RNE",
                                        [PRIM_MULTIPLY] = "fp.mul RNE",
                                        [PRIM_DIVIDE] = "fp.div RNE",
                                        [PRIM_NEGATE] = "fp.neg",
                                        [PRIM_EQUAL] = "fp.eq",
                                        [PRIM_LESS] = "fp.lt",
                                        [PRIM_LESS_EQUAL] = "fp.leq",
                                        [PRIM_SQRT] = "fp.sqrt RNE",
                                        [PRIM_FABS] = "fp.abs",
                                        [PRIM_FLOOR] = "fp.roundToIntegral RTN",
                                        [PRIM_CEIL] = "fp.roundToIntegral RTP",
                                        [PRIM_TRUNC] = "fp.roundToIntegral RTZ",
                                        [PRIM_ROUND] = "fp.roundToIntegral RNA"};
    if (op.primitive != PRIM_CONVERT)
        return op.b ? FORMAT("(%s %s %s)", names[op.primitive], op.a, op.b)
                    : FORMAT("(%s %s)", names[op.primitive], op.a);
    if (type_is_float(op.result)) return FORMAT("((_ to_fp %s) RNE %s)", float_format(op.result), op.a);
    if (!script_uses_bits(script, op.result)) return nullptr;
    return FORMAT("((_ fp.to_%s %u) RTZ %s)", op.result->data->is_signed ? "sbv" : "ubv",
                  op.result->data->bits, op.a);
}

// Integers

const char *script_in_range(Script *script, const Type *type, const char *value) {
    return FORMAT("(<= %s %s %s)", as_integer(script, type, integer_lowest(type)), value,
                  as_integer(script, type, integer_highest(type)));
}

static const char *power_of_two(Script *script, uint64_t exponent) {
    return exponent == 64 ? "18446744073709551616" : FORMAT("%" PRIu64, UINT64_C(1) << exponent);
}

static const char *checked(Script *script, const Type *type, const char *exact) {
    return FORMAT("(let ((x %s)) (ite %s x 0))", exact, script_in_range(script, type, "x"));
}

static const char *wrapped(Script *script, const Type *type, const char *exact) {
    const char *lowest = as_integer(script, type, integer_lowest(type));
    return FORMAT("(let ((x %s)) (ite %s x (+ (mod (- x %s) %s) %s)))", exact,
                  script_in_range(script, type, "x"), lowest, power_of_two(script, type->data->bits), lowest);
}

// A sum or a difference is off by one turn at most, which needs no `mod`.
static const char *wrapped_once(Script *script, const Type *type, const char *exact) {
    const char *turn = power_of_two(script, type->data->bits);
    return FORMAT("(let ((x %s)) (ite (< x %s) (+ x %s) (ite (> x %s) (- x %s) x)))", exact,
                  as_integer(script, type, integer_lowest(type)), turn,
                  as_integer(script, type, integer_highest(type)), turn);
}

static const char *exact_result(Script *script, Operation op) {
    Primitive primitive = op.primitive;
    bool adds = primitive == PRIM_ADD || primitive == PRIM_WRAPPING_ADD || primitive == PRIM_ADD_OVERFLOWS;
    bool subtracts = primitive == PRIM_SUBTRACT || primitive == PRIM_WRAPPING_SUBTRACT
                     || primitive == PRIM_SUBTRACT_OVERFLOWS;
    return FORMAT("(%s %s %s)", adds ? "+" : subtracts ? "-" : "*", op.a, op.b);
}

// SMT-LIB rounds so that the remainder is not negative, and Cinch toward zero.
static const char *truncating(Script *script, const char *name, Operation op) {
    return FORMAT("(ite (= %s 0) 0 (ite (>= %s 0) (%s %s %s) (- (%s (- %s) %s))))", op.b, op.a, name, op.a,
                  op.b, name, op.a, op.b);
}

static const char *by_constant(Script *script, Operation op) {
    uint64_t bits = op.right->bits;
    if (!op.right->is_constant) return nullptr;
    if (op.primitive == PRIM_AND)
        return (bits & (bits + 1)) || bits == UINT64_MAX ? nullptr
                                                         : FORMAT("(mod %s %" PRIu64 ")", op.a, bits + 1);
    if (bits >= op.type->data->bits) return "0";
    if (op.primitive == PRIM_SHIFT_RIGHT) return FORMAT("(div %s %s)", op.a, power_of_two(script, bits));
    return wrapped(script, op.type, FORMAT("(* %s %s)", op.a, power_of_two(script, bits)));
}

static const char *on_integers(Script *script, Operation op) {
    const Type *type = op.type;
    switch (op.primitive) {
    case PRIM_ADD:
    case PRIM_SUBTRACT:
    case PRIM_MULTIPLY:
        return checked(script, type, exact_result(script, op));
    case PRIM_WRAPPING_ADD:
    case PRIM_WRAPPING_SUBTRACT:
        return wrapped_once(script, type, exact_result(script, op));
    case PRIM_WRAPPING_MULTIPLY:
        return wrapped(script, type, exact_result(script, op));
    case PRIM_MULTIPLY_HIGH:
        return FORMAT("(div %s %s)", exact_result(script, op), power_of_two(script, type->data->bits));
    case PRIM_ADD_OVERFLOWS:
    case PRIM_SUBTRACT_OVERFLOWS:
    case PRIM_MULTIPLY_OVERFLOWS:
        return FORMAT("(not %s)", script_in_range(script, type, exact_result(script, op)));
    case PRIM_DIVIDE:
        return checked(script, type, truncating(script, "div", op));
    case PRIM_REMAINDER:
        return truncating(script, "mod", op);
    case PRIM_LESS:
        return FORMAT("(< %s %s)", op.a, op.b);
    case PRIM_COMPLEMENT:
        return FORMAT("(- %s %s)", as_integer(script, type, integer_lowest(type) + integer_highest(type)),
                      op.a);
    case PRIM_AND:
    case PRIM_SHIFT_LEFT:
    case PRIM_SHIFT_RIGHT:
        return by_constant(script, op);
    case PRIM_CONVERT:
        return type_is_float(op.result) ? nullptr : checked(script, op.result, op.a);
    case PRIM_WRAP:
        return wrapped(script, op.result, op.a);
    default:
        return nullptr;
    }
}

// Bit vectors

static const char *resized(Script *script, const char *value, const Type *type, uint32_t width) {
    uint32_t own = type->data->bits;
    if (width <= own) return FORMAT("((_ extract %u 0) %s)", width - 1, value);
    return FORMAT("((_ %s_extend %u) %s)", type->data->is_signed ? "sign" : "zero", width - own, value);
}

static const char *widened(Script *script, const char *name, Operation op, uint32_t width) {
    return FORMAT("(%s %s %s)", name, resized(script, op.a, op.type, width),
                  resized(script, op.b, op.type, width));
}

static const char *overflows(Script *script, const char *name, Operation op, uint32_t width) {
    const char *narrow = FORMAT("(%s %s %s)", name, op.a, op.b);
    return FORMAT("(distinct %s %s)", widened(script, name, op, width),
                  resized(script, narrow, op.type, width));
}

static const char *swapped(Script *script, Operation op) {
    const char *bytes = FORMAT("((_ extract 7 0) %s)", op.a);
    for (uint32_t low = 8; low < op.type->data->bits; low += 8)
        bytes = FORMAT("(concat %s ((_ extract %u %u) %s))", bytes, low + 7, low, op.a);
    return bytes;
}

static const char *bits_counted(Script *script, Operation op) {
    uint32_t width = op.type->data->bits, result = op.result->data->bits;
    const char *count = as_vector(script, op.primitive == PRIM_COUNT_ONES ? 0 : width, result);
    for (uint32_t zeros = width; zeros-- > 0;) {
        uint32_t place = op.primitive == PRIM_LEADING_ZEROS ? width - 1 - zeros : zeros;
        const char *bit = FORMAT("((_ extract %u %u) %s)", place, place, op.a);
        count = op.primitive == PRIM_COUNT_ONES
                    ? FORMAT("(bvadd ((_ zero_extend %u) %s) %s)", result - 1, bit, count)
                    : FORMAT("(ite (= %s #b1) %s %s)", bit, as_vector(script, zeros, result), count);
    }
    return count;
}

static const char *on_vectors(Script *script, Operation op) {
    static const char *const names[][2] = {
        [PRIM_ADD] = {"bvadd", "bvadd"},        [PRIM_WRAPPING_ADD] = {"bvadd", "bvadd"},
        [PRIM_SUBTRACT] = {"bvsub", "bvsub"},   [PRIM_WRAPPING_SUBTRACT] = {"bvsub", "bvsub"},
        [PRIM_MULTIPLY] = {"bvmul", "bvmul"},   [PRIM_WRAPPING_MULTIPLY] = {"bvmul", "bvmul"},
        [PRIM_DIVIDE] = {"bvudiv", "bvsdiv"},   [PRIM_REMAINDER] = {"bvurem", "bvsrem"},
        [PRIM_LESS] = {"bvult", "bvslt"},       [PRIM_AND] = {"bvand", "bvand"},
        [PRIM_OR] = {"bvor", "bvor"},           [PRIM_XOR] = {"bvxor", "bvxor"},
        [PRIM_SHIFT_LEFT] = {"bvshl", "bvshl"}, [PRIM_SHIFT_RIGHT] = {"bvlshr", "bvashr"}};
    uint32_t width = op.type->data->bits;
    bool is_signed = op.type->data->is_signed;
    switch (op.primitive) {
    case PRIM_MULTIPLY_HIGH:
        return FORMAT("((_ extract %u %u) %s)", 2 * width - 1, width,
                      widened(script, "bvmul", op, 2 * width));
    case PRIM_ADD_OVERFLOWS:
        return overflows(script, "bvadd", op, width + 1);
    case PRIM_SUBTRACT_OVERFLOWS:
        return overflows(script, "bvsub", op, width + 1);
    case PRIM_MULTIPLY_OVERFLOWS:
        return overflows(script, "bvmul", op, 2 * width);
    case PRIM_COMPLEMENT:
        return FORMAT("(bvnot %s)", op.a);
    case PRIM_BYTE_SWAP:
        return swapped(script, op);
    case PRIM_COUNT_ONES:
    case PRIM_LEADING_ZEROS:
    case PRIM_TRAILING_ZEROS:
        return bits_counted(script, op);
    case PRIM_BITS_FLOAT:
        return FORMAT("((_ to_fp %s) %s)", float_format(op.result),
                      resized(script, op.a, op.type, op.result->data->bits));
    case PRIM_CONVERT:
    case PRIM_WRAP:
        if (!type_is_float(op.result)) return resized(script, op.a, op.type, op.result->data->bits);
        return FORMAT("((_ to_fp%s %s) RNE %s)", is_signed ? "" : "_unsigned", float_format(op.result), op.a);
    default:
        if (op.right->type != op.type) op.b = resized(script, op.b, op.right->type, width);
        return FORMAT("(%s %s %s)", names[op.primitive][is_signed], op.a, op.b);
    }
}

// Mixed

static const char *integer_of_vector(Script *script, const Type *type, const char *value) {
    if (!type->data->is_signed) return FORMAT("(bv2nat %s)", value);
    return FORMAT("(- (bv2nat %s) (ite (bvslt %s %s) %s 0))", value, value,
                  as_vector(script, 0, type->data->bits), power_of_two(script, type->data->bits));
}

static const char *vector_of_integer(Script *script, const Type *type, const char *value) {
    return FORMAT("((_ int2bv %u) %s)", type->data->bits, value);
}

// Only conversions, counts of bits and shifts have operands and results of different types.
static const char *on_mixed(Script *script, Operation op) {
    bool is_narrow = type_is_narrow(op.type);
    if ((op.primitive == PRIM_CONVERT || op.primitive == PRIM_WRAP) && !type_is_float(op.result)
        && is_narrow != type_is_narrow(op.result)) {
        if (!is_narrow) return vector_of_integer(script, op.result, op.a);
        op.a = integer_of_vector(script, op.type, op.a);
        return on_integers(script, op);
    }
    if (!is_narrow) return on_integers(script, op);
    if (op.primitive >= PRIM_COUNT_ONES && op.primitive <= PRIM_TRAILING_ZEROS)
        return FORMAT("(bv2nat %s)", bits_counted(script, op));
    if (!type_is_narrow(op.right->type)) {
        op.b = op.right->is_constant ? as_vector(script, op.right->bits, op.type->data->bits)
                                     : vector_of_integer(script, op.type, op.b);
        op.right = term_bits(script->terms, op.type, 0); // Only its type is looked at.
    }
    return on_vectors(script, op);
}

static const char *on_unbounded(Script *script, Operation op) {
    if (op.primitive == PRIM_CONVERT && op.right->is_constant)
        return as_integer(script, op.type, op.right->bits);
    if (op.primitive == PRIM_CONVERT) return !script_uses_bits(script, op.type) ? op.a : nullptr;
    if (op.primitive == PRIM_WRAP)
        return !script_uses_bits(script, op.result) ? wrapped(script, op.result, op.a) : nullptr;
    if (op.primitive == PRIM_LESS) return FORMAT("(< %s %s)", op.a, op.b);
    if (op.primitive == PRIM_DIVIDE || op.primitive == PRIM_REMAINDER)
        return truncating(script, op.primitive == PRIM_DIVIDE ? "div" : "mod", op);
    return exact_result(script, op);
}

const char *script_numeric(Script *script, Term term) {
    Term left = term->args.items[0], right = VEC_LAST(term->args);
    if (term->bits == PRIM_AND && left->is_constant) {
        right = left;
        left = term->args.items[1];
    }
    Operation op = {(Primitive)term->bits, left->type, term->type, right, script_term(script, left)};
    if (op.primitive == PRIM_FMA)
        return FORMAT("(fp.fma RNE %s %s %s)", op.a, script_term(script, term->args.items[1]),
                      script_term(script, right));
    if (term->args.len == 2) op.b = script_term(script, right);
    if (type_is_unbounded(op.type) || type_is_unbounded(op.result)) return on_unbounded(script, op);
    if (type_is_float(op.type)) return on_floats(script, op);
    if (script->is_mixed) return on_mixed(script, op);
    return script->encoding == ENCODING_INTEGERS ? on_integers(script, op) : on_vectors(script, op);
}
