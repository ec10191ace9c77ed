// For each type that needs it, a function that drops a value: its own `release`, then its parts in order.
// Memory is not its concern, and is freed as any other value's is.
#pragma once

#include "core/build.h"
#include "core/traits.h"

typedef struct {
    CoreProgram *program;
    Traits *traits;
    Map functions; // By Type.id.
} Glue;

// Does nothing where the value's type needs no Drop.
void build_drop(Glue *glue, Builder *builder, VarId value);
