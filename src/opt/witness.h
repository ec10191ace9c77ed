// Passing witnesses (types/hidden.h) to the clones that may need them.
//
// While a clone is specialised, the type arguments of its calls are marked: a hidden type there is a copy
// whose `birth` is the variable that holds its witness. So choosing an instance hands each witness on to the
// right type parameter. A clone takes one parameter for each witness in its type arguments, before its own.
#pragma once

#include "core/build.h"

typedef struct {
    CoreProgram *program;
    Arena *scratch;
    Map copies;
} Witnesses;

// A call's type arguments, with the marks numbered from 1, so that calls may share a clone.
typedef struct {
    TypeList numbered, plain;
    VarList vars; // The caller's, by number.
} Passed;

Passed witnesses_passed(Witnesses *all, const Function *callee, TypeList marked);

// Gives a copy of a generic function its parameters, and marks its calls. An open program has no witnesses.
void witnesses_receive(Witnesses *all, Function *clone, Passed passed, bool is_open);

const Type *without_marks(Types *types, const Type *type);
