// The decisions in the user's functions: how likely each alternative is taken to be, and why.
//
// A decision stands under the alternative that is the only way to it. Those of the standard library appear
// only where they were inlined and have weights of their own, as that of `likely` has.
//
// Requires: optimised Core.
#pragma once

#include "core/core.h"

void weights_report(Buffer *out, const CoreProgram *program);
void weights_report_json(Buffer *out, const CoreProgram *program);
