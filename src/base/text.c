#include "base/text.h"

#include <stdio.h>
#include <string.h>

enum { FIRST_CAPACITY = 64 };

Text text_of(const char *string) {
    return (Text){string, strlen(string)};
}

bool text_equal(Text left, Text right) {
    return left.len == right.len && (left.len == 0 || memcmp(left.bytes, right.bytes, left.len) == 0);
}

// Lengthens the buffer by `count` bytes, and returns them for the caller to fill.
static char *extend(Buffer *buffer, size_t count) {
    if (buffer->len + count >= buffer->cap) {
        size_t cap = buffer->cap * 2 + count + FIRST_CAPACITY;
        char *bytes = arena_alloc(buffer->arena, cap);
        if (buffer->len) memcpy(bytes, buffer->bytes, buffer->len);
        buffer->bytes = bytes;
        buffer->cap = cap;
    }
    buffer->len += count;
    buffer->bytes[buffer->len] = '\0';
    return buffer->bytes + buffer->len - count;
}

void buffer_append(Buffer *buffer, Text text) {
    if (text.len) memcpy(extend(buffer, text.len), text.bytes, text.len);
}

void buffer_string(Buffer *buffer, const char *string) {
    buffer_append(buffer, text_of(string));
}

void buffer_byte(Buffer *buffer, char byte) {
    *extend(buffer, 1) = byte;
}

void buffer_repeat(Buffer *buffer, char byte, size_t count) {
    memset(extend(buffer, count), byte, count);
}

void buffer_format(Buffer *buffer, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    size_t length = (size_t)vsnprintf(nullptr, 0, format, arguments);
    va_end(arguments);

    va_start(arguments, format);
    vsnprintf(extend(buffer, length), length + 1, format, arguments);
    va_end(arguments);
}

Text buffer_text(const Buffer *buffer) {
    if (!buffer->bytes) return text_of("");
    buffer->bytes[buffer->len] = '\0'; // The owner may have shortened the buffer.
    return (Text){buffer->bytes, buffer->len};
}
