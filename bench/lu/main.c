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

static double *solve(double **a, int64_t n) {
    for (int64_t k = 0; k < n; k++) {
        int64_t pivot = k;
        for (int64_t i = k + 1; i < n; i++)
            if (fabs(a[i][k]) > fabs(a[pivot][k])) pivot = i;
        double *row = a[pivot];
        a[pivot] = a[k];
        a[k] = row;
        for (int64_t i = k + 1; i < n; i++) {
            double factor = a[i][k] / a[k][k];
            for (int64_t j = k; j <= n; j++)
                a[i][j] -= factor * a[k][j];
        }
    }
    double *x = calloc(n, sizeof *x);
    for (int64_t i = n - 1; i >= 0; i--) {
        double rest = a[i][n];
        for (int64_t j = i + 1; j < n; j++)
            rest -= a[i][j] * x[j];
        x[i] = rest / a[i][i];
    }
    return x;
}

int main(int argc, char **argv) {
    int64_t n = argc > 1 ? atoll(argv[1]) : 0;
    double **a = malloc(n * sizeof *a);
    for (int64_t i = 0; i < n; i++) {
        a[i] = malloc((n + 1) * sizeof **a);
        for (int64_t j = 0; j <= n; j++)
            a[i][j] = (double)(next_random() % 1000) / 1000;
    }
    double *x = solve(a, n);
    uint64_t hash = 0, bits;
    for (int64_t i = 0; i < n; i++) {
        memcpy(&bits, &x[i], sizeof bits);
        hash = 31 * hash + bits;
    }
    printf("bits %llu\n", (unsigned long long)hash);
}
