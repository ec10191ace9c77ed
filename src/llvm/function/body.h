// The body of a function: body.c writes its blocks, instruction.c what is in them, and place.c their places.
#pragma once

#include "llvm/data/value.h"

typedef struct {
    Generator *gen;
    const Function *function;
    // By VarId.
    Value *values;
    Place *slots;
    uint32_t *uses;
    bool *is_hole;
    const Function **statics;    // What a slot stands for.
    LLVMValueRef *checksums;     // Of a cut that is watched.
    struct FieldOrigin *origins; // See update.h; may be null.
    const struct Tables *tables; // Null unless the code is optimised, and for a microcontroller.
} Body;

// Writes the function that the generator has begun.
void body_define(Generator *gen, const Function *function);

// `block` is the one that holds the instruction.
void body_instruction(Body *body, const Block *block, const Instr *instr);

void body_set_value(Body *body, VarId var, Value value);
void body_set_slot(Body *body, VarId var, Place place);

static inline LLVMValueRef body_scalar(const Body *body, VarId var) {
    return body->values[var].parts[0];
}

// Checks the bounds of each step. The operand does not end in STEP_CUT.
Place body_place(Body *body, const Operand *operand);

void place_write(Generator *gen, Place place, const Value *value); // It may be a register.

// A place lent to a callee, which may be given a stand-in for it.
typedef struct {
    Place lent;
    Place original;      // Where there is a stand-in; for a cut, its first element.
    LLVMValueRef length; // Of a cut, and null for all else.
    LLVMValueRef buffer; // The stand-in for a cut's buffer; null if the cut was copied.
    Place registers;     // Of a cut of registers, the first of them. `original` is then a copy.
} Loan;

void loan_end(Generator *gen, const Loan *loan);

// The arguments of a call, with an address for each place. `loans` gets one entry for each.
Value *body_arguments(Body *body, const Instr *call, Loan *loans);
