// Leaving out the bodies that an earlier run found nothing wrong with, for an editor's check after each edit.
//
// A body's key is a hash of its text, of the types of the root's functions that it names, of all that the
// root declares beside functions, and of the user's other modules. A key may miss what a callee's body does
// with a loan. So this is for a first answer, and never for a verdict.
#pragma once

#include "types/program.h"

typedef struct {
    uint64_t key;
    Span signature, equations;
} KeyedBody;

typedef Vec(KeyedBody) KeyedBodyList;

// Gives the root's bodies that have a signature, and marks as `is_recalled` those whose key is in `passed`.
//
// Requires: a program that is declared.
KeyedBodyList recall_bodies(Program *program, const Map *passed);
