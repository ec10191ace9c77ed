// What was promised of code as it was written, judged again now that every type and every callee is known.
//
// Requires: STAGE_SPECIALISED, with each Drop a call, closures specialised and kept cuts marked.
// Reports:  not-total, no-alloc, alloc, escaping-capability.
#pragma once

#include "core/core.h"

void check_ground_verdicts(const CoreProgram *program);
