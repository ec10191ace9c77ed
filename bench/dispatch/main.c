/* A bytecode loop with skewed operation frequencies. See SPEC.md. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#ifndef USUALLY
#define USUALLY(value, expected) (value)
#endif

enum { LENGTH = 1000, CELLS = 256 };

enum {
    ADD, LOAD, STORE, MUL, ROTATE, SAVE, MIX, SUB, XOR, FOLD, SPREAD, COUNT, BUMP, FETCH, GATHER,
    SCATTER, NOT, NEGATE, MASK, MERGE, DIVIDE, REMAINDER, SQUARE, CLEAR
};

static const uint32_t FREQUENCIES[] = {
    700, 110, 60, 40, 20, 15, 10, 8, 6, 5, 4, 3, 3, 2, 2, 2, 2, 2, 1, 1, 1, 1, 1, 1
};

typedef struct {
    uint8_t op, operand;
} Instruction;

static uint64_t rng_state = 42;

static uint32_t next(void) {
    rng_state = (rng_state * 25214903917u + 11) & 0xFFFFFFFFFFFFu;
    return (uint32_t)(rng_state >> 17);
}

static Instruction generate(void) {
    uint8_t op = 0;
    for (uint32_t r = next() % 1000; r >= FREQUENCIES[op]; op++) r -= FREQUENCIES[op];
    return (Instruction){op, (uint8_t)(next() % CELLS)};
}

__attribute__((noinline)) static void run(const Instruction *code, size_t length, long rounds) {
    uint32_t a = 1, b = 2, m[CELLS] = {0};
    for (long round = 0; round < rounds; round++)
        for (size_t at = 0; at < length; at++) {
            uint32_t k = code[at].operand;
            switch (USUALLY(code[at].op, ADD)) {
            case ADD: a = a + k; break;
            case LOAD: a = a ^ m[k]; break;
            case STORE: m[k] = a; break;
            case MUL: a = a * (k | 1); break;
            case ROTATE: a = a << 5 | a >> 27; break;
            case SAVE: b = a; break;
            case MIX: a = a + b; break;
            case SUB: a = a - k; break;
            case XOR: a = a ^ k; break;
            case FOLD: a = a ^ a >> 13; break;
            case SPREAD: a = a ^ a << 7; break;
            case COUNT: b = b + 1; break;
            case BUMP: m[k] = m[k] + b; break;
            case FETCH: b = m[k]; break;
            case GATHER: a = a + m[b & 255]; break;
            case SCATTER: m[b & 255] = a; break;
            case NOT: a = ~a; break;
            case NEGATE: a = 0 - a; break;
            case MASK: b = b & a; break;
            case MERGE: b = b | k; break;
            case DIVIDE: b = a / (k | 1); break;
            case REMAINDER: b = a % (k | 1); break;
            case SQUARE: b = a * a; break;
            case CLEAR: m[k] = 0; break;
            default: __builtin_unreachable();
            }
        }
    printf("result %" PRIu32 " %" PRIu32 "\n", a, b);
}

int main(int argc, char **argv) {
    if (argc != 2) {
        fputs("usage: main SIZE\n", stderr);
        return 2;
    }
    Instruction code[LENGTH];
    for (int i = 0; i < LENGTH; i++) code[i] = generate();
    run(code, LENGTH, strtol(argv[1], NULL, 10));
    return 0;
}
