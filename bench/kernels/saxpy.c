/* OpenBLAS's saxpy on SIZE numbers, ROUNDS times, as examples/saxpy.cinch does. */
#include <cblas.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv) {
    if (argc != 3) return 2;
    long size = atol(argv[1]), rounds = atol(argv[2]), total = 0;
    float *xs = malloc(size * sizeof *xs), *ys = calloc(size, sizeof *ys);
    if (!xs || !ys) abort();
    openblas_set_num_threads(1);
    for (long i = 0; i < size; i++) xs[i] = i % 8;
    for (long round = 0; round < rounds; round++) cblas_saxpy(size, round % 2 ? -1 : 2, xs, 1, ys, 1);
    for (long i = 0; i < size; i++) total += (long)ys[i];
    printf("%ld\n", total);
}
