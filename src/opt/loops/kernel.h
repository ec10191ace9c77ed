// Moves a loop that should vectorise into a function of its own, with a copy for each target that the
// program may find, and calls the best of those.
#pragma once

#include "opt/loops/version.h"

// The blocks of each kernel are left unreachable.
void outline_kernels(CoreProgram *program, Layouts *layouts, Function *function, KernelList kernels);
