// Which parts of statics an instruction may read or write, through all that it may run, and by which calls.
//
// Requires: ground types, with each Drop a call.
#pragma once

#include "analysis/calls.h"
#include "analysis/place.h"

// A snapshot.
typedef struct Statics Statics;

Statics *statics_find(Arena *arena, const CoreProgram *program, CallSites *sites);

typedef enum {
    ACCESS_ANY,     // It reads or writes what overlaps the place.
    ACCESS_BY_NAME, // The same, but not by way of a `release` or a call back from C.
    ACCESS_WRITE,   // It writes what overlaps the place.
    ACCESS_REPLACE, // It writes the place as a whole, or what holds it.
} AccessKind;

// A chain of calls, which ends in the instruction that names the static.
typedef struct Access {
    const Function *function; // Null for C, or for an application.
    const Instr *instr;       // Null for those, and for an import.
    const Operand *place;     // Only at the end.
    const struct Access *next;
    bool writes;
    bool by_release, by_callback; // From here on.
} Access;

// A shortest chain from a node of calls.h, which may be NO_NODE; or null. `path` starts at a static.
const Access *statics_access(Statics *statics, uint32_t node, const Path *path, AccessKind kind);

// An operand that names a part of a static or a register.
typedef struct {
    const Function *function;
    const Instr *instr;
    uint32_t index;
    const Path *path;
} StaticUse;

typedef Vec(StaticUse) StaticUseList;

// In the order of the program.
StaticUseList statics_uses(const Statics *statics);
