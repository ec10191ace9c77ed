// Removal of idle checks: marks as `unchecked` each operation that is shown never to trap.
//
// A check that is passed is a fact for what follows it, so the first of several alike stays and the rest go.
#pragma once

#include "analysis/ranges.h"
#include "core/core.h"
#include "core/trap.h"
#include "types/layout.h"

// A check that stays.
typedef struct {
    Trap trap;
    Span span;
    const char *doubt; // What could not be ruled out: "the index may be negative".
} Check;

typedef Vec(Check) CheckList;

// Both require a compact function at STAGE_FIRST_ORDER.
void checks_remove(CoreProgram *program, Layouts *layouts, Function *function);
CheckList checks_remaining(Arena *arena, CoreProgram *program, Layouts *layouts, Function *function);

// By variable: the range of each integer, where it is defined.
const Interval *checks_find_intervals(Arena *arena, CoreProgram *program, Layouts *layouts,
                                      Function *function);

// Gives a `limit` to each 64-bit parameter of a block that is shown to fit 31 bits, so that a 32-bit machine
// can count in one register.
void checks_mark_narrow(CoreProgram *program, Layouts *layouts, Function *function);
