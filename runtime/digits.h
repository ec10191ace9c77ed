// Floats to and from decimal digits. It needs nothing but libc, so the compiler links it too.
#pragma once

#include <stdint.h>

enum { FLOAT_DIGITS_ROOM = 32 };

// For a finite, positive value that is exact in that many bits: writes the fewest digits that read back as
// it, then the first one's power of ten as an `int16_t`. Returns the length of the whole.
int64_t cinch_float_digits(double value, int32_t bits, char digits[FLOAT_DIGITS_ROOM]);

// The value of that many bits that is nearest to an unsigned decimal number, whatever the locale. It
// allocates nothing.
double cinch_float_parse(const char *text, int64_t length, int32_t bits);
