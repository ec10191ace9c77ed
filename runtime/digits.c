// Both directions multiply by the first 128 bits of a power of ten. Printing is Giulietti's Schubfach, and
// reading follows Eisel and Lemire.
#include "digits.h"

#include "thread.h"

#include <float.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

typedef unsigned __int128 Wide;

enum { GREATEST_POWER = 324, LIMBS = 16, MOST_DIGITS = 19 };

// Powers of ten

// The limbs are lowest first, and at least three are in use.
static Wide leading_bits_of(const uint64_t limbs[LIMBS]) {
    int top = LIMBS - 1;
    while (!limbs[top])
        top--;
    int zeros = __builtin_clzg(limbs[top]);
    return ((Wide)limbs[top] << 64 | limbs[top - 1]) << zeros | (Wide)limbs[top - 2] >> (64 - zeros);
}

#ifdef CINCH_BARE

// A microcontroller has no room for a table. A power of five has the same leading bits.
static Wide power_of_ten(int power) {
    uint64_t limbs[LIMBS] = {};
    limbs[power < 0 ? LIMBS - 1 : 2] = 1;
    for (int step = abs(power); step > 0; step--) {
        uint64_t carry = 0;
        for (int i = 0; i < LIMBS && power > 0; i++) {
            Wide product = (Wide)limbs[i] * 5 + carry;
            limbs[i] = (uint64_t)product;
            carry = (uint64_t)(product >> 64);
        }
        for (int i = LIMBS - 1; i >= 0 && power < 0; i--) {
            uint64_t high = carry << 32 | limbs[i] >> 32, low = high % 5 << 32 | (uint32_t)limbs[i];
            limbs[i] = high / 5 << 32 | low / 5;
            carry = low % 5;
        }
    }
    return leading_bits_of(limbs);
}

#else

// Rounded down, each with its top bit set. Computing them on first use keeps 10 KB out of the executable.
static Wide leading_bits[2 * GREATEST_POWER + 1];

// A power of five has the same leading bits.
static void compute_powers(void) {
    uint64_t rising[LIMBS] = {[2] = 1}, falling[LIMBS] = {[LIMBS - 1] = 1};
    for (int power = 0; power <= GREATEST_POWER; power++) {
        leading_bits[GREATEST_POWER + power] = leading_bits_of(rising);
        leading_bits[GREATEST_POWER - power] = leading_bits_of(falling);
        Wide carry = 0, remainder = 0;
        for (int up = 0, down = LIMBS - 1; up < LIMBS; up++, down--) {
            carry = (carry >> 64) + (Wide)rising[up] * 5;
            rising[up] = (uint64_t)carry;
            remainder = remainder << 64 | falling[down];
            falling[down] = (uint64_t)(remainder / 5);
            remainder -= (Wide)falling[down] * 5;
        }
    }
}

// It takes no lock, so a signal handler may get here too. Whoever comes at the same time writes the same
// bits.
static Wide power_of_ten(int power) {
    static atomic_bool computed;
    if (!atomic_load_explicit(&computed, memory_order_acquire)) {
        compute_powers();
        atomic_store_explicit(&computed, true, memory_order_release);
    }
    return leading_bits[GREATEST_POWER + power];
}

#endif

// The floor of log2(10^power).
static int binary_exponent(int power) {
    return (power * 1741647) >> 19;
}

// The upper 128 bits of the product.
static Wide multiply(Wide wide, uint64_t factor) {
    return (wide >> 64) * factor + ((Wide)(uint64_t)wide * factor >> 64);
}

// Printing

typedef struct {
    uint64_t significand;
    int exponent;
} Scaled;

// The product's integer part, which is made odd if there is a fraction.
static uint64_t round_to_odd(Wide wide, uint64_t factor) {
    Wide product = multiply(wide, factor);
    return (uint64_t)(product >> 64) | ((uint64_t)product > 1);
}

// The power of ten is chosen so that the numbers that read back as this one include at least one multiple of
// it, and at most one of the next. All are counted in quarters of it.
static Scaled shortest_decimal(Scaled binary, bool nearer_below) {
    int power = (binary.exponent * 1262611 - (nearer_below ? 524031 : 0)) >> 22;
    int shift = binary.exponent + binary_exponent(-power) + 1;
    Wide scale = power_of_ten(-power) + 1;
    uint64_t quarters = 4 * binary.significand, loses_ties = binary.significand & 1;
    uint64_t lowest = round_to_odd(scale, (quarters - 2 + nearer_below) << shift) + loses_ties;
    uint64_t highest = round_to_odd(scale, (quarters + 2) << shift) - loses_ties;
    uint64_t exact = round_to_odd(scale, quarters << shift), units = exact / 4, tens = units / 10;

    if (tens > 0 && lowest <= 40 * tens) return (Scaled){tens, power + 1};
    if (tens > 0 && highest >= 40 * tens + 40) return (Scaled){tens + 1, power + 1};
    bool below_fits = lowest <= 4 * units, above_fits = highest >= 4 * units + 4;
    bool above_is_nearer = exact % 4 + units % 2 > 2;
    return (Scaled){units + (below_fits == above_fits ? above_is_nearer : above_fits), power};
}

