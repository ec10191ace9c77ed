// "Did you mean": the candidate nearest to a misspelt word, if any is near enough.
#pragma once

#include <stddef.h>

// Start one with `(Suggestion){.wanted = word}`, offer each candidate, then read `best`.
typedef struct {
    const char *wanted;
    const char *best; // Null until a candidate is near enough. The first of equals wins.
    size_t distance;
    bool looks_same; // `best` is the word itself, with its accents encoded in another way.
} Suggestion;

void suggestion_offer(Suggestion *suggestion, const char *candidate);
