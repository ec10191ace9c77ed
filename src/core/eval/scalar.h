// The primitives on numbers, for the evaluator and for constant folding.
#pragma once

#include "core/core.h"
#include "core/trap.h"

// An integer extended by its sign, a Char or a Bool's tag; or a float, rounded already if it is an F32.
typedef union {
    uint64_t bits;
    double real;
} Scalar;

typedef struct {
    Primitive primitive;
    const Type *result;
    const Type *types[2];
    Scalar args[2];
} ScalarCall;

typedef struct {
    bool traps;
    Trap trap;
    Scalar value;
} ScalarResult;

bool primitive_is_scalar(Primitive primitive);
ScalarResult scalar_evaluate(const ScalarCall *call);

// The low bits of `bits`, as a value of the integer type.
uint64_t scalar_wrap(const Type *type, uint64_t bits);
double scalar_from_float_bits(const Type *type, uint64_t bits);
