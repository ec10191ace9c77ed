#include "digits.h"

#include <float.h>
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// A C program that uses a Cinch library may have chosen a locale whose decimal point is a comma.
static locale_t plain_locale(void) {
    return newlocale(LC_ALL_MASK, "C", nullptr);
}

double cinch_float_read(const char *text, int32_t bits) {
    return bits == 32 ? strtof_l(text, nullptr, plain_locale()) : strtod_l(text, nullptr, plain_locale());
}

static bool is_power_of_two(double value) {
    uint64_t pattern;
    memcpy(&pattern, &value, sizeof pattern);
    return pattern << (64 - (DBL_MANT_DIG - 1)) == 0;
}

static bool reads_back(double value, int32_t bits, int decimals, char *digits) {
    (void)snprintf(digits, FLOAT_DIGITS_ROOM, "%.*e", decimals, value);
    if (cinch_float_read(digits, bits) == value) return true;
    if (!is_power_of_two(value)) return false;
    // Twice as much rounds down to a power of two as rounds up to it. So where the nearest digits miss, those
    // nearest the middle of that range may not.
    long double middle = value * (1 + (long double)(bits == 32 ? FLT_EPSILON : DBL_EPSILON) / 8);
    (void)snprintf(digits, FLOAT_DIGITS_ROOM, "%.*Le", decimals, middle);
    return cinch_float_read(digits, bits) == value;
}

int64_t cinch_float_digits(double value, int32_t bits, char digits[FLOAT_DIGITS_ROOM]) {
    // A normal value keeps this many digits, so any shorter form is these without their last zeros.
    int kept = bits == 32 ? FLT_DIG : DBL_DIG;
    int decimals = value >= (bits == 32 ? FLT_MIN : DBL_MIN) ? kept - 1 : 0;
    locale_t previous = uselocale(plain_locale());
    while (!reads_back(value, bits, decimals, digits) && decimals < DBL_DECIMAL_DIG)
        decimals++;
    uselocale(previous);
    return (int64_t)strlen(digits);
}
