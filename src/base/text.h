// Views of text, and a buffer to build text in.
#pragma once

#include "base/arena.h"

#include <stdint.h>
#include <string.h>

// A character is a code point up to LAST_CHAR that is no surrogate.
enum { FIRST_SURROGATE = 0xD800, LAST_SURROGATE = 0xDFFF, LAST_CHAR = 0x10FFFF };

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

static inline bool has_prefix(const char *string, const char *prefix) {
    return strncmp(string, prefix, strlen(prefix)) == 0;
}

static inline const char *plural(uint64_t count) {
    return count == 1 ? "" : "s";
}

void buffer_append(Buffer *buffer, Text text);
void buffer_string(Buffer *buffer, const char *string);
void buffer_byte(Buffer *buffer, char byte);
void buffer_repeat(Buffer *buffer, char byte, size_t count);
[[gnu::format(printf, 2, 3)]] void buffer_format(Buffer *buffer, const char *format, ...);

// The contents, which are NUL-terminated and never null.
Text buffer_text(const Buffer *buffer);
