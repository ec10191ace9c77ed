// The names that people bring from Haskell, Rust and C, and what Cinch has in their place.
#pragma once

#include "base/diag.h"
#include "base/symbol.h"

// Adds advice about an unknown name, and a fix if another name can simply replace it. False if there is none.
bool habits_advise(Diag *diag, Symbol name, Span span);

// The type that a word such as `i32` means elsewhere, or null.
const char *habits_type(Symbol name);

// Whether other languages write the word between two operands.
bool habits_is_infix(Symbol name);

// The `index`th name that a collection's module may have for the same thing, or null.
const char *habits_synonym(Arena *arena, Symbol name, size_t index);
