// What the runtime's shared files need of C's library, on a machine that has none.
#pragma once

#include <stddef.h>

void *malloc(size_t size) __asm__("cinch_malloc");
void *calloc(size_t count, size_t size) __asm__("cinch_calloc");
void *reallocarray(void *block, size_t count, size_t size) __asm__("cinch_reallocarray");
void free(void *block) __asm__("cinch_free_unsized");

// These come from the C library, which only a program that reaches them needs.
void *aligned_alloc(size_t align, size_t size);
float strtof(const char *text, char **end);
double strtod(const char *text, char **end);

static inline int abs(int number) {
    return number < 0 ? -number : number;
}
