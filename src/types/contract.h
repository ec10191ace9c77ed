// Contracts: what refinements, claims and rewrite rules say, as functions that the prover can run.
//
// Refinements are erased for inference. Each predicate then becomes a hidden definition of its own, which is
// checked and lowered like any other, so the logic has no second notion of what an expression means.
//
// Reports: misplaced-refinement and bad-rewrite.
#pragma once

#include "types/program.h"

typedef enum {
    SUBJECT_POSITION, // A parameter or a field; or the result, which comes after the last parameter.
    SUBJECT_OLD,      // What an `inout` parameter was on entry.
    SUBJECT_INDEX,    // What an earlier condition computed.
    SUBJECT_NUMBER,   // A type that is a number.
} SubjectKind;

typedef struct {
    SubjectKind kind;
    uint32_t index;
    const Type *number;
} Subject;

// A hidden function and its arguments. Its types are in terms of the parameters of what it describes.
typedef struct {
    Reference function;
    Vec(Subject) args;
    uint32_t position;   // What it is about. It mentions no later one.
    bool is_index;       // It gives the value of the next index, rather than a Bool that must be True.
    bool names_callback; // It names a parameter that is a function.
    Symbol name;         // Of that index.
    Span span;
} Condition;

typedef Vec(Condition) ConditionList;

typedef struct Contract {
    uint32_t params;
    NameList names; // Of the parameters, and null where they have none.
    ConditionList conditions;
    Condition decreasing, trigger; // Their functions may be null. Only a proof has a trigger.
    bool broken;
} Contract;

// Both are null where nothing is refined. A proof's claim is its condition on the result.
const Contract *contract_of(Program *program, const Definition *definition);
const Contract *contract_of_constructor(Program *program, const Constructor *constructor);

// It may be given null.
bool contract_has_precondition(const Contract *contract);

// The three have the same parameters.
typedef struct Rewrite {
    Symbol name;
    Span span;
    const Definition *pattern, *replacement, *proof;
    const Contract *binders;
    bool is_for_target; // Its first parameter is a capability, which the place of firing supplies.
} Rewrite;

typedef Vec(Rewrite) RewriteList;

// Those without errors.
RewriteList module_rewrites(Program *program, const Module *module);
