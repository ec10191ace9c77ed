// Escape: whether a value, or anything that holds it, outlives the call that it is lent to.
//
// The value is followed forward through every variable whose type could hold it, whatever the order of the
// instructions. A callee is summed up by what it does with each parameter. Before specialising, callees are
// taken to keep nothing, and are looked at afterwards.
#pragma once

#include "analysis/calls.h"
#include "core/traits.h"

typedef struct Escapes Escapes;

typedef enum {
    ESCAPE_NONE = 0,
    ESCAPE_RETURNED = 1,
    ESCAPE_STORED = 2,
    ESCAPE_PASSED = 4, // To a function that keeps it.
    ESCAPE_TO_C = 8,   // To an import that has no contract.
} EscapeKind;

typedef uint32_t EscapeSet;

typedef struct {
    EscapeSet ways;
    EscapeKind kind; // One of those, and where.
    Span span;
    VarList holders; // The variable itself, and those that may hold it.
} Escape;

// Its answers hold until a function changes.
Escapes *escapes_create(Arena *arena, const CoreProgram *program, Traits *traits, CallSites *sites);

// Here a value is stored as soon as it enters a constructor, a slot or a join point.
Escape escape_of(Escapes *escapes, const Function *function, VarId var);

// Whether an OP_CALL returns or stores its argument `index`.
bool call_keeps(Escapes *escapes, const Function *caller, const Instr *call, uint32_t index);

// Whether what a call, an application or a primitive finds in its inout argument `index` may outlive it in
// any other place.
bool loan_is_kept(Escapes *escapes, const Function *caller, const Instr *instr, uint32_t index);

// For interfaces, which state what a function keeps whatever its types and instances are.
Escapes *escapes_create_generic(Arena *arena, CoreProgram *program);
bool parameter_is_kept(Escapes *escapes, Function *function, uint32_t index);

// Whether a lifted function may change the slot that it captures as parameter `index`.
bool capture_is_written(Escapes *escapes, const Function *function, uint32_t index);

ForeignContract import_contract(const Function *import, uint32_t index);

// Whether C may still use the argument's own memory after the call. What it consumes is a copy.
bool import_may_keep(const Function *import, uint32_t index);

// Whether an instruction that is given a holder of `part` may look at that. A drop does so only by a
// `release`. Null stands for the end of a block, which may.
bool instr_may_see(Escapes *escapes, const Function *function, const Instr *instr, VarId part);
