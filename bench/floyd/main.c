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

int main(int argc, char **argv) {
    int64_t n = argc > 1 ? atoll(argv[1]) : 0, total = 0;
    int64_t **distance = malloc(n * sizeof *distance);
    for (int64_t i = 0; i < n; i++) {
        distance[i] = malloc(n * sizeof **distance);
        for (int64_t j = 0; j < n; j++)
            distance[i][j] = 1 + next_random() % 1000;
    }
    for (int64_t k = 0; k < n; k++)
        for (int64_t i = 0; i < n; i++)
            for (int64_t j = 0; j < n; j++) {
                int64_t through = distance[i][k] + distance[k][j];
                if (through < distance[i][j]) distance[i][j] = through;
            }
    for (int64_t i = 0; i < n; i++)
        for (int64_t j = 0; j < n; j++)
            total += distance[i][j];
    printf("total %lld\n", (long long)total);
}
