#include "base/digest.h"

#include <llvm-c/blake3.h>

const char *digest_of(Arena *arena, Text text) {
    llvm_blake3_hasher hasher;
    llvm_blake3_hasher_init(&hasher);
    llvm_blake3_hasher_update(&hasher, text.bytes, text.len);
    uint8_t bytes[DIGEST_DIGITS / 2];
    llvm_blake3_hasher_finalize(&hasher, bytes, sizeof bytes);
    char *digits = arena_alloc(arena, DIGEST_DIGITS + 1);
    for (size_t i = 0; i < DIGEST_DIGITS; i++)
        digits[i] = "0123456789abcdef"[i % 2 ? bytes[i / 2] & 15 : bytes[i / 2] >> 4];
    return digits;
}
