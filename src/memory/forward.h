// Forwarding: reads a place once in a block, for as long as nothing changes it.
//
// In `xs[i] := xs[i] ++ [Array.length xs[i]]` lifting can then see that the indices are one, and that the row
// is not looked at again. The optimiser does this too, but what copies must not depend on it.
#pragma once

#include "core/core.h"
#include "types/layout.h"

void forward_reads(CoreProgram *program, Layouts *layouts, Function *function);
