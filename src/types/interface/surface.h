// A module's surface: all that other modules can rely on, and nothing of its hints or its bodies.
//
// Whatever a declaration gains that can change a verdict in another module must get a row here, since a
// module is checked again only when a row of one that it imports has changed.
//
// Requires: declarations without errors.
#pragma once

#include "types/program.h"

// It reads as `kind name text`, on one line.
typedef struct {
    const char *kind, *name, *text;
    bool travels; // A module that imports this one only through others can depend on it too.
} SurfaceRow;

typedef struct {
    Arena *arena;
    Vec(SurfaceRow) rows;
    Vec(const Definition *) functions; // Those with bodies that other modules can call, instances' too.
    bool has_orphans; // Some instance is of another module's signature at other modules' types.
    bool has_reexports;
    Text refined_aliases; // As they are written, since their rows do not show their refinements.
} Surface;

// Its rows are in no particular order.
Surface surface_of(Arena *arena, Program *program, const Module *module);

// A line for each of the module's instances that a module which does not import it could come upon, or find
// to be missing: those filed under another's signature and another's type, and those for functions.
Text surface_shared_instances(Arena *arena, Program *program, const Module *module);

// Sorts the rows by name, and gives a line for each: for all, or only for those that travel.
Text surface_text(Surface *surface, bool travelling_only);