static Scaled decimal_of(uint64_t pattern, int precision, int least_exponent) {
    uint64_t hidden_bit = UINT64_C(1) << (precision - 1), fraction = pattern % hidden_bit;
    int biased = (int)(pattern / hidden_bit), exponent = least_exponent - precision;
    if (biased == 0) return shortest_decimal((Scaled){fraction, exponent}, false);
    return shortest_decimal((Scaled){hidden_bit | fraction, exponent + biased - 1}, !fraction && biased > 1);
}

int64_t cinch_float_digits(double value, int32_t bits, char digits[FLOAT_DIGITS_ROOM]) {
    Scaled decimal = bits == 32
                         ? decimal_of(__builtin_bit_cast(uint32_t, (float)value), FLT_MANT_DIG, FLT_MIN_EXP)
                         : decimal_of(__builtin_bit_cast(uint64_t, value), DBL_MANT_DIG, DBL_MIN_EXP);
    for (; decimal.significand % 10 == 0; decimal.exponent++)
        decimal.significand /= 10;
    int count = 1;
    for (uint64_t limit = 10; limit <= decimal.significand; limit *= 10)
        count++;
    for (int i = count - 1; i >= 0; i--, decimal.significand /= 10)
        digits[i] = (char)('0' + decimal.significand % 10);
    int16_t first_power = (int16_t)(decimal.exponent + count - 1);
    memcpy(digits + count, &first_power, sizeof first_power);
    return count + (int64_t)sizeof first_power;
}

// Reading

// A number halfway between two doubles has fewer digits, so later ones matter only by not being zero.
enum { DECISIVE_DIGITS = 770, EXPONENT_DIGITS = 4, EXTREME_POWER = 9999 };

// An integer without leading zeros, and the power of ten that it is multiplied by.
typedef struct {
    char text[DECISIVE_DIGITS + sizeof "1e-" + EXPONENT_DIGITS];
    int count, exponent;
    uint64_t significand; // Of a short one.
} Decimal;

// It stops growing where no text could have enough digits to make up for it.
static int64_t scan_exponent(const char *at, const char *end) {
    bool negative = at < end && *at == '-';
    int64_t value = 0;
    for (; at < end && value < INT64_MAX / 100; at++)
        if (*at >= '0') value = 10 * value + (*at - '0');
    return negative ? -value : value;
}

static void scan_decimal(const char *at, const char *end, Decimal *decimal) {
    int count = 0;
    int64_t power = 0;
    uint64_t significand = 0;
    bool after_point = false, inexact = false;
    for (; at < end && *at != 'e' && *at != 'E'; at++) {
        if (*at == '.') {
            after_point = true;
        } else if (count == DECISIVE_DIGITS) {
            inexact |= *at != '0';
            power += !after_point;
        } else {
            significand = 10 * significand + (uint64_t)(*at - '0');
            decimal->text[count] = *at;
            count += count || *at != '0';
            power -= after_point;
        }
    }
    if (inexact) decimal->text[count++] = '1';
    power += (at < end ? scan_exponent(at + 1, end) : 0) - inexact;
    decimal->count = count;
    decimal->significand = significand;
    decimal->exponent = power > EXTREME_POWER    ? EXTREME_POWER
                        : power < -EXTREME_POWER ? -EXTREME_POWER
                                                 : (int)power;
}

// False unless the result is a normal double, and the bits that the product lacks cannot change its rounding.
static bool nearest_double(Scaled decimal, double *result) {
    int zeros = __builtin_clzg(decimal.significand);
    Wide product = multiply(power_of_ten(decimal.exponent), decimal.significand << zeros);
    int top_bit = (int)(product >> 127), dropped = 127 + top_bit - DBL_MANT_DIG;
    int biased = binary_exponent(decimal.exponent) + 63 - zeros + top_bit + DBL_MAX_EXP - 1;
    Wide half = (Wide)1 << (dropped - 1), rest = product & (2 * half - 1);
    if (biased < 1 || biased > 2 * DBL_MAX_EXP - 2 || (rest + 2 >= half && rest <= half)) return false;
    // The hidden bit adds one to the exponent, and so may the rounding.
    uint64_t significand = (uint64_t)(product >> dropped) + (rest > half);
    *result = __builtin_bit_cast(double, ((uint64_t)(biased - 1) << (DBL_MANT_DIG - 1)) + significand);
    return true;
}

// The text has no decimal point, so it reads the same in any locale that a C program may have chosen.
static double read_by_libc(Decimal *decimal, int32_t bits) {
    KEEP_ERRNO;
    char *end = decimal->text + decimal->count;
    *end++ = 'e';
    *end++ = decimal->exponent < 0 ? '-' : '+';
    for (int i = EXPONENT_DIGITS - 1, rest = abs(decimal->exponent); i >= 0; i--, rest /= 10)
        end[i] = (char)('0' + rest % 10);
    end[EXPONENT_DIGITS] = '\0';
    return bits == 32 ? strtof(decimal->text, nullptr) : strtod(decimal->text, nullptr);
}

double cinch_float_parse(const char *text, int64_t length, int32_t bits) {
    Decimal decimal;
    scan_decimal(text, text + length, &decimal);
    if (decimal.count == 0) return 0;
    double result;
    bool is_short = bits == 64 && decimal.count <= MOST_DIGITS && abs(decimal.exponent) <= GREATEST_POWER;
    if (is_short && nearest_double((Scaled){decimal.significand, decimal.exponent}, &result)) return result;
    return read_by_libc(&decimal, bits);
}
