// The lines and columns that a unit's code reports, kept out of that code so that a moved line changes no
// unit.
//
// The code names a place by its offset in the unit's table, which it only declares. One more unit, which has
// no code, defines all the tables. Where a program must be one object, the numbers are in the code itself.
#pragma once

#include "llvm/ir.h"

// An i64 that stands for the place within this unit. It is always a constant.
LLVMValueRef site_number(Generator *gen, Span span);

// The line and the column, as i32s, for such a number.
typedef struct {
    LLVMValueRef line, column;
} SitePosition;

SitePosition site_position(Generator *gen, LLVMValueRef number);

// "FILE:LINE:COLUMN", for the ledger.
LLVMValueRef site_text(Generator *gen, Span span);

// Defines the table of `unit` in the module of `data`.
void sites_define(Generator *data, const Generator *unit);
