// Dismantling: ends a value whose parts live on.
//
// Retaining the parts and releasing the whole would do. But a flat value can simply hand its counts to its
// fields, and so can a node that has one owner, which also leaves its memory to be reused.
#pragma once

#include "memory/reuse.h"
#include "memory/shapes.h"
#include "memory/views.h"

typedef struct {
    Arena *arena;
    Builder *builder;
    Layouts *layouts;
    const Lives *lives;
    const VarId *parent; // As in Views.
    const Shapes *shapes;
    Reuse *reuse;
    const Map *off_heap; // The types, by id, that have nodes on the stack or in an arena.
} Dismantler;

// Gives up the count of `var`, and gets one for each of `heirs`. They lie within it, and none within another.
// The builder may end in a new block.
void dismantle(const Dismantler *dismantler, VarId var, VarList heirs);

void build_retain(Builder *builder, VarId var);
void build_release(Builder *builder, VarId var); // Of a value, or of what a slot holds.
