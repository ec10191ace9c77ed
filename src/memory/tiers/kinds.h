// Kinds: the sorts of allocation that a type can hold, as bits.
//
// Each boxed type is a kind, and so are the buffers of each element type. A value can only carry the kinds of
// its type, which is what tells the spine of a list from its elements. Past 64 kinds some share a bit; that
// costs precision, and only where both are in one value.
#pragma once

#include "core/core.h"

typedef uint64_t Kinds;
#define ALL_KINDS UINT64_MAX

typedef struct KindTable KindTable;

// Knows the types of the program's variables, and all that those hold.
KindTable *kinds_create(Arena *arena, const CoreProgram *program);

Kinds kind_of(const KindTable *table, const Type *type);      // Of its own node or buffer; 0 if it has none.
Kinds kinds_direct(const KindTable *table, const Type *type); // Those that lie in no node or buffer.
Kinds kinds_within(const KindTable *table, const Type *type); // At any depth.

// Whether a value of `whole` may hold one like `part` outside any node or buffer. Unlike the bits, it is
// exact.
bool lies_directly_in(const KindTable *table, const Type *part, const Type *whole);

// A Cell through which the type can reach itself, or null.
const Type *cycle_through(const KindTable *table, const Type *type);
