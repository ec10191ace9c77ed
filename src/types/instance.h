// Finding the instance, and the function, that a signature's method stands for.
#pragma once

#include "types/decl.h"

// Null if no instance's head matches `args`, which hold no unknowns. Its context is not checked.
// Fills `instance_args` with a type for each of the instance's parameters.
const Instance *instance_find(Types *types, const Class *class, TypeList args, TypeList *instance_args);

// The function for a method at some types. Its definition is null only where the types are too generic to tell.
Reference instance_resolve(Types *types, Reference method);
