// The value that a match does not cover, written as a pattern.
#pragma once

#include "core/lower/decision.h"

// The value is the one that the tests now under way describe.
void report_missing_value(const Match *match);
