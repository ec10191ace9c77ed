// Finding the instance, and the function, that a type class's method stands for.
#pragma once

#include "types/decl.h"

// Null if no instance's head matches `args`, which hold no unknowns. Its context is not checked.
// Fills `instance_args` with a type for each of the instance's parameters.
const Instance *instance_find(Types *types, const Class *class, TypeList args, TypeList *instance_args);

// The hidden type that chooses the method's instance as the program runs, or null.
const Type *method_hidden_type(Types *types, Reference method);

// The function for a method at some types. Its definition is null only where the types are too generic to
// tell, or hidden.
Reference instance_resolve(Types *types, Reference method);

// Whether instances, and the constraints that are given, provide one that holds no unknowns.
bool constraint_holds(Types *types, Constraint constraint, ConstraintList givens);

// Extends `bound`, which has a type or null for each parameter of `pattern`, so that the two are equal.
bool type_match(Types *types, const Type *pattern, const Type *type, const Type **bound);

// Whether a type without unknowns belongs to a closed set. A type parameter belongs to none.
bool closed_admits(Types *types, Closed closed, const Type *type);

// Whether every type in `narrow` is in `wide`.
bool closed_within(Closed narrow, Closed wide);

static inline bool class_determines(const Class *class, uint32_t param) {
    return class->determined >> param & 1;
}

// The index of the first parameter that others do not determine.
uint32_t class_deciding_param(const Class *class);

// The instances filed under a data type. Those under null have a function or a variable in its place.
InstanceList class_instances(const Class *class, const DataDecl *data);

Constraint constraint_substitute(Types *types, Constraint constraint, TypeList args);
