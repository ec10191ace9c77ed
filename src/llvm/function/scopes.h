// The scopes of a function's names, nested as they are in its source.
#pragma once

#include "core/core.h"

#include <llvm-c/Types.h>

typedef struct Scope {
    Span span;
    struct Scope *outer;      // May be null.
    LLVMMetadataRef metadata; // Null until it is needed.
} Scope;

typedef Vec(Scope) ScopeList;

ScopeList scopes_find(Arena *arena, const Function *function);

// The innermost that holds all of `span`; null if there is none.
Scope *scope_around(ScopeList scopes, Span span);
