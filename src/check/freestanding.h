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

bool has_budgeted_region(const CoreProgram *program);
