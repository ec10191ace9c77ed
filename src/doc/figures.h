// The figures of a page.
#pragma once

#include "types/layout.h"
#include "types/program.h"

// Its size, and a bar for each field, tag and padding. Writes nothing where the layout is not fixed.
void figure_layout(Buffer *out, const Program *program, Layouts *layouts, const DataDecl *data);

// A state machine as a ladder, with a rail for each state and a rung for each transition; the others as
// trees.
void figure_container(Buffer *out, const Sources *sources, const AstModule *module,
                      const AstContainer *container);
