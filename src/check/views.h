// Views that a change elsewhere would spoil: one that loans.c allows, or cannot see.
//
// A write to a shared array or node moves all that lies in it. A `release`, or a call back from C, may change
// a static that its caller never names.
#pragma once

#include "core/core.h"

// Gives each cut of a Fixed that could be spoilt a copy in the frame to point into. So too a plain cut within
// a packed type, which may be misaligned where it lies.
//
// Requires: STAGE_SPECIALISED, with each Drop a call and closures specialised.
// Reports:  overlapping-borrow, for a name that `case &place of` binds within a constructor that a `release`
//           may have replaced.
void protect_views(CoreProgram *program);
