// Sets of ground types, which can be closed over all that their values hold.
#pragma once

#include "core/core.h"

typedef struct {
    Arena *arena;
    const CoreProgram *program;
    Map ids;
    TypeList types; // In the order in which they were added.
} TypeSet;

bool type_set_has(const TypeSet *set, const Type *type);
void type_set_add(TypeSet *set, const Type *type); // Ignores null.

// Adds the types of all fields and elements, at any depth. Returns false if it gave up, as it does for a type
// that holds ever larger ones.
[[nodiscard]] bool type_set_add_parts(TypeSet *set);
