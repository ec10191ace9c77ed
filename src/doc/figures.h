// The figures of a page.
#pragma once

#include "types/layout.h"
#include "types/program.h"

// Its size, and a bar for each field, tag and padding. Writes nothing where the layout is not fixed.
void figure_layout(Buffer *out, const Program *program, Layouts *layouts, const DataDecl *data);
