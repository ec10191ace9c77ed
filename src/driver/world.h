// The WIT world that `--world` names.
//
// Reports: unreadable-file, canonical-abi-native, and what src/wit does.
#pragma once

#include "driver/pipeline.h"
#include "wit/wit.h"

// Null if it reported an error.
World *world_read(Context *context, const char *path);

// Binds the program to the world that its options name, if any. Only a build demands every export.
void world_apply(Compilation *compilation, Goal goal);
