// A module's interface: its contract as text, under the hash that identifies it.
//
//     module Lib
//     target x86-64
//     iface_hash 5d41...
//     value pick :: Bool -> Int
#pragma once

#include "core/core.h"
#include "types/interface/surface.h"

typedef struct {
    const char *module, *target, *hash;
    Surface surface;
} Interface;

// Requires: STAGE_GENERIC, with the module lowered and no error reported.
Interface interface_of(Arena *arena, CoreProgram *program, const Module *module);

Text interface_text(Interface *interface);
void interface_report_json(Buffer *out, Interface *interface);

// Where the interface starts in what `cinch iface` printed or in a `.cinchif` file; empty if it holds none.
Text interface_find(Text file);

// The lines that only one of two interfaces has.
void interface_compare(Buffer *out, Text old, Text new, bool json);
