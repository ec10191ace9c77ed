#include "core/primitive.h"

enum {
    TRAPS = PRIM_TRAPS,
    EFFECT = PRIM_EFFECT,
    ALLOCATES = PRIM_ALLOCATES,
    NO_RETURN = PRIM_NO_RETURN,
    LIBC = PRIM_LIBC,
    OS = PRIM_OS,
    RAW = PRIM_RAW,
};

static const PrimitiveInfo PRIMITIVES[] = {
#define PRIMITIVE(NAME, name, params, flags) {name, params, flags},
#include "core/primitive.def"
#undef PRIMITIVE
};

const PrimitiveInfo *primitive_info(Primitive primitive) {
    return &PRIMITIVES[primitive];
}

bool primitive_find(Symbol name, Primitive *found) {
    for (size_t i = 0; i < sizeof PRIMITIVES / sizeof *PRIMITIVES; i++) {
        if (!symbol_is(name, PRIMITIVES[i].name)) continue;
        *found = (Primitive)i;
        return true;
    }
    return false;
}

bool primitive_is_system_call(Primitive primitive) {
    switch (primitive) {
#define SYSTEM(NAME, name) case PRIM_##NAME:
#include "core/system.def"
#undef SYSTEM
        return true;
    default:
        return false;
    }
}
