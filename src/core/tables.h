// What a program needs of its replaceable modules, or what a version of one offers: see runtime/replace.h.
#pragma once

#include "replace.h"
#include "types/interface/boundary.h"

typedef struct BoundaryRow {
    RowKind kind;
    const char *name;
    Fingerprint print;
    const Definition *definition; // The function, the static or the upgrade; otherwise null.
} BoundaryRow;
