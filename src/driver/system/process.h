// Other programs, started by argument vector and never through a shell.
#pragma once

#include "base/text.h"
#include "driver/options.h"
#include "driver/system/child.h"

#include <signal.h>

// Runs `command` in the C locale, and collects both its streams in `output`. If it cannot be started,
// `output` says why. True if it exited with 0.
bool process_run(Arena *arena, StringList command, Text *output);

// Replaces this process with the executable `image`, which `launcher` runs unless it is empty. Returns an
// `errno` value, and only on failure.
int process_become(Arena *arena, StringList launcher, Text image, const char *name, StringList arguments);

typedef struct {
    const char *folder;
    const char *setting; // `NAME=value`, for its environment.
    uint32_t seconds;    // After that long it is stopped, unless this is 0.
    StringList launcher;
} Isolation;

// Runs the executable `image` with no input, keeps the last part of both its streams, and stops whatever it
// leaves running.
ChildEnd process_isolate(Arena *arena, Text image, Isolation isolation);

// A private folder for tools' files. Signals wait until it is removed, so that an interrupt leaves nothing
// behind.
typedef struct {
    const char *path;
    sigset_t signals;
} Scratch;

// Returns 0 or an `errno` value.
int scratch_open(Arena *arena, Scratch *scratch);
int scratch_open_in(Arena *arena, const char *parent, Scratch *scratch);
void scratch_close(const Scratch *scratch);
