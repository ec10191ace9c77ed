// Races with interrupt handlers.
//
// Each handler, and `main` with the other entries, is followed through all that it may run, with a note of
// whether interrupts are masked there. That gives each use of a static or a register the levels at which it
// can happen. Two uses race if one can interrupt the other, and either writes.
//
// Requires: STAGE_FIRST_ORDER.
// Reports:  interrupt-race, bad-handler.
#pragma once

#include "core/core.h"

void check_interrupts(const CoreProgram *program);
