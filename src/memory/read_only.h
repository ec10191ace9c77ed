// Finds the inout parameters that nothing writes through, and marks them `is_only_read`.
//
// A function that captures a `var` is given it as such a parameter, even if it only reads it. The checks of
// loans and of races count that as a read, so the call must not unshare the variable: that would move it
// under a cut or another thread.
//
// Requires: no pass adds a function or a write afterwards.
#pragma once

#include "core/core.h"

void mark_read_only_params(CoreProgram *program);

// Whether the instruction gives the place to such a parameter.
bool lends_for_reading(const Instr *instr, uint32_t index);
