// Data races: no two threads or tasks reach one variable that either of them writes, and no `Cell` crosses
// threads.
//
// A captured variable is an inout parameter by now, and such a parameter is exclusive. So a thread can race
// only on a static, or on a slot of the function that starts it, with what that function does until the join.
//
// Requires: STAGE_FIRST_ORDER, not yet optimised.
// Reports:  data-race, escaping-capability, unsupported-threads.
#pragma once

#include "core/core.h"

void check_races(const CoreProgram *program);
