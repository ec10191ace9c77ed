#include "base/map.h"

#include <string.h>

enum { FIRST_CAPACITY = 8 };

// Open addressing with linear probing. The capacity is a power of two.
typedef struct MapEntry {
    uint64_t key;
    const void *value; // Null in a free entry.
} MapEntry;

// Its address stands for a stored null, which would otherwise look like a free entry.
static const char stored_null;

// The finaliser of SplitMix64: every bit of the input reaches every bit of the result.
static uint64_t scramble(uint64_t bits) {
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9;
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EB;
    return bits ^ bits >> 31;
}

static MapEntry *find_entry(const Map *map, uint64_t key) {
    uint32_t mask = map->cap - 1;
    uint32_t index = (uint32_t)scramble(key) & mask;
    while (map->entries[index].value && map->entries[index].key != key)
        index = (index + 1) & mask;
    return &map->entries[index];
}

static void grow(Arena *arena, Map *map) {
    Map old = *map;
    map->cap = old.cap ? old.cap * 2 : FIRST_CAPACITY;
    map->entries = ARENA_ARRAY(arena, MapEntry, map->cap);
    for (uint32_t i = 0; i < old.cap; i++)
        if (old.entries[i].value) *find_entry(map, old.entries[i].key) = old.entries[i];
}

void *map_get(const Map *map, uint64_t key) {
    if (map->len == 0) return nullptr;
    const void *value = find_entry(map, key)->value;
    return value == &stored_null ? nullptr : (void *)value;
}

void map_put(Arena *arena, Map *map, uint64_t key, const void *value) {
    if (map->len >= map->cap / 4 * 3) grow(arena, map);
    MapEntry *entry = find_entry(map, key);
    if (!entry->value) map->len++;
    *entry = (MapEntry){key, value ? value : &stored_null};
}

// FNV-1a, which is quick on the short names that a compiler hashes.
uint64_t hash_bytes(const void *bytes, size_t size) {
    uint64_t hash = 0xCBF29CE484222325;
    for (size_t i = 0; i < size; i++)
        hash = (hash ^ ((const unsigned char *)bytes)[i]) * 0x100000001B3;
    return scramble(hash);
}

uint64_t hash_string(const char *string) {
    return hash_bytes(string, strlen(string));
}

uint64_t hash_combine(uint64_t hash, uint64_t next) {
    return scramble(scramble(hash + 0x9E3779B97F4A7C15) + next);
}
