// A test of the rule that hints decide speed alone: it replaces every hint in a program, the library's too.
//
// Requires: STAGE_SPECIALISED.
#pragma once

#include "core/core.h"

// Seed 0 removes the hints. Any other gives each function and decision random ones.
void scramble_hints(CoreProgram *program, uint64_t seed);
