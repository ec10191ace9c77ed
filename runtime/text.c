// Strings on their way to and from C.
#include "runtime.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

static char *terminated(char *room, const char *bytes, int64_t length) {
    memcpy(room, bytes, (size_t)length);
    room[length] = '\0';
    return room;
}

char *cinch_lend_string(const char *bytes, int64_t length) {
    return terminated(cinch_allocate((size_t)length + 1, 1), bytes, length);
}

void cinch_reclaim_string(char *string, int64_t length) {
    cinch_free(string, (size_t)length + 1, 1);
}

static void *allocate_for_c(size_t size, size_t align) {
    KEEP_ERRNO;
    align = MAX(align, sizeof(void *));
    void *block = aligned_alloc(align, roundup(MAX(size, 1), align));
    if (!block) cinch_fail(TRAP_MEMORY);
    return block;
}

char *cinch_give_string(const char *bytes, int64_t length) {
    return terminated(allocate_for_c((size_t)length + 1, 1), bytes, length);
}

void *cinch_give_bytes(const void *bytes, size_t size, size_t align) {
    return memcpy(allocate_for_c(size, align), bytes, size);
}

// The length of the code point that starts the NUL-terminated `text`, or 0 if it is not valid UTF-8.
static size_t code_point_length(const unsigned char *text) {
    static const uint32_t LEAST[] = {0, 0, 0x80, 0x800, 0x10000};
    if (text[0] < 0x80) return 1;
    size_t length = (size_t)__builtin_clzg((unsigned char)~text[0], 8);
    if (length < 2 || length > 4) return 0;
    uint32_t point = text[0] & (0x7FU >> length);
    for (size_t i = 1; i < length; i++) {
        if (text[i] >> 6 != 2) return 0;
        point = point << 6 | (text[i] & 0x3FU);
    }
    bool surrogate = point >> 11 == 0xD800 >> 11;
    return point >= LEAST[length] && point <= 0x10FFFF && !surrogate ? length : 0;
}

// With no `out`, it only measures.
static size_t repair(const char *string, char *out) {
    static const char REPLACEMENT[] = "\uFFFD";
    size_t total = 0;
    while (*string) {
        size_t valid = code_point_length((const unsigned char *)string);
        size_t length = valid ? valid : sizeof REPLACEMENT - 1;
        if (out) memcpy(out + total, valid ? string : REPLACEMENT, length);
        total += length;
        string += MAX(valid, 1);
    }
    return total;
}

Bytes cinch_take_string(const char *string) {
    int64_t length = (int64_t)repair(string, nullptr);
    char *buffer = cinch_buffer_new(length, 1, 1, COUNT_UNIQUE);
    repair(string, buffer);
    return (Bytes){buffer, length};
}
