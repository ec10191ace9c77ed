// Linux gives every thread of a process the same features for its whole life, so they are read once. The
// length of a scalable vector belongs to a thread, and is never kept.
#include "cpu.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef enum { X86_64, AARCH64, WASM32 } Architecture;
typedef enum { ALWAYS, CPUID_1_ECX, CPUID_7_EBX, CPUID_EXTENDED_ECX, XCR0, HWCAP, WORDS } Word;

typedef struct {
    Architecture architecture;
    uint32_t level;
    char name[12];
    Word word;
    uint32_t bits;
} Feature;

static const Feature FEATURES[] = {
#define FEATURE(...) {__VA_ARGS__},
#include "target/features.def"
#undef FEATURE
};

#define EACH_FEATURE(it)                                                                         \
    for (const Feature *it = FEATURES; it < FEATURES + sizeof FEATURES / sizeof *FEATURES; it++) \
        if (it->architecture == HERE)

#ifdef __x86_64__
#include <cpuid.h>

static const Architecture HERE = X86_64;

static void read_words(uint32_t *words) {
    uint32_t a, b, c, d, enabled = 0, last_leaf = __get_cpuid_max(0, nullptr);
    __cpuid(1, a, b, words[CPUID_1_ECX], d);
    __cpuid(0x80000001, a, b, words[CPUID_EXTENDED_ECX], d);
    if (last_leaf >= 7) __cpuid_count(7, 0, a, words[CPUID_7_EBX], c, d);
    if (words[CPUID_1_ECX] & bit_OSXSAVE) __asm__ volatile("xgetbv" : "=a"(enabled), "=d"(d) : "c"(0));
    words[XCR0] = enabled;
}
#else
#include <sys/auxv.h>

static const Architecture HERE = AARCH64;

static void read_words(uint32_t *words) {
    words[HWCAP] = (uint32_t)getauxval(AT_HWCAP);
}
#endif

uint32_t cinch_vector_level;

static bool has(const uint32_t *words, const Feature *feature) {
    return (words[feature->word] & feature->bits) == feature->bits;
}

uint32_t cinch_machine_level(void) {
    uint32_t words[WORDS] = {}, level = 0;
    read_words(words);
    EACH_FEATURE(feature) {
        if (!has(words, feature)) return feature->level - 1;
        level = feature->level;
    }
    return level;
}

[[noreturn]] static void refuse(uint32_t required, const char *target) {
    uint32_t words[WORDS] = {};
    read_words(words);
    fprintf(stderr, "this program was built for %s, and this machine lacks:", target);
    EACH_FEATURE(feature)
    if (feature->level <= required && !has(words, feature)) fprintf(stderr, " %s", feature->name);
    fputc('\n', stderr);
    _exit(UNAVAILABLE_STATUS);
}

static uint32_t lowered(uint32_t level, const char *const *targets) {
    const char *wanted = getenv("CINCH_CPU");
    if (!wanted || !*wanted || strcmp(wanted, "native") == 0) return level;
    for (uint32_t i = 0; targets[i]; i++)
        if (strcmp(wanted, targets[i]) == 0) return i < level ? i : level;
    fputs("warning: CINCH_CPU is ignored, since it is none of:", stderr);
    while (*targets)
        fprintf(stderr, " %s", *targets++);
    fputc('\n', stderr);
    return level;
}

uint32_t cinch_available_level(const char *const *targets) {
    return lowered(cinch_machine_level(), targets);
}

void cinch_admit(uint32_t required, const char *const *targets) {
    uint32_t level = cinch_machine_level();
    if (level < required) refuse(required, targets[required]);
    cinch_vector_level = lowered(level, targets);
}
