// How far a compilation has come, for another thread to show.
#pragma once

#include <stdatomic.h>

typedef struct {
    _Atomic(const char *) stage;
    atomic_uint done, total; // Of its parts, where it counts them.
} BuildProgress;

// `stage` is a literal.
static inline void progress_enter(BuildProgress *progress, const char *stage, unsigned total) {
    progress->done = 0;
    progress->total = total;
    progress->stage = stage;
}
