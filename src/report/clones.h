// The clones of each generic definition that Cinch's inliner leaves, and the machine code that they take.
//
// Requires: STAGE_COUNTED, and the object that was made of it.
#pragma once

#include "core/core.h"

void clones_report(Buffer *out, const CoreProgram *program, Text object);
void clones_report_json(Buffer *out, const CoreProgram *program, Text object);
