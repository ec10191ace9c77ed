// The standard library's sources, which are embedded in the compiler.
#pragma once

#include "base/context.h"

// Adds the source of that module to the context. Null where the library has none of that name.
const Source *standard_source(Context *context, const char *module);

// Such as `std/A/B.cinch`. Several modules may share a file, and the library may have no such file. Null for
// a name that no module can have.
const char *standard_path(Arena *arena, const char *module);

// The library's module names in order, then null.
const char *standard_module_name(Arena *arena, size_t index);

// `A/B.cinch` for the module `A.B`.
const char *module_path(Arena *arena, const char *module);
