// Updates of wide records. In Core each one names every field, so a program with an update for each field
// would have code in proportion to their square. There the old record is copied, and only what differs is
// stored.
#pragma once

#include "llvm/function/body.h"

// Sets `body->origins`, if the function builds enough wide records to need it.
void updates_begin(Body *body, Arena *scratch);

// If so, it is told of each instruction, once it has its value. `is_view` is as in value_view.
void updates_note(Body *body, const Instr *instr, bool is_view);

// The value of a flat OP_CONSTRUCT. It has no layout if it is better built field by field.
Value updates_construct(Body *body, const Instr *instr, const Layout *layout);

// Whether an OP_RETAIN has been written together with its neighbours, which retain other fields of one
// record.
bool updates_retain(Body *body, const Block *block, const Instr *instr);

// Removes the loads of the fields that were not needed.
void updates_end(const Body *body);
