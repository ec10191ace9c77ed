// Holds an import to the declaration in its header.
//
// Numbers must agree in size and sign, records in size, alignment and each field, and pointers in what they
// point to, unless one side leaves that open.
//
// Reports: ffi-mismatch.
#pragma once

#include "cheader/model.h"
#include "types/layout.h"

// Gives the declaration if the two agree, and otherwise null.
const CDecl *cheader_compare(Diags *diags, Types *types, Layouts *layouts, const CHeader *header,
                             const Definition *import);
