// A map from C's names.
#pragma once

#include "base/map.h"

#include <string.h>

typedef struct {
    const char *name;
    void *value;
} NameEntry;

// The value for that name, which is null until it is set.
static inline void **name_entry(Arena *arena, Map *map, const char *name) {
    uint64_t key = hash_string(name);
    NameEntry *entry;
    while ((entry = map_get(map, key)) && strcmp(entry->name, name) != 0)
        key++;
    if (!entry) map_put(arena, map, key, entry = ARENA_NEW(arena, NameEntry, name));
    return &entry->value;
}
