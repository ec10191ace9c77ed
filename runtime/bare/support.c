// What LLVM's back ends call of C's library. It is an object of its own, since they do so after the rest of
// the runtime has been pruned. Each is weak, so that a program may bring a faster one.
#include <stdint.h>
#include <string.h>

#define WEAK [[gnu::weak]]

typedef uint32_t Word [[gnu::may_alias]];

WEAK void *memcpy(void *to, const void *from, size_t size) {
    size_t at = 0;
    if (((uintptr_t)to | (uintptr_t)from) % sizeof(Word) == 0)
        for (; size - at >= sizeof(Word); at += sizeof(Word))
            *(Word *)((char *)to + at) = *(const Word *)((const char *)from + at);
    for (; at < size; at++)
        ((char *)to)[at] = ((const char *)from)[at];
    return to;
}

WEAK void *memmove(void *to, const void *from, size_t size) {
    bool is_forward = (uintptr_t)to <= (uintptr_t)from;
    for (size_t at = 0; is_forward && at < size; at++)
        ((char *)to)[at] = ((const char *)from)[at];
    while (!is_forward && size-- > 0)
        ((char *)to)[size] = ((const char *)from)[size];
    return to;
}

WEAK void *memset(void *to, int byte, size_t size) {
    for (size_t at = 0; at < size; at++)
        ((char *)to)[at] = (char)byte;
    return to;
}

WEAK int memcmp(const void *left, const void *right, size_t size) {
    for (const unsigned char *one = left, *other = right; size > 0; size--, one++, other++)
        if (*one != *other) return *one - *other;
    return 0;
}

WEAK void *memchr(const void *bytes, int byte, size_t size) {
    for (const unsigned char *at = bytes; size > 0; size--, at++)
        if (*at == (unsigned char)byte) return (void *)at;
    return nullptr;
}

WEAK size_t strlen(const char *text) {
    size_t length = 0;
    while (text[length])
        length++;
    return length;
}

#ifdef __arm__

// Arm's run-time ABI has each under three names, by what is known of the alignment.
#define AT_ANY_ALIGNMENT(name, parameters, call)                                                             \
    WEAK void name parameters __asm__("__aeabi_mem" #name);                                                  \
    void name parameters {                                                                                   \
        call;                                                                                                \
    }                                                                                                        \
    [[gnu::weak, gnu::alias("__aeabi_mem" #name)]] void name##4 parameters __asm__("__aeabi_mem" #name "4"); \
    [[gnu::weak, gnu::alias("__aeabi_mem" #name)]] void name##8 parameters __asm__("__aeabi_mem" #name "8");

AT_ANY_ALIGNMENT(cpy, (void *to, const void *from, size_t size), memcpy(to, from, size))
AT_ANY_ALIGNMENT(move, (void *to, const void *from, size_t size), memmove(to, from, size))
AT_ANY_ALIGNMENT(set, (void *to, size_t size, int byte), memset(to, byte, size))
AT_ANY_ALIGNMENT(clr, (void *to, size_t size), memset(to, 0, size))

// The tables that a debugger unwinds by name these, which would bring in all of C++'s exceptions.
WEAK void unwind(void) __asm__("__aeabi_unwind_cpp_pr0");
void unwind(void) {
}
[[gnu::weak, gnu::alias("__aeabi_unwind_cpp_pr0")]] void unwind_long(void) __asm__("__aeabi_unwind_cpp_pr1");

// The C library keeps `errno` among the variables of a thread. They start two words after this address.
[[gnu::weak, gnu::naked]] void *thread_pointer(void) __asm__("__aeabi_read_tp");
void *thread_pointer(void) {
    __asm__("ldr r0, =__tls_start - 8\n bx lr\n .ltorg");
}

#endif

WEAK double sqrt(double number);
WEAK float sqrtf(float number);

// Digit by digit in base 2, to one bit more than the result has. No root lies exactly halfway.
double sqrt(double number) {
    enum { FRACTION = 52, BIAS = 1023 };
    if (number < 0) return __builtin_nan("");
    if (!(number > 0) || __builtin_isinf(number)) return number;
    uint64_t bits = __builtin_bit_cast(uint64_t, number), hidden = UINT64_C(1) << FRACTION;
    uint64_t rest = bits % hidden + (bits >= hidden ? hidden : 0), root = 0;
    int exponent = (bits >= hidden ? (int)(bits >> FRACTION) : 1) - BIAS;
    for (; rest < hidden; exponent--)
        rest *= 2;
    rest *= exponent & 1 ? 4 : 2;
    for (uint64_t bit = 2 * hidden; bit; bit /= 2, rest *= 2) {
        if (2 * root + bit > rest) continue;
        rest -= 2 * root + bit;
        root += bit;
    }
    return __builtin_bit_cast(double, (root + 1) / 2 + ((uint64_t)((exponent >> 1) + BIAS - 1) << FRACTION));
}

// A double has so many more digits that rounding twice does no harm.
float sqrtf(float number) {
    return (float)sqrt((double)number);
}
