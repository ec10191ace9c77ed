// Growable arrays in an arena. The zero value is an empty vector.
#pragma once

#include "base/arena.h"

#include <stdint.h>
#include <stdlib.h>

// Name each use: `typedef Vec(Point) PointList;`.
#define Vec(T)             \
    struct {               \
        typeof(T) *items;  \
        uint32_t len, cap; \
    }

// Moves the items to a larger block. The old block stays readable until the arena goes.
[[gnu::returns_nonnull]] void *vec_grow(Arena *arena, const void *items, uint32_t len, uint32_t *cap,
                                        size_t item_size);

// The item is evaluated first, so computing it may itself push to the vector.
#define VEC_PUSH(arena, vec, ...)                                                                      \
    do {                                                                                               \
        typeof(*(vec)->items) vec_item_ = (__VA_ARGS__);                                               \
        typeof(vec) vec_ = (vec);                                                                      \
        if (vec_->len >= vec_->cap)                                                                    \
            vec_->items = (typeof(vec_->items))vec_grow((arena), (const void *)vec_->items, vec_->len, \
                                                        &vec_->cap, sizeof(typeof(*vec_->items)));     \
        vec_->items[vec_->len++] = vec_item_;                                                          \
    } while (0)

// Gives the vector a block of its own, where it is a copy of another.
#define VEC_UNSHARE(arena, vec)                                                                        \
    ((vec)->cap = (vec)->len,                                                                          \
     (vec)->items = (vec)->len ? (typeof((vec)->items))arena_copy((arena), (const void *)(vec)->items, \
                                                                  (vec)->len * sizeof *(vec)->items)   \
                               : nullptr)

static inline int compare_numbers(uint32_t left, uint32_t right) {
    return (left > right) - (left < right);
}

// `qsort` may not be given the null of an empty vector.
#define VEC_SORT(vec, compare) \
    ((vec).len ? qsort((void *)(vec).items, (vec).len, sizeof(typeof(*(vec).items)), compare) : (void)0)

#define VEC_POP(vec) ((vec)->items[--(vec)->len])
#define VEC_LAST(vec) ((vec).items[(vec).len - 1])

// `it` points at each item in turn. Items pushed during the loop are not visited.
#define VEC_EACH(it, vec) \
    for (typeof(*(vec).items) *it = (vec).items, *it##_end = it + (vec).len; it != it##_end; it++)
