// Optimising as the flags and the project file ask: with a budget for clones, by a profile, or to record one.
#pragma once

#include "driver/pipeline.h"

// Before proving: reads the profile, if `--pgo` asks for it.
void tuning_prepare(Compilation *compilation);

void tuning_optimise(Compilation *compilation);
