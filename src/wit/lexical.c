#include "wit/lexical.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>

static const char DIGITS[] = "0123456789";

// Control codes, overrides of direction, and what Unicode deprecates or discourages.
static bool is_forbidden(uint32_t point) {
    static const uint32_t RANGES[][2] = {{0, 0x08},          {0x0B, 0x0C},
                                         {0x0E, 0x1F},       {0x7F, 0x9F},
                                         {0x149, 0x149},     {0x673, 0x673},
                                         {0xF77, 0xF77},     {0xF79, 0xF79},
                                         {0x17A3, 0x17A4},   {0x17B4, 0x17B5},
                                         {0x202A, 0x202E},   {0x2066, 0x206F},
                                         {0x2329, 0x232A},   {FIRST_SURROGATE, LAST_SURROGATE},
                                         {0xE0001, 0xE0001}, {LAST_CHAR + 1, UINT32_MAX}};
    for (size_t i = 0; i < sizeof RANGES / sizeof *RANGES; i++)
        if (point >= RANGES[i][0] && point <= RANGES[i][1]) return true;
    return false;
}

size_t wit_find_forbidden(Text text) {
    static const uint32_t LEAST[] = {0, 0x80, 0x800, 0x10000};
    for (size_t at = 0; at < text.len;) {
        uint32_t point = (unsigned char)text.bytes[at];
        if ((point >= 0x80 && point < 0xC0) || point >= 0xF8) return at;
        size_t more = (size_t)(point >= 0xC0) + (point >= 0xE0) + (point >= 0xF0);
        if (more) point &= 0x3FU >> more;
        for (size_t i = at + 1; i <= at + more; i++) {
            if (i == text.len || (text.bytes[i] & 0xC0) != 0x80) return at;
            point = point << 6 | (text.bytes[i] & 0x3F);
        }
        if (point < LEAST[more] || is_forbidden(point)) return at;
        at += more + 1;
    }
    return text.len;
}

bool wit_is_label(Text name) {
    bool has_lower = false, has_upper = false;
    for (size_t i = 0; i < name.len; i++) {
        unsigned char letter = name.bytes[i];
        if (i == 0 ? !isalpha(letter) : !isalnum(letter) && (letter != '-' || name.bytes[i - 1] == '-'))
            return false;
        has_lower = letter != '-' && (has_lower || islower(letter));
        has_upper = letter != '-' && (has_upper || isupper(letter));
        if (has_lower && has_upper) return false;
    }
    return name.len && name.bytes[name.len - 1] != '-';
}

bool wit_is_keyword(Text name) {
    static const char *const WORDS[] = {
        "as",  "async",  "bool",   "borrow",  "char",   "constructor", "enum",    "export",    "f32",
        "f64", "flags",  "from",   "func",    "future", "import",      "include", "interface", "list",
        "map", "option", "own",    "package", "record", "resource",    "result",  "s16",       "s32",
        "s64", "s8",     "static", "stream",  "string", "tuple",       "type",    "u16",       "u32",
        "u64", "u8",     "use",    "variant", "with",   "world"};
    for (size_t i = 0; i < sizeof WORDS / sizeof *WORDS; i++)
        if (text_equal(name, text_of(WORDS[i]))) return true;
    return false;
}

// What follows the identifiers, which dots part. Null if one is empty, or a padded number out of place.
static const char *after_identifiers(const char *at, bool allows_padding) {
    do {
        const char *start = ++at;
        while (isalnum((unsigned char)*at) || *at == '-')
            at++;
        bool is_padded = *start == '0' && at > start + 1 && start + strspn(start, DIGITS) == at;
        if (at == start || (is_padded && !allows_padding)) return nullptr;
    } while (*at == '.');
    return at;
}

bool wit_is_version(const char *text) {
    for (int i = 0; i < 3; i++) {
        if (i && *text++ != '.') return false;
        size_t digits = strspn(text, DIGITS);
        errno = 0;
        strtoull(text, nullptr, 10);
        if (!digits || errno || (*text == '0' && digits > 1)) return false;
        text += digits;
    }
    if (*text == '-') text = after_identifiers(text, false);
    if (text && *text == '+') text = after_identifiers(text, true);
    return text && !*text;
}

bool wit_version_is_later(const char *version, const char *other) {
    for (int i = 0; i < 3; i++) {
        char *end, *other_end;
        uint64_t number = strtoull(version, &end, 10), other_number = strtoull(other, &other_end, 10);
        if (number != other_number) return number > other_number;
        version = end + 1;
        other = other_end + 1;
    }
    return false;
}
