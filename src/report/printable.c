#include "report/printable.h"

#include <utf8proc.h>

enum {
    TAB_WIDTH = 4,
    CONTROL_PICTURES = 0x2400,
    DELETE = 0x7F,
    DELETE_PICTURE = 0x2421,
    REPLACEMENT = 0xFFFD
};

static bool changes_direction(int32_t character) {
    return (character >= 0x202A && character <= 0x202E) || (character >= 0x2066 && character <= 0x2069);
}

static int32_t visible_form(int32_t character) {
    if (character < 0) return REPLACEMENT;
    if (character < ' ') return CONTROL_PICTURES + character;
    if (character == DELETE) return DELETE_PICTURE;
    if (utf8proc_category(character) == UTF8PROC_CATEGORY_CC || changes_direction(character))
        return REPLACEMENT;
    return character;
}

static size_t append_character(Buffer *out, int32_t character) {
    if (character == '\t') {
        if (out) buffer_repeat(out, ' ', TAB_WIDTH);
        return TAB_WIDTH;
    }
    character = visible_form(character);
    uint8_t bytes[4];
    if (out) buffer_append(out, (Text){(const char *)bytes, (size_t)utf8proc_encode_char(character, bytes)});
    return (size_t)utf8proc_charwidth(character);
}

size_t printable_append(Buffer *out, Text text) {
    size_t columns = 0;
    for (size_t at = 0; at < text.len;) {
        int32_t character;
        ptrdiff_t size =
            utf8proc_iterate((const uint8_t *)text.bytes + at, (ptrdiff_t)(text.len - at), &character);
        columns += append_character(out, size > 0 ? character : -1);
        at += size > 0 ? (size_t)size : 1;
    }
    return columns;
}

const char *printable(Arena *arena, const char *text) {
    Buffer out = {.arena = arena};
    printable_append(&out, text_of(text));
    return buffer_text(&out).bytes;
}
