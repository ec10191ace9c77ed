// The names that people bring from Haskell, Rust and C, and what Cinch has in their place.
#pragma once

#include "base/diag.h"
#include "base/symbol.h"

// Adds advice about an unknown name, and a fix if another name can simply replace it. False if there is none.
bool habits_advise(Diag *diag, Symbol name, Span span);
