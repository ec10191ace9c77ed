// The plans by which `cinch check` skims a file that has not changed, since parsing is most of its work.
//
// A plan is an entry of the store, whose subject is the compiler and the source, so a stale one is never
// used.
#pragma once

#include "syntax/parse.h"
#include "syntax/skim.h"

typedef struct SkimPlans SkimPlans;

SkimPlans *skim_plans_open(Arena *arena);

// Skims by the stored plan if there is one. Otherwise it parses the whole, and leaves a plan.
AstModule *parse_or_skim(Context *context, const SkimPlans *plans, const Source *source, MacroHost host);
