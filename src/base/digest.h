// BLAKE3 digests, for what is trusted on the strength of its hash alone.
#pragma once

#include "base/text.h"

enum { DIGEST_DIGITS = 64 };

// In lower-case hexadecimal.
const char *digest_of(Arena *arena, Text text);

typedef struct {
    uint8_t bytes[32];
} DigestKey;

// Of both texts. Nobody can compute it without the key.
const char *digest_keyed(Arena *arena, const DigestKey *key, const char *subject, Text text);
