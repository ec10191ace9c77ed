// What the files that make system calls share: the buffer in which a call answers, and paths.
#pragma once

#include "system.h"
#include "thread.h"

#include <limits.h>
#include <stddef.h>
#include <string.h>

enum { NEW_FILE_MODE = 0666 };

// Failures for which there is no `errno`.
enum { UNKNOWN_HOST = 4096, NO_NAME_SERVICE };

typedef struct {
    char *bytes;
    size_t length, capacity;
} Answer;

extern thread_local Answer cinch_answer;

bool cinch_make_room(size_t size); // In the answer.

static inline int64_t add_to_answer(const void *bytes, size_t length) {
    size_t size = cinch_answer.length + length + 1;
    if (size > cinch_answer.capacity && !cinch_make_room(size)) return -ENOMEM;
    if (length) memcpy(cinch_answer.bytes + cinch_answer.length, bytes, length);
    cinch_answer.length += length;
    return 0;
}

static inline int64_t outcome(int64_t result) {
    return result < 0 ? -errno : result;
}

// The path as C takes it. Sets `errno` where C could not name it.
bool cinch_path(char path[PATH_MAX], const char *text, int64_t length);

// Moves a new descriptor off the standard ones, through which printed text would reach it. A failure stays.
int cinch_set_apart(int descriptor);

// As `open`, for a descriptor that is set apart and that no other program inherits.
int cinch_open(const char *path, int flags, unsigned mode);
