// Floats as text, against the C library's exact conversions.
#include "digits.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

enum { SAMPLES = 20000, ROOM = 64 };

static uint64_t random_bits(void) {
    static uint64_t state = 1;
    state = state * 6364136223846793005U + 1442695040888963407U;
    return state ^ state >> 32;
}

static double exact_value(const char *text, int bits) {
    return bits == 32 ? strtof(text, nullptr) : strtod(text, nullptr);
}

static void check_reading(const char *text) {
    for (int bits = 32; bits <= 64; bits += 32)
        if (cinch_float_parse(text, (int64_t)strlen(text), bits) != exact_value(text, bits))
            fail_msg("%s is misread", text);
}

static void check_printing(double value, int bits) {
    if (!isfinite(value) || value == 0) return;
    char digits[FLOAT_DIGITS_ROOM], ours[ROOM], rounded[ROOM];
    int16_t power;
    int count = (int)(cinch_float_digits(value, bits, digits) - (int64_t)sizeof power);
    memcpy(&power, digits + count, sizeof power);
    (void)snprintf(ours, ROOM, "%c%s%.*se%+03d", digits[0], count > 1 ? "." : "", count - 1, digits + 1,
                   power);
    if (exact_value(ours, bits) != value) fail_msg("%s does not read back as %a", ours, value);
    check_reading(ours);

    (void)snprintf(rounded, ROOM, "%.*e", count - 1, value);
    if (exact_value(rounded, bits) == value) assert_string_equal(ours, rounded);
    (void)snprintf(rounded, ROOM, "%.*e", count - 2, value);
    if (count > 1 && exact_value(rounded, bits) == value) fail_msg("%s is shorter than %s", rounded, ours);
}

static void powers_of_two_and_their_neighbours(void **) {
    for (int exponent = -1074; exponent <= 1024; exponent++) {
        double wide = ldexp(1, exponent);
        float narrow = (float)wide;
        const double doubles[] = {nextafter(wide, 0), wide, nextafter(wide, INFINITY)};
        const float floats[] = {nextafterf(narrow, 0), narrow, nextafterf(narrow, INFINITY)};
        for (int i = 0; i < 3; i++) {
            check_printing(doubles[i], 64);
            check_printing(floats[i], 32);
        }
    }
}

static void random_patterns(void **) {
    for (int i = 0; i < SAMPLES; i++) {
        check_printing(__builtin_bit_cast(double, random_bits() >> 1 >> (i % 8 ? 0 : random_bits() % 64)),
                       64);
        check_printing(__builtin_bit_cast(float, (uint32_t)(random_bits() >> 33)), 32);
    }
}

// Small powers give exact values and ties.
static void random_decimals(void **) {
    for (int i = 0; i < SAMPLES; i++) {
        char text[ROOM];
        int range = i % 2 ? 700 : 10, power = (int)(random_bits() % (uint64_t)range) - range / 2;
        (void)snprintf(text, ROOM, "%lue%d", random_bits() >> random_bits() % 64, power);
        check_reading(text);
        check_printing(exact_value(text, 64), 64);
        check_printing(exact_value(text, 32), 32);
    }
}

static void hard_texts(void **) {
    const char *texts[] = {"9007199254740993",        "9007199254740995",       "4503599627370496.5",
                           "4503599627370497.5",      "1.7976931348623158e308", "1.7976931348623159e308",
                           "2.2250738585072011e-308", "1e99999999999999999999", "1e-99999999999999999999",
                           "000000000000000000000.5", "18446744073709551616",   "0.0"};
    for (size_t i = 0; i < sizeof texts / sizeof *texts; i++)
        check_reading(texts[i]);
}

// Each lies halfway between two doubles, or would but for a digit far beyond those that are kept.
static void long_texts(void **) {
    enum { ZEROS = 2000 };
    const char *parts[][2] = {{"9007199254740993.", ""},
                              {"9007199254740993.", "1"},
                              {"0.", "15e2001"},
                              {"9007199254740993", "1e-2001"},
                              {"1", ""},
                              {".", "1E+1700"}};
    char text[ZEROS + ROOM];
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++) {
        (void)snprintf(text, sizeof text, "%s%0*d%s", parts[i][0], ZEROS, 0, parts[i][1]);
        check_reading(text);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(powers_of_two_and_their_neighbours),
                                       cmocka_unit_test(random_patterns), cmocka_unit_test(random_decimals),
                                       cmocka_unit_test(hard_texts), cmocka_unit_test(long_texts)};
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
