// The checks in the user's code that the optimiser hands on to LLVM, and what keeps each of them.
//
// Requires: optimised Core.
#pragma once

#include "prove/prove.h"

void checks_report(Buffer *out, CoreProgram *program, const Proofs *proofs);
void checks_report_json(Buffer *out, CoreProgram *program, const Proofs *proofs);
