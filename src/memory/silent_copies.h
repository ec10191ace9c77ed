// Finds the copies that counted code may make without saying so.
#pragma once

#include "memory/borrow.h"
#include "memory/owners.h"

void note_copy(Counting *counting, SilentCopy copy); // Fills in its size.

// The writes that the function itself is sure to make copy. This comes before its counts are inserted.
void note_certain_writes(Counting *counting, const Function *function);

// Operand `index` is given to the instruction, one of the block `instrs`, although another owner remains.
void note_shared_operand(Counting *counting, const Function *function, InstrList instrs, const Instr *instr,
                         uint32_t index);

// The tests for one owner that remain in counted code, also at the user's calls of the library.
void note_possible_writes(Counting *counting, const CallGraph *graph);
