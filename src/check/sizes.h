// Refuses a value that has no layout: one that is too large, or of an opaque type. Also refuses to measure a
// function, whose layout is not known until closures are data.
//
// Requires: STAGE_SPECIALISED, and again STAGE_FIRST_ORDER for the closures that have become data. Not yet
//           optimised, so that the verdict does not depend on -O.
// Reports:  type-too-large, opaque-value, function-size.
#pragma once

#include "core/core.h"

// False if it reported an error.
bool check_sizes(const CoreProgram *program);
