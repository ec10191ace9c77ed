// Marks the slots that something else may reach while they are in use, so that no later pass takes them to be
// exclusive: a register, a static that C may write at any time, a static that is read while it is lent, and
// each `inout` parameter that may be lent one of those.
//
// Requires: STAGE_FIRST_ORDER, with its exports settled.
// Ensures:  Var.aliasing is set.
#pragma once

#include "core/core.h"

void mark_aliasing(CoreProgram *program);
