/* Looks for the last of SIZE bytes, ROUNDS times, from each of 64 alignments in turn. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int main(int argc, char **argv) {
    if (argc != 3) return 2;
    long size = atol(argv[1]), rounds = atol(argv[2]), total = 0;
    unsigned char *bytes = malloc(size + 63);
    if (!bytes) abort();
    for (long i = 0; i < size + 63; i++) bytes[i] = i - size + 2 > 0 ? i - size + 2 : 0;
    for (long round = 0; round < rounds; round++) {
        long start = round & 63;
        unsigned char *found = memchr(bytes + start, start + 1, size);
        total += found ? found - (bytes + start) : 0;
    }
    printf("%ld\n", total);
}
