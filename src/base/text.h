// Views of text, and a buffer to build text in.
#pragma once

#include "base/arena.h"

// Not necessarily NUL-terminated.
typedef struct {
    const char *bytes;
    size_t len;
} Text;

// Start one with `(Buffer){.arena = arena}`.
typedef struct {
    Arena *arena;
    char *bytes;
    size_t len, cap;
} Buffer;

Text text_of(const char *string);
bool text_equal(Text left, Text right);

void buffer_append(Buffer *buffer, Text text);
void buffer_string(Buffer *buffer, const char *string);
void buffer_byte(Buffer *buffer, char byte);
void buffer_repeat(Buffer *buffer, char byte, size_t count);
[[gnu::format(printf, 2, 3)]] void buffer_format(Buffer *buffer, const char *format, ...);

// The contents, which are NUL-terminated and never null.
Text buffer_text(const Buffer *buffer);
