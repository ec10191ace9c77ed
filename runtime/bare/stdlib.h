// What the runtime's shared files need of C's library, on a machine that has none.
#pragma once

#include <stddef.h>

// heap.c defines these, for C code too, so that there is one heap.
void *aligned_alloc(size_t align, size_t size);
void *malloc(size_t size);
void *calloc(size_t count, size_t size);
void *realloc(void *block, size_t size);
void *reallocarray(void *block, size_t count, size_t size);
void free(void *block);

// These come from the C library, which only a program that reaches them needs.
float strtof(const char *text, char **end);
double strtod(const char *text, char **end);

static inline int abs(int number) {
    return number < 0 ? -number : number;
}
