// The primitives on numbers, for the evaluator and for constant folding.
#pragma once

#include "core/core.h"
#include "core/trap.h"

// The language has one NaN. It is the only one that the evaluator holds, and the only one that a program
// sees.
enum : uint64_t { NAN_BITS_32 = 0x7FC00000, NAN_BITS_64 = 0x7FF8000000000000 };

// An integer extended by its sign, a Char or a Bool's tag; or a float, rounded already if it is an F32.
typedef union {
    uint64_t bits;
    double real;
} Scalar;

typedef struct {
    Primitive primitive;
    const Type *result;
    const Type *types[3];
    Scalar args[3];
} ScalarCall;

typedef struct {
    bool traps;
    Trap trap;
    Scalar value;
} ScalarResult;

bool primitive_is_scalar(Primitive primitive);
// IEEE 754 does not fix its result, so one C library may round it differently from another.
bool primitive_depends_on_libm(Primitive primitive);
ScalarResult scalar_evaluate(const ScalarCall *call);

// The low bits of `bits`, as a value of the integer type.
uint64_t scalar_wrap(const Type *type, uint64_t bits);
double scalar_from_float_bits(const Type *type, uint64_t bits);
