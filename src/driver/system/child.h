// Running a child so that nothing which it starts outlives the compiler.
//
// A keeper process stands between the two, and adopts every orphan below it. When time is up, or a signal is
// about to end the compiler, or the compiler is gone, the keeper stops all its descendants. They stay in the
// compiler's process group, so the terminal's keys reach them.
#pragma once

#include "base/text.h"

typedef struct {
    // Runs in the child. It returns only on failure, with an `errno` value.
    int (*start)(void *user);
    void *user;
    bool is_captured; // It has no input, and its two streams are collected.
    bool is_swept;    // What it leaves running is stopped even after a normal end.
    uint32_t seconds; // 0 for no limit.
    size_t kept;      // Of a longer output, between this much and twice it is kept, from the end. 0 for all.
} Child;

typedef struct {
    int error;  // Why it did not start, or 0.
    int status; // As `waitpid` gives it.
    bool is_late;
    Text output;
} ChildEnd;

ChildEnd child_run(Arena *arena, Child child);
