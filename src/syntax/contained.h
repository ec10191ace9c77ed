// Judges each container, and writes out the declarations that it stands for.
//
// In that text `Self.x` is the container's member `x`, and `Case.x` is a member that is a constructor.
//
// Reports: fsm-ambiguous, fsm-unreachable, fsm-dead-end and start-cycle.
#pragma once

#include "base/context.h"
#include "syntax/container.h"

// machine.c

void machine_check(Diags *diags, Arena *scratch, const AstContainer *container);
Text machine_text(Arena *arena, const AstContainer *container);

// supervision.c

void supervision_check(Diags *diags, Arena *scratch, const AstModule *module);

// What the user wrote is left as `()` in this text, in its first bindings. supervision_fill puts it there.
Text supervision_text(Arena *arena, const AstContainer *container);
void supervision_fill(Context *context, const AstContainer *container, AstBindingList bindings);
