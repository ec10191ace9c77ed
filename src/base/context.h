// What every stage of one compilation shares. Nothing in the compiler is a mutable global.
#pragma once

#include "base/arena.h"
#include "base/diag.h"
#include "base/progress.h"
#include "base/source.h"
#include "base/symbol.h"

typedef struct {
    Arena *arena; // Lives as long as the compilation.
    Symbols *symbols;
    Sources *sources;
    Diags *diags;
    BuildProgress progress;
} Context;

Context *context_create(void);
void context_destroy(Context *context);
