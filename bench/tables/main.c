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
    int64_t weight, value;
} Item;

static int64_t least(int64_t a, int64_t b) {
    return a < b ? a : b;
}

static int64_t edit_distance(const uint8_t *a, const uint8_t *b, int64_t n) {
    int64_t *previous = calloc(n + 1, sizeof *previous), *current = calloc(n + 1, sizeof *current);
    for (int64_t j = 0; j <= n; j++)
        previous[j] = j;
    for (int64_t i = 0; i < n; i++) {
        current[0] = i + 1;
        for (int64_t j = 1; j <= n; j++)
            current[j] = least(previous[j - 1] + (a[i] != b[j - 1]), least(previous[j], current[j - 1]) + 1);
        int64_t *older = previous;
        previous = current;
        current = older;
    }
    return previous[n];
}

static int64_t knapsack(int64_t capacity, const Item *items, int64_t n) {
    int64_t *best = calloc(capacity + 1, sizeof *best);
    for (int64_t i = 0; i < n; i++) {
        Item item = items[i];
        for (int64_t room = capacity; room >= item.weight; room--) {
            int64_t with = best[room - item.weight] + item.value;
            best[room] = with > best[room] ? with : best[room];
        }
    }
    return best[capacity];
}

int main(int argc, char **argv) {
    int64_t n = argc > 1 ? atoll(argv[1]) : 0;
    uint8_t *texts = malloc(2 * n);
    Item *items = malloc(n * sizeof *items);
    for (int64_t i = 0; i < 2 * n; i++)
        texts[i] = next_random() % 4;
    for (int64_t i = 0; i < n; i++) {
        items[i].weight = 1 + next_random() % 200;
        items[i].value = next_random() % 1000;
    }
    printf("distance %lld value %lld\n", (long long)edit_distance(texts, texts + n, n),
           (long long)knapsack(2 * n, items, n));
}
