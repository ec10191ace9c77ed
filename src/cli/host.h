// The evaluator's view of this process: its streams, its arguments and the operating system.
#pragma once

#include "core/core.h"
#include "driver/options.h"

// Evaluates `main`, and returns the exit status. Output that cannot be written is a trap, as in compiled
// code.
int host_evaluate(CoreProgram *program, StringList arguments);
