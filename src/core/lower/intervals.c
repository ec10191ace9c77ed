#include "core/lower/intervals.h"

#include <stdlib.h>

typedef Vec(uint64_t) Ordinals;

// Maps a value's bits to a number that is ordered as the values are, and back.
static uint64_t ordinal(const Type *type, uint64_t bits) {
    return type->data->is_signed ? bits ^ 1ULL << 63 : bits;
}

static uint64_t last_of(const Pattern *head) {
    return ordinal(head->type, (head->kind == PATTERN_RANGE ? head->last : head->literal).bits);
}

static bool holds_range(PatternList patterns) {
    VEC_EACH (pattern, patterns)
        if ((*pattern)->kind == PATTERN_RANGE || holds_range((*pattern)->children)) return true;
    return false;
}

static void add_starts(Arena *arena, Ordinals *starts, PatternList patterns, uint64_t highest) {
    VEC_EACH (it, patterns) {
        const Pattern *pattern = *it;
        add_starts(arena, starts, pattern->children, highest);
        if (pattern->kind != PATTERN_LITERAL && pattern->kind != PATTERN_RANGE) continue;
        VEC_PUSH(arena, starts, ordinal(pattern->type, pattern->literal.bits));
        if (last_of(pattern) < highest) VEC_PUSH(arena, starts, last_of(pattern) + 1);
    }
}

static int compare_ordinals(const void *left, const void *right) {
    uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

IntervalList intervals_divide(Arena *arena, const Type *type, PatternList patterns) {
    IntervalList intervals = {};
    if (!holds_range(patterns)) return intervals;
    bool is_char = type_builtin(type) == BUILTIN_CHAR, is_signed = type->data->is_signed;
    uint64_t largest = is_char ? LAST_CHAR : UINT64_MAX >> (64 - type->data->bits + is_signed);
    uint64_t highest = ordinal(type, largest);
    Ordinals starts = {};
    VEC_PUSH(arena, &starts, ordinal(type, is_signed ? ~largest : 0));
    add_starts(arena, &starts, patterns, highest);
    qsort(starts.items, starts.len, sizeof *starts.items, compare_ordinals);
    for (uint32_t i = 0; i < starts.len; i++) {
        if (i + 1 < starts.len && starts.items[i + 1] == starts.items[i]) continue;
        uint64_t first = starts.items[i], last = i + 1 < starts.len ? starts.items[i + 1] - 1 : highest;
        if (is_char && first == FIRST_SURROGATE) first = LAST_SURROGATE + 1;
        if (is_char && last == LAST_SURROGATE) last = FIRST_SURROGATE - 1;
        if (first > last) continue;
        VEC_PUSH(arena, &intervals,
                 (Pattern){PATTERN_RANGE, .type = type, .literal.bits = ordinal(type, first),
                           .last.bits = ordinal(type, last)});
    }
    return intervals;
}

static uint32_t count_ending_before(IntervalList intervals, uint64_t limit) {
    uint32_t low = 0;
    for (uint32_t high = intervals.len; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        if (last_of(&intervals.items[middle]) < limit)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

IntervalList intervals_within(IntervalList intervals, const Pattern *head) {
    uint32_t first = count_ending_before(intervals, ordinal(head->type, head->literal.bits));
    return (IntervalList){intervals.items + first, count_ending_before(intervals, last_of(head)) + 1 - first};
}
