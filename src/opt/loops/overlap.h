// Reads of an array that the loop also writes, one element after another. Where the writes will fall is known
// before the loop, so such a read can often be made early all the same.
#pragma once

#include "opt/loops/bounds.h"

// Finds the reads of one fixed element, as of `d[i][k]` beside writes to `d[i][j]`, and has them count as
// invariants. They are, up to and including the round that writes to that element.
void hold_reads(CountedLoop *loop);

// Ends the counter's range at the first round that may write to an element that is held.
void clip_to_held_reads(Bounds *bounds);

// Whether it reads one fixed element that nothing changes but writes to the very same place, as in
// `c[i][j] += ...`. A copy can then carry the value from round to round.
bool may_carry(CountedLoop *loop, const Instr *read);

// Whether the two places seem to walk different rows of one flat array, as `d[i * n + j]` and `d[k * n + j]`
// do. Their indices are the steps at `depth`.
bool walk_other_rows(const CountedLoop *loop, const Operand *read, const Operand *written, uint32_t depth);

// For two such indices: requires that no round writes to what a later round reads.
void require_no_carry(Bounds *bounds, VarId read, VarId written);
