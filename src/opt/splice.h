// Splicing: puts a copy of a function's body in place of a call to it.
//
// Weights travel with their arms. A tail call in the body stays one where the call that it replaces was one.
#pragma once

#include "core/core.h"

// Empties a block that is about to be refilled in place, and returns a copy of what it held.
InstrList block_borrow_instrs(Arena *scratch, Block *block);

// Whether the callee has a body, and each place that it is lent can stand for its parameter.
bool splice_is_possible(const CoreProgram *program, const Function *caller, const Instr *call);

// Splices each possible call for which `wanted` holds, in one pass that does not look into what it has
// spliced. A `#[track-caller]` body takes the call's span. Returns whether there was any.
typedef bool SpliceChoice(void *user, const Instr *call);
bool splice_calls(CoreProgram *program, Function *caller, SpliceChoice *wanted, void *user);

// Gives everything in the function's body the one span.
void function_relocate(Function *function, Span span);
