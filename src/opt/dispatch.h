// Values of hidden types, once every type that is packed is known: see types/hidden.h.
//
// Each packed type becomes a constructor. A method at a hidden type decides on that, calls the instance's
// method on what it holds, and packs the result again if that has the hidden type.
#pragma once

#include "core/build.h"

typedef enum {
    DISPATCH_NEVER, // The hidden type stands within another.
    DISPATCH_BY_VALUE,
    DISPATCH_BY_WITNESS,
    DISPATCH_TO_WITNESS, // No method: it gives the witness of the value that is its one parameter.
} DispatchKind;

typedef struct {
    DispatchKind kind;
    Function *function; // Has the method's parameters, after any witness, and no body yet.
    TypeList method_args;
    const Type *hidden;
    FunctionList targets; // By constructor. Null where that is packed only at other arguments of `hidden`.
} Dispatcher;

DispatchKind dispatch_kind(const Definition *method, TypeList type_args, const Type *hidden);

void hidden_set_constructors(CoreProgram *program, DataDecl *hidden, TypeList packed);

// Requires the constructors. In an open program the first stands for every type that is packed elsewhere, and
// holds a function, which is called.
void dispatcher_build(CoreProgram *program, const Dispatcher *dispatcher, bool is_open);
