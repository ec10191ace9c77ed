// What a loop would otherwise ask in every round of the storage that it writes to: whether it has one owner,
// and whether it has room for a push.
#pragma once

#include "opt/loops/guards.h"

// Whether the two are spelt alike.
bool is_same_place(const Operand *left, const Operand *right);

// How many of the values on the way along a place that is written, from its root on, can be made exclusive
// before the loop and then stay so.
uint32_t exclusive_depth(CountedLoop *loop, const Instr *write);

// How many elements each round pushes onto the array of this instruction; 0 unless it is a push, and room for
// all rounds can be made at once.
uint32_t pushes_per_round(CountedLoop *loop, const Instr *push);

// Does both for all of the loop's writes. With `is_sure`, nothing ends the loop early, and the room is made;
// otherwise it must be there already.
void claim_storage(Bounds *bounds, bool is_sure);

// Makes room once for each run of pushes onto one array within a block.
void merge_pushes(CoreProgram *program, Function *function);
