// The checks that run on Core as it was lowered.
//
// Requires: STAGE_GENERIC. The program may have errors.
#pragma once

#include "core/core.h"

void check_program(CoreProgram *program);
