// Under --freestanding: refuses whatever the roots reach that needs a heap, an operating system or a C
// library.
//
// Requires: STAGE_FIRST_ORDER, not yet optimised, so that the verdict does not depend on -O.
// Reports:  freestanding.
#pragma once

#include "core/core.h"

void check_freestanding(const CoreProgram *program);
