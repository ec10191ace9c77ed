// Views: the values that lie within other values, and so need no count while those are alive.
//
// The variables of a function form a forest. A field's parent is the value that it was read from; a block
// parameter's is the nearest variable that all of its arguments lie within. At any point, a live variable
// owns a count exactly when none of its ancestors is live. That depends on liveness alone, so all paths into
// a join agree.
//
// Requires: Var.owned is set.
#pragma once

#include "memory/lives.h"

// Each array is indexed by VarId.
typedef struct {
    VarId *parent; // NO_VAR for a root.
    bool
        *lent; // It outlives the call, being static or within a borrowed parameter, so it never owns a count.
} Views;

// A part of a slot that is still needed when the slot changes is a root: it is retained where it is read.
Views views_build(Arena *arena, const Lives *lives);
