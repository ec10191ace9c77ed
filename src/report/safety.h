// The safety assertions that hold, each with how it was established, and a summary of the JPL rules.
#pragma once

#include "safety/safety.h"

// How it was established.
const char *fact_explanation(Arena *arena, const Fact *fact);

void safety_report(Buffer *out, const Program *program, FactList facts);
void safety_report_json(Buffer *out, const Program *program, FactList facts);

// SARIF 2.1.0: a result that passes for each fact, and one that fails for each of the program's diagnostics.
void safety_report_sarif(Buffer *out, const Context *context, FactList facts);
