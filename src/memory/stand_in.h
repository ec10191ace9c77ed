// Stand-ins: values that hold no allocation, to leave where one has been moved out. Nothing reads them, and
// they are safe to release.
#pragma once

#include "core/build.h"
#include "types/layout.h"

bool has_stand_in(const CoreProgram *program, Layouts *layouts, const Type *type);
VarId build_stand_in(Builder *builder, Layouts *layouts, const Type *type);
