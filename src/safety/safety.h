// Safety assertions: each is proved or refused, on the source's meaning. Nothing here reads a hint or `-O`.
//
// Some are judged on a definition's text. The others hold through callees, and are judged on a program of
// their own, specialised from the asserted definitions alone. There a generic one keeps its type parameters,
// so its assertion is conditional on the functions and instances that it is given, and its caller's check
// covers those.
//
// Requires: STAGE_GENERIC. If the program has errors, only the text is judged.
// Reports:  each failure, under the name of its attribute.
#pragma once

#include "prove/prove.h"
#include "types/assertion.h"

// How a fact was established.
typedef enum {
    BASIS_TEXT, // From the definition's own text.
    BASIS_CALL_GRAPH,
    BASIS_STRUCTURAL, // A parameter falls toward a base case.
    BASIS_LADDER,     // The calls were followed, with the ranges of their arguments, until they ended.
    BASIS_ASSUMED,    // It stands on a foreign import.
} Basis;

typedef struct {
    const Definition *definition;
    Symbol local; // The local function that it is about, if it is about one.
    AstAssertion assertion;
    Basis basis;
    const char *detail;  // May be null.
    uint64_t measured;   // The complexity, the lines, or the frames of its own recursion; otherwise 0.
    bool is_conditional; // On the functions or instances that are passed.
} Fact;

typedef Vec(Fact) FactList;

// In source order.
FactList safety_check(CoreProgram *program);

// A rule keeps a function's result, but not its allocations or its depth. So once any has fired, the
// assertions must hold of what it left too.
void safety_check_rewritten(CoreProgram *program, ProvedRuleList rules);

// Makes errors of the warnings so far that lie within a `deny-warnings` or the JPL rules.
void safety_deny_warnings(Program *program);
