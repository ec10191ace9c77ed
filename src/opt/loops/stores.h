// Makes `if c then xs[i] := y` write in every round, the old value where `c` fails. A vector then takes a
// blend and a plain store, where a store under a mask is slow or missing.
#pragma once

#include "core/core.h"

// Requires a kernel. It is no longer compact afterwards.
void blend_stores(CoreProgram *program, Function *kernel);
