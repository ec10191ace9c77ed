// The programs of Programs.cinch, with OpenMP.
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int64_t draw(uint64_t *state) {
  *state = *state * 6364136223846793005u + 1442695040888963407u;
  return *state >> 33;
}

static int64_t escape_time(double re, double im) {
  double x = 0, y = 0;
  int64_t steps = 0;
  for (; steps < 1000 && x * x + y * y <= 4; steps++) {
    double next = x * x - y * y + re;
    y = 2 * x * y + im;
    x = next;
  }
  return steps;
}

static int64_t fractal(int64_t n) {
  int64_t total = 0;
#pragma omp parallel for schedule(dynamic) reduction(+ : total)
  for (int64_t i = 0; i < n; i++)
    for (int64_t j = 0; j < n; j++) total += escape_time(3.0 * j / n - 2, 3.0 * i / n - 1);
  return total;
}

static double *multiply(int64_t n, const double *a, const double *b) {
  double *c = calloc(n * n, sizeof *c);
#pragma omp parallel for schedule(dynamic, 4)
  for (int64_t i = 0; i < n; i++)
    for (int64_t k = 0; k < n; k++) {
      double factor = a[i * n + k];
      for (int64_t j = 0; j < n; j++) c[i * n + j] += factor * b[k * n + j];
    }
  return c;
}

static int64_t matrices(int64_t n) {
  uint64_t state = 42, digest = 0, bits;
  double *a = malloc(n * n * sizeof *a), *b = malloc(n * n * sizeof *b);
  for (int64_t i = 0; i < n * n; i++) a[i] = (draw(&state) % 1000) / 1000.0;
  for (int64_t i = 0; i < n * n; i++) b[i] = (draw(&state) % 1000) / (500.0 * n);
  for (int round = 0; round < 20; round++) {
    double *c = multiply(n, a, b);
    free(a);
    a = c;
  }
  for (int64_t i = 0; i < n * n; i++) {
    memcpy(&bits, &a[i], 8);
    digest = 31 * digest + bits;
  }
  return digest;
}

enum { SHORT_RUN = 12, LEAST_TASK = 1 << 15 };

static void merge(int64_t *to, const int64_t *left, int64_t m, const int64_t *right, int64_t n) {
  if (m > LEAST_TASK && n > 0) {
    int64_t low = 0, high = n;
    while (low < high) {
      int64_t middle = (low + high) / 2;
      if (right[middle] < left[m / 2]) low = middle + 1;
      else high = middle;
    }
#pragma omp task
    merge(to, left, m / 2, right, low);
    merge(to + m / 2 + low, left + m / 2, m - m / 2, right + low, n - low);
#pragma omp taskwait
    return;
  }
  int64_t i = 0, j = 0;
  while (i < m && j < n) {
    int from_right = right[j] < left[i];
    to[i + j] = from_right ? right[j] : left[i];
    j += from_right;
    i += 1 - from_right;
  }
  memcpy(to + i + j, left + i, (m - i) * sizeof *to);
  memcpy(to + m + j, right + j, (n - j) * sizeof *to);
}

// Both arrays hold the same elements, and take turns as the source.
static void merge_sort(int64_t *scratch, int64_t *sorted, int64_t n) {
  if (n <= SHORT_RUN) {
    for (int64_t i = 1; i < n; i++) {
      int64_t x = sorted[i], j = i;
      for (; j > 0 && x < sorted[j - 1]; j--) sorted[j] = sorted[j - 1];
      sorted[j] = x;
    }
    return;
  }
  if (n > LEAST_TASK) {
#pragma omp task
    merge_sort(sorted, scratch, n / 2);
    merge_sort(sorted + n / 2, scratch + n / 2, n - n / 2);
#pragma omp taskwait
  } else {
    merge_sort(sorted, scratch, n / 2);
    merge_sort(sorted + n / 2, scratch + n / 2, n - n / 2);
  }
  merge(sorted, scratch, n / 2, scratch + n / 2, n - n / 2);
}

static int64_t sorting(int64_t n) {
  uint64_t state = 42, digest = 0;
  int64_t *xs = malloc(n * sizeof *xs), *scratch = malloc(n * sizeof *xs);
  for (int64_t i = 0; i < n; i++) xs[i] = draw(&state);
#pragma omp parallel for
  for (int64_t i = 0; i < n; i++) scratch[i] = xs[i];
#pragma omp parallel
#pragma omp single
  merge_sort(scratch, xs, n);
  for (int64_t i = 0; i < n; i++) digest = 31 * digest + xs[i];
  return digest;
}

typedef struct Tree {
  struct Tree *left, *right;
  int64_t key;
} Tree;

static Tree *node(Tree *left, int64_t key, Tree *right) {
  Tree *tree = malloc(sizeof *tree);
  *tree = (Tree){left, right, key};
  return tree;
}

static Tree *balanced(int64_t low, int64_t high) {
  if (low >= high) return NULL;
  int64_t middle = (low + high) / 2;
  return node(balanced(low, middle), 3 * middle, balanced(middle + 1, high));
}

static int64_t floor_of(int64_t wanted, int64_t best, const Tree *tree) {
  while (tree) {
    if (wanted < tree->key) {
      tree = tree->left;
    } else {
      best = tree->key;
      tree = tree->right;
    }
  }
  return best;
}

static void insert(int64_t key, Tree **link) {
  while (*link) link = key < (*link)->key ? &(*link)->left : &(*link)->right;
  *link = node(NULL, key, NULL);
}

static int64_t weigh(int64_t depth, const Tree *tree) {
  return tree ? weigh(depth + 1, tree->left) + depth * tree->key + weigh(depth + 1, tree->right) : 0;
}

static void release(Tree *tree) {
  if (!tree) return;
  release(tree->left);
  release(tree->right);
  free(tree);
}

static int64_t trees(int64_t n) {
  const Tree *shared = balanced(0, 30000);
  int64_t total = 0;
#pragma omp parallel for schedule(dynamic, 16) reduction(+ : total)
  for (int64_t i = 0; i < n; i++) {
    uint64_t state = i;
    Tree *own = NULL;
    for (int round = 0; round < 200; round++) insert(floor_of(draw(&state) % 90000, 0, shared), &own);
    total += weigh(1, own);
    release(own);
  }
  return total;
}

int main(int argc, char **argv) {
  if (argc != 3) return 2;
  int64_t (*chosen)(int64_t) = !strcmp(argv[1], "fractal")    ? fractal
                               : !strcmp(argv[1], "matrices") ? matrices
                               : !strcmp(argv[1], "sorting")  ? sorting
                                                              : trees;
  printf("%" PRId64 "\n", chosen(atoll(argv[2])));
}
