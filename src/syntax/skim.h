// Parsing a module without its bodies, for a run that may never look into them.
//
// A body that is skipped reads as a number, and its binding is marked `is_skimmed`. Everything else, spans
// included, is as in the whole module.
#pragma once

#include "base/context.h"
#include "syntax/ast.h"

typedef struct {
    uint32_t start, end;
} Stretch;

typedef Vec(Stretch) StretchList;

// What can be skipped, in order.
//
// Requires: the module was parsed whole, without a diagnostic.
StretchList skim_plan(Context *context, const AstModule *module);

// Requires: a plan for that very text.
AstModule *skim_module(Context *context, const Source *source, StretchList plan);

// Gives every binding its real equations.
void skim_complete(Context *context, const AstModule *module);
