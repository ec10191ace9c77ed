// The folder of cached machine code: `code` in `_build/cinch`, or in the folder that CINCH_CACHE_DIR names.
//
// An entry's name is a digest of the compiler and of all that its contents rest on, so none is ever stale.
// The entries that were used longest ago make way for new ones.
#pragma once

#include "driver/options.h"
#include "llvm/emit.h"

typedef struct CodeCache CodeCache;

// Null where nothing can be cached.
CodeCache *code_cache_open(Arena *arena);

// Any thread may read. Only the one that opened the cache may write.
bool code_cache_read(const CodeCache *cache, Arena *arena, const char *key, Text *contents);
void code_cache_write(CodeCache *cache, const char *key, Text contents);

// What code generation is given.
UnitCache code_cache_for_units(CodeCache *cache);

// Of the units that it has compiled or reused, in order.
StringList code_cache_unit_keys(const CodeCache *cache);

// Brings the folder back within its limit, if anything was written.
void code_cache_trim(const CodeCache *cache);
