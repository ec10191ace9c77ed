// Under --verify, traps at a dead loan: what was borrowed has changed while the borrower still had it. The
// ownership check refuses such a program, so this finds a fault in the compiler, or in C that is trusted.
// Without --verify none of these writes anything.
#pragma once

#include "llvm/function/body.h"

// The elements of a cut of a Fixed are the same at the end of its loan.
void watch_cut(Body *body, VarId cut, const Value *slice);
void watch_cut_end(Body *body, VarId cut);

// A place that is entered by one constructor's field still has that constructor.
void watch_constructor(Generator *gen, Place place, uint32_t tag);

// The bytes of a static that are on loan to the innermost call that has any.
typedef struct {
    const Function *variable; // Null where nothing is watched.
    LLVMValueRef start, size;
} LentBytes;

// Nothing writes to a static by its name while a call has been lent those bytes. `place` is where the
// operand leads.
void watch_write(Body *body, const Operand *operand, Place place);

// Returns what watch_loan_end must put back when the call has returned.
LentBytes watch_loan(Body *body, const Operand *operand, Place place);
void watch_loan_end(Generator *gen, LentBytes outer);
