// Instrumentation: makes a program count its own entries and decisions.
//
// Each counter starts as a PRIM_TALLY where it belongs, and the optimiser carries those along like any
// effect. Afterwards most of them follow from others: those in one block are equal, and a block's count is
// what flows into it. So only a few are counted as the program runs, and the rest are worked out as it ends.
// A trap leaves the calls that it interrupts unfinished, so their counts may be one too high.
#pragma once

#include "core/core.h"

typedef struct Recorder Recorder;

// Before optimising. Requires STAGE_FIRST_ORDER.
Recorder *record_begin(CoreProgram *program);

// After optimising: sets the program's `recording`. `folder` is absolute.
void record_finish(Recorder *recorder, const char *folder);
