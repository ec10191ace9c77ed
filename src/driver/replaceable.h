// Replaceable modules: the tables that admission compares, and the seal on a module's file.
//
// Reports: not-replaceable.
#pragma once

#include "driver/pipeline.h"

// Leaves out the rules that lie behind a boundary, so that no code outside it is specialised against them.
ProvedRuleList replaceable_filter_rules(const Program *program, ProvedRuleList rules);

// Fills in the program's `boundary_rows`, if it has replaceable modules or is one.
//
// Requires: STAGE_SPECIALISED, before anything is evaluated or inlined.
void replaceable_describe(CoreProgram *core, const Proofs *proofs);

// The shared object, followed by its seal.
Text replaceable_seal(const Compilation *compilation, Text library);
