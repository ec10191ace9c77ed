// The table of primitives, generated from primitive.def.
#pragma once

#include "base/symbol.h"

typedef enum {
#define PRIMITIVE(NAME, name, params, flags) PRIM_##NAME,
#include "core/primitive.def"
#undef PRIMITIVE
} Primitive;

enum {
    PRIM_TRAPS = 1,
    PRIM_EFFECT = 2,
    PRIM_ALLOCATES = 4,
    PRIM_NO_RETURN = 8,
    PRIM_LIBC = 16,
    PRIM_OS = 32,
    PRIM_RAW = 64,
};

typedef struct {
    const char *name;
    const char *params;
    unsigned flags;
} PrimitiveInfo;

const PrimitiveInfo *primitive_info(Primitive primitive);
bool primitive_is_system_call(Primitive primitive); // A row of system.def.
bool primitive_find(Symbol name, Primitive *found);
