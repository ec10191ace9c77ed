#include "base/digest.h"

#include <llvm-c/blake3.h>
#include <string.h>

static_assert(sizeof(DigestKey) == LLVM_BLAKE3_KEY_LEN);

static const char *finish(Arena *arena, llvm_blake3_hasher *hasher, Text text) {
    llvm_blake3_hasher_update(hasher, text.bytes, text.len);
    uint8_t bytes[DIGEST_DIGITS / 2];
    llvm_blake3_hasher_finalize(hasher, bytes, sizeof bytes);
    char *digits = arena_alloc(arena, DIGEST_DIGITS + 1);
    for (size_t i = 0; i < DIGEST_DIGITS; i++)
        digits[i] = "0123456789abcdef"[i % 2 ? bytes[i / 2] & 15 : bytes[i / 2] >> 4];
    return digits;
}

const char *digest_of(Arena *arena, Text text) {
    llvm_blake3_hasher hasher;
    llvm_blake3_hasher_init(&hasher);
    return finish(arena, &hasher, text);
}

const char *digest_keyed(Arena *arena, const DigestKey *key, const char *subject, Text text) {
    llvm_blake3_hasher hasher;
    llvm_blake3_hasher_init_keyed(&hasher, key->bytes);
    llvm_blake3_hasher_update(&hasher, subject, strlen(subject) + 1);
    return finish(arena, &hasher, text);
}
