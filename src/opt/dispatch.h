// Values of hidden types, once every type that is packed is known: see types/hidden.h.
//
// Each packed type becomes a constructor. A method at a hidden type decides on that, calls the instance's
// method on what it holds, and packs the result again if that has the hidden type.
#pragma once

#include "core/build.h"

typedef struct {
    Function *function; // Has the method's parameters, and no body yet.
    TypeList method_args;
    const Type *hidden;
    FunctionList targets; // By constructor. Null where that is packed only at other arguments of `hidden`.
} Dispatcher;

// Whether the method is given a value from which to tell the instance.
bool dispatch_is_possible(const Definition *method, TypeList type_args, const Type *hidden);

void hidden_set_constructors(CoreProgram *program, DataDecl *hidden, TypeList packed);

// Requires the constructors. In an open program the first stands for every type that is packed elsewhere, and
// holds a function, which is called.
void dispatcher_build(CoreProgram *program, const Dispatcher *dispatcher, bool is_open);
