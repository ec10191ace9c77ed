#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static uint64_t state = 42;

static int64_t next_random(void) {
    state = state * 6364136223846793005u + 1442695040888963407u;
    return (int64_t)(state >> 33);
}

typedef struct {
    uint8_t *bytes;
    int64_t length, capacity;
} Buffer;

static void push(Buffer *buffer, uint8_t byte) {
    if (buffer->length == buffer->capacity) {
        buffer->capacity = 2 * buffer->capacity + 16;
        buffer->bytes = realloc(buffer->bytes, buffer->capacity);
    }
    buffer->bytes[buffer->length++] = byte;
}

static Buffer compress(const uint8_t *input, int64_t size) {
    int64_t table[4096];
    memset(table, -1, sizeof table);
    Buffer out = {0};
    for (int64_t start = 0, i = 0; i < size;) {
        int64_t length = 0, distance = 0;
        if (i + 4 <= size) {
            int64_t key = (input[i] * 961 + input[i + 1] * 131 + input[i + 2] * 31 + input[i + 3]) % 4096;
            int64_t earlier = table[key];
            table[key] = i;
            if (earlier >= 0 && i - earlier < 65536) {
                distance = i - earlier;
                while (length < 131 && i + length < size && input[earlier + length] == input[i + length])
                    length++;
            }
        }
        if (length < 4) i++;
        if (i > start && (length >= 4 || i - start == 128 || i == size)) {
            push(&out, i - start - 1);
            for (; start < i; start++)
                push(&out, input[start]);
        }
        if (length >= 4) {
            push(&out, 128 + length - 4);
            push(&out, distance >> 8);
            push(&out, distance);
            start = i += length;
        }
    }
    return out;
}

static Buffer expand(Buffer packed) {
    Buffer out = {0};
    for (int64_t i = 0; i < packed.length;) {
        int64_t token = packed.bytes[i];
        if (token < 128) {
            for (int64_t j = 0; j <= token; j++)
                push(&out, packed.bytes[i + 1 + j]);
            i += token + 2;
        } else {
            int64_t from = out.length - (packed.bytes[i + 1] * 256 + packed.bytes[i + 2]);
            for (int64_t j = 0; j < token - 124; j++)
                push(&out, out.bytes[from + j]);
            i += 3;
        }
    }
    return out;
}

static int64_t adler(Buffer buffer) {
    uint32_t a = 1, b = 0;
    for (int64_t i = 0; i < buffer.length; i++) {
        a = (a + buffer.bytes[i]) % 65521;
        b = (b + a) % 65521;
    }
    return (int64_t)b * 65536 + a;
}

int main(int argc, char **argv) {
    enum { SIZE = 1000000 };
    int64_t n = argc > 1 ? atoll(argv[1]) : 0, packed = 0, check = 0;
    uint8_t *text = malloc(SIZE);
    for (int64_t i = 0; i < SIZE; i++)
        text[i] = 97 + next_random() % 3;
    for (int64_t round = 0; round < n; round++) {
        Buffer small = compress(text + round, SIZE - round), whole = expand(small);
        packed += small.length;
        check += adler(whole);
        free(small.bytes);
        free(whole.bytes);
    }
    printf("packed %lld check %lld\n", (long long)packed, (long long)check);
}
