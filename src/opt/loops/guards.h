// The tests before a loop that stand for the checks within it, and the invariants that are computed there.
#pragma once

#include "opt/loops/bounds.h"

typedef enum {
    GUARD_NONE,
    GUARD_LOOSE, // It may well fail although the check never does.
    GUARD_TIGHT,
} Guard;

// Whether the instruction has a check of its own, were it not marked `unchecked`.
bool instr_has_check(const CountedLoop *loop, const Instr *instr);

// Each tells what can stand for the check. Outside a rehearsal it also writes that, which must be possible.
Guard guard_instr(Bounds *bounds, const Instr *instr);
Guard guard_step(Bounds *bounds, const Operand *place, uint32_t depth);

// The first `depth` steps of a place, unchecked and under the names of the copy.
Operand steady_place(const CountedLoop *loop, const Operand *place, uint32_t depth);

// Tests for an invariant instruction's checks, and computes it. Its operands must have been hoisted.
void hoist_instr(Bounds *bounds, const Instr *instr);

// Finds the counter's range and the number of rounds, and requires that there are `fewest`, at least.
void guard_counter(Bounds *bounds, Whole fewest);

// Ends the block: it goes to `within` if `count`, of the counter's type, has not passed the counter's range.
void build_count_test(Bounds *bounds, VarId count, BlockId within, BlockId beyond);
