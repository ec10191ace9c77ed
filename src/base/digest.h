// BLAKE3 digests, for what is trusted on the strength of its hash alone.
#pragma once

#include "base/text.h"

enum { DIGEST_DIGITS = 64 };

// In lower-case hexadecimal.
const char *digest_of(Arena *arena, Text text);
