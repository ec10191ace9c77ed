// Types as they are written: names are resolved, aliases expanded, and kinds checked.
//
// A faulty part is reported, and stands in the result as the error type.
//
// Reports: kind-mismatch, misplaced-io, misplaced-mode, escaping-borrow, cyclic-type, type-too-large and
// misleading-variable.
#pragma once

#include "types/checker.h"

// The type variables in scope. Variable `i` is the parameter `i`.
typedef struct {
    Checker *checker;
    const Module *module;
    NameList names;
    ArityList arities;
    bool binds;              // A variable that is not in scope is added to it.
    bool foreign;            // Contracts and `...` are passed over, for the caller to read.
    bool has_open_effect;    // It lies within a function with `IO?`, which may then stand on any arrow.
    Map may_be_open;         // Otherwise, the results, as written, that may have `IO?`.
    Map refinable;           // The types, as written, that may be refined.
    bool *is_refined;        // Where to note that one is.
    uint64_t *unique_params; // Where to note the outermost `unique` parameters; null if they are not allowed.
} TypeScope;

// Starts with copies of the lists.
TypeScope type_scope(Checker *checker, const Module *module, NameList names, ArityList arities);

// Lets a parameter, a result or a field be refined. Nothing within it may be.
void allow_refinement(TypeScope *scope, const AstType *written);

// What a name, a refinement, a mode, a borrow or `IO` stands around; null for any other type.
const AstType *written_inside(const TypeScope *scope, const AstType *written);

// The alias that a type names or applies, if it is refined.
const Alias *written_refined_alias(const TypeScope *scope, const AstType *written);

// Whether a parameter of a refined alias is a value for its predicate alone.
bool alias_has_index(const Alias *alias, uint32_t param);

const Type *written_type(TypeScope *scope, const AstType *written, Arity arity);

// Also takes `IO a`, which it gives as `a`.
const Type *written_result(TypeScope *scope, const AstType *written, const Type **effect);

// Its class is null if it is faulty.
Constraint written_constraint(TypeScope *scope, const AstConstraint *written);

// Its parameters are all that `scope` then holds, and its constraints are those written.
Scheme written_scheme(TypeScope scope, const AstScheme *written);

void written_expand_alias(Checker *checker, Alias *alias);

void report_type_too_large(Diags *diags, Span span);
