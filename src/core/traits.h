// What the values of a type may hold, at any depth. Answers are remembered.
#pragma once

#include "types/program.h"

typedef struct Traits Traits;

Traits *traits_create(Arena *arena, const Program *source);

// Whether any module that is loaded declares a `unique` type.
bool declares_move_only(const Program *source);

// An allocation, a move-only value, or a value of a type parameter: what can be moved, and not just copied.
bool type_is_movable(Traits *traits, const Type *type);

// A value of a `unique` type.
bool type_is_move_only(Traits *traits, const Type *type);

// A value whose type has an instance of Drop.
bool type_needs_drop(Traits *traits, const Type *type);

// A RawPtr or a value of an opaque type.
bool type_holds_raw_pointer(Traits *traits, const Type *type);

bool type_holds_function(Traits *traits, const Type *type);
bool type_holds_fixed(Traits *traits, const Type *type);
bool type_holds_cell(Traits *traits, const Type *type);    // One that is not synchronised.
bool type_holds_refined(Traits *traits, const Type *type); // A field with a refinement.

// No function, slice, capability or move-only value: nothing that limits where it may go.
bool type_is_plain_data(Traits *traits, const Type *type);

// A value of type `part`, or something that shares its storage. A function may hold anything.
bool type_may_hold(Traits *traits, const Type *type, const Type *part);

// A value that may hold one of type `part`, and has a `release` of its own.
bool type_drop_may_see(Traits *traits, const Type *type, const Type *part);

// The `release` of the type's own instance of Drop. Its definition is null if there is none.
Reference type_release(const Program *source, const Type *type);
