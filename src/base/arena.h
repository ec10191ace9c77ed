// Arenas: memory that is handed out piecemeal and freed all at once.
//
// Allocation never fails: when the system has no memory left, the process ends with a message.
#pragma once

#include <stdarg.h>
#include <stddef.h>

typedef struct Arena Arena;

Arena *arena_create(void);
void arena_destroy(Arena *arena);

// Asks for huge pages under what this thread allocates next, in arenas or not.
void heap_expect_growth(void);

// Zeroed, and aligned for any C type.
[[gnu::returns_nonnull]] void *arena_alloc(Arena *arena, size_t size);
[[gnu::returns_nonnull]] void *arena_copy(Arena *arena, const void *bytes, size_t size);

[[gnu::format(printf, 2, 3)]] char *arena_format(Arena *arena, const char *format, ...);
[[gnu::format(printf, 2, 0)]] char *arena_vformat(Arena *arena, const char *format, va_list arguments);

// ARENA_NEW(arena, Point, .x = 1) is a pointer to an initialised Point.
#define ARENA_NEW(arena, T, ...) ((T *)arena_copy((arena), &(T){__VA_ARGS__}, sizeof(T)))
#define ARENA_ARRAY(arena, T, count) ((T *)arena_alloc((arena), sizeof(T) * (size_t)(count)))
