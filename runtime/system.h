// The calls to the operating system, which core/system.def describes. They need nothing but libc, so the
// compiler links them too, for its evaluator.
#pragma once

#include <stdint.h>

typedef struct {
    const char *bytes;
    int64_t length;
} Bytes;

typedef int64_t SystemCall(int64_t stream, int64_t number, const char *text, int64_t length);

#define SYSTEM(NAME, name) SystemCall cinch_##name;
#include "core/system.def"
#undef SYSTEM

Bytes cinch_os_answer(void);
void cinch_os_set_answer(const char *text);
void cinch_os_free_answer(void);

// Unpredictable, never 0, and the same throughout a run.
uint64_t cinch_hash_seed(void);

// Tells the supervisor, if there is one, that this process has come as far as waiting for something.
void cinch_os_started(void);
