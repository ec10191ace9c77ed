// The shortest decimal form of a float. It needs nothing but libc, so the compiler links it too.
#pragma once

#include <stdint.h>

enum { FLOAT_DIGITS_ROOM = 32 };

// Writes `d.ddde±xx` for a finite, positive value that is exact in that many bits, and returns its length.
// The digits may end in zeros.
int64_t cinch_float_digits(double value, int32_t bits, char digits[FLOAT_DIGITS_ROOM]);

// The nearest value of that many bits, whatever the locale.
double cinch_float_read(const char *text, int32_t bits);
