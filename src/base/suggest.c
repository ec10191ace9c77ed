#include "base/suggest.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <utf8proc.h>

enum { LONGEST_WORD = 64 };

static size_t least(size_t left, size_t right) {
    return left < right ? left : right;
}

static bool same_letter(char left, char right) {
    return tolower((unsigned char)left) == tolower((unsigned char)right);
}

// Insertions, deletions, substitutions and swaps of neighbours cost one each. Case is ignored.
static size_t edit_distance(const char *from, size_t from_len, const char *to, size_t to_len) {
    size_t rows[3][LONGEST_WORD + 1] = {};
    for (size_t j = 0; j <= to_len; j++)
        rows[0][j] = j;
    for (size_t i = 1; i <= from_len; i++) {
        size_t *row = rows[i % 3], *above = rows[(i + 2) % 3], *two_above = rows[(i + 1) % 3];
        row[0] = i;
        for (size_t j = 1; j <= to_len; j++) {
            row[j] =
                least(least(above[j], row[j - 1]) + 1, above[j - 1] + !same_letter(from[i - 1], to[j - 1]));
            if (i > 1 && j > 1 && same_letter(from[i - 1], to[j - 2]) && same_letter(from[i - 2], to[j - 1]))
                row[j] = least(row[j], two_above[j - 2] + 1);
        }
    }
    return rows[from_len % 3][to_len];
}

static bool is_ascii(const char *word) {
    while (*word && !(*word & 0x80))
        word++;
    return !*word;
}

static bool are_canonically_equal(const char *left, const char *right) {
    if (is_ascii(left) || is_ascii(right)) return false;
    char *first = (char *)utf8proc_NFC((const utf8proc_uint8_t *)left),
         *second = (char *)utf8proc_NFC((const utf8proc_uint8_t *)right);
    bool is_equal = first && second && strcmp(first, second) == 0;
    free(first);
    free(second);
    return is_equal;
}

void suggestion_offer(Suggestion *suggestion, const char *candidate) {
    size_t wanted_len = strlen(suggestion->wanted), candidate_len = strlen(candidate);
    if (wanted_len > LONGEST_WORD || candidate_len > LONGEST_WORD) return;

    if (suggestion->looks_same || strcmp(suggestion->wanted, candidate) == 0) return;
    if (are_canonically_equal(suggestion->wanted, candidate)) {
        *suggestion = (Suggestion){suggestion->wanted, candidate, .looks_same = true};
        return;
    }

    // One slip in three letters is a typing mistake; more is another word.
    size_t allowed = (wanted_len + 1) / 3;
    if (wanted_len > candidate_len + allowed || candidate_len > wanted_len + allowed) return;

    size_t distance = edit_distance(suggestion->wanted, wanted_len, candidate, candidate_len);
    if (distance > allowed || (suggestion->best && distance >= suggestion->distance)) return;
    suggestion->best = candidate;
    suggestion->distance = distance;
}
