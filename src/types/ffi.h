// Which types can cross to C.
//
// Numbers, Bool, Char, pointers, and types whose `repr` fixes their layout cross by value. A borrow of any of
// those crosses as a pointer. A String or a Box crosses as a pointer too, and a slice or an array as a
// pointer to its elements, in the places where C needs no length to make sense of it.
#pragma once

#include "types/decl.h"

typedef enum { FFI_IMPORT, FFI_EXPORT } FfiDirection;

// Why a type cannot cross. The zero value says that it can.
typedef struct {
    const Type *type;       // The part at fault.
    const Field *field;     // The field that holds it, if any,
    const DataDecl *holder; // and whose field that is.
    const char *reason, *help;
} FfiProblem;

// Of a function, or of the result of an action that takes no arguments.
FfiProblem ffi_check_signature(Types *types, const Type *type, FfiDirection direction);

// Of a value as it lies in memory.
FfiProblem ffi_check_stored(Types *types, const Type *type);

// Reports ffi-type.
void ffi_report(Diags *diags, FfiProblem problem, NameList names, Span span);

// Whether the C function is one like `setjmp`, which cannot be imported.
bool ffi_returns_twice(const char *symbol);
