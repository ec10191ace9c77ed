// Shapes: what a walk down the dominator tree knows of each value's constructor and fields.
#pragma once

#include "memory/lives.h"

typedef struct {
    uint32_t tag;  // NO_TAG if it is not known.
    VarId *fields; // NO_VAR for one that has not been read; null if none has.
} Shape;

typedef struct Shapes Shapes;

// Reads the terminators, so it comes before any edit.
Shapes *shapes_create(Arena *arena, const Lives *lives);

// Blocks are entered in dominator_order.
void shapes_enter(Shapes *shapes, BlockId block);
void shapes_step(Shapes *shapes, const Instr *instr);

Shape shape_known(const Shapes *shapes, VarId var);

// Whether a field has been read from some node of the type, on every path to here.
bool shapes_took_apart(const Shapes *shapes, const Type *type);
