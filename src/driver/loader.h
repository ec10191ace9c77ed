// Finds, reads and parses modules: the user's beside the root file, and the library's in the compiler.
//
// Reports: file-too-large, unreadable-file.
#pragma once

#include "driver/options.h"
#include "types/program.h"

typedef struct {
    Context *context;
    const char *folder; // Where the user's modules are: empty, or ending in a slash.
    const AstModule *root;
    StringList paths; // The user's files that were read, the root first.
} Loader;

// Reads and parses the root file. Returns an `errno` value if it cannot be read, and otherwise 0.
int loader_open(Loader *loader, Context *context, const char *path);

ModuleLoader loader_interface(Loader *loader);
