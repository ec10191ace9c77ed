// A hash map in an arena, from integers or pointers to pointers. The zero value is an empty map.
//
// It cannot be iterated, so no output depends on addresses.
#pragma once

#include "base/arena.h"

#include <stdint.h>

typedef struct {
    struct MapEntry *entries;
    uint32_t len, cap;
} Map;

// Null where the key is absent. Any key is allowed, zero too.
void *map_get(const Map *map, uint64_t key);
void map_put(Arena *arena, Map *map, uint64_t key, const void *value);

static inline uint64_t map_key(const void *pointer) {
    return (uint64_t)(uintptr_t)pointer;
}

static inline uint64_t map_key_pair(uint32_t high, uint32_t low) {
    return (uint64_t)high << 32 | low;
}

// Stable across runs and machines.
uint64_t hash_bytes(const void *bytes, size_t size);
uint64_t hash_string(const char *string);
uint64_t hash_combine(uint64_t hash, uint64_t next);
