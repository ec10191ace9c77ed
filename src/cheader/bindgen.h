// Writes a header's declarations as a module.
#pragma once

#include "base/text.h"
#include "cheader/model.h"

typedef struct {
    const char *header, *target; // Their names.
    CWords prefixes;             // If there are any, they choose the declarations.
    bool is_checked;             // Each import names the header.
} BindgenOptions;

typedef struct {
    Text module;     // Not yet formatted.
    CWords left_out; // Each a name and the reason.
    uint32_t count;  // Of the declarations that were chosen and written.
} Bindings;

Bindings bindgen(Arena *arena, const CHeader *header, BindgenOptions options);
