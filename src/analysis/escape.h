// Escape: whether a value, or anything that holds it, outlives the call that it is lent to.
//
// The value is followed forward through every variable whose type could hold it, whatever the order of the
// instructions. A callee is summed up by what it does with each parameter. Before specialising, callees are
// taken to keep nothing, and are looked at afterwards.
#pragma once

#include "core/core.h"
#include "core/traits.h"

typedef struct Escapes Escapes;

typedef enum {
    ESCAPE_NONE,
    ESCAPE_RETURNED,
    ESCAPE_STORED,
    ESCAPE_PASSED, // To a function that keeps it.
} EscapeKind;

typedef struct {
    EscapeKind kind;
    Span span;
    VarList holders; // The variable itself, and those that may hold it.
} Escape;

// A parameter that a closure has yet to be given.
typedef struct {
    const Function *function;
    uint32_t index;
} Awaited;

typedef Vec(Awaited) AwaitedList;

// Its answers hold until a function changes.
Escapes *escapes_create(Arena *arena, const CoreProgram *program, Traits *traits);

// Where an argument of that type to an OP_APPLY may arrive.
AwaitedList awaited_parameters(const Escapes *escapes, const Type *type);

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

// Whether running the function, or any closure if it is null, may reach the FUNCTION_STATIC `variable`.
bool function_reaches(Escapes *escapes, const Function *function, const Function *variable);

// Whether the `release` of a value that ends in the function may reach that static, which holds allocations.
bool drops_reach(Escapes *escapes, const Function *function, const Function *variable);

// Once each Drop is a call: all that may run one of `functions`, and whether an instruction calls any of
// that.
const bool *callers_of(Escapes *escapes, FunctionList functions, bool through_c);
bool call_reaches(const Escapes *escapes, const Instr *instr, const bool *callers);
