// Under --freestanding and on a board: refuses whatever the roots reach that needs a heap, an operating
// system or a C library, unless the program is given that.
//
// Requires: STAGE_FIRST_ORDER. Without a heap, a program that has a budgeted region has had its tiers
// applied. Reports:  freestanding.
#pragma once

#include "core/core.h"

typedef struct {
    bool is_image; // It has the runtime, and may link the C library's mathematics.
    bool has_heap, has_console;
} Provisions;

void check_freestanding(const CoreProgram *program, Provisions provisions);

// By variable: whether it is a literal that C can be given as it is.
const bool *find_c_strings(Arena *arena, const Function *function);

// What a call of C needs the heap for, in words that follow "cannot"; or null.
const char *foreign_need(const Function *function, const Instr *call, const bool *is_literal);

bool has_budgeted_region(const CoreProgram *program);
