// The checks that run on Core before anything is optimised.
#pragma once

#include "core/core.h"

// Judges what each of the user's functions shows by itself.
//
// Requires: STAGE_GENERIC. The program may have errors.
// Reports:  no-return, propagate-no-return, unaligned-borrow, use-after-move, move-from-borrow, not-unique,
//           escaping-borrow, overlapping-borrow, bit-field, endless-recursion.
void check_program(CoreProgram *program);

// Judges ownership again, now that every type and every callee is known: a generic function takes over the
// move-only arguments that it keeps. Then makes each Drop a call, and so sees all that runs while a static
// is on loan.
//
// Requires: STAGE_SPECIALISED, with the `release` of each type among the `written` functions.
// Ensures:  unless it returns false, no OP_DROP is the end of a scope, and each cut's loan has its ends.
// Reports:  the same, but for the first two and the last.
bool check_instances(CoreProgram *program);
