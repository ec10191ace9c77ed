// The C calling convention of the target: how each parameter and result travels.
#pragma once

#include "llvm/data/value.h"

typedef enum {
    PASS_NOTHING,
    PASS_SCALAR, // As its one part, in `pieces[0]`.
    PASS_PIECES, // In registers, each of which holds the bytes from some offset on.
    PASS_MEMORY, // A parameter is a copy in memory, and a result written where the caller says.
} PassKind;

enum { MAX_PIECES = 2 };

typedef struct {
    PassKind kind;
    const Layout *layout;
    const char *extension; // The attribute that widens a narrow scalar, or null.
    // Its alignment where it lies on the stack, or 0 for that of its pieces. In memory, 0 means that the
    // caller passes the copy's address like any other.
    uint64_t stack_align;
    uint32_t count;
    Part pieces[MAX_PIECES];
} Passing;

typedef struct {
    Passing result;
    Vec(Passing) params;
    bool is_variadic;
} CSignature;

// Fills in the rest of each Passing from its `layout`. The parameters from `fixed` on are variadic.
void abi_classify(Generator *gen, CSignature *signature, uint32_t fixed);

// What a C function may change, as the constraints of inline assembly.
const char *abi_clobbers(const Generator *gen);
