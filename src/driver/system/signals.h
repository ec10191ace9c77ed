// What a process inherits, and the signals that end it. The compiler installs no handler for them: it dies at
// once, except while it holds them off to tidy up.
#pragma once

#include <signal.h>

// Call it first. Afterwards no signal is blocked, children can be waited for, and no file can be opened as a
// standard stream: one that was closed still fails when it is used, and is closed again by an exec.
void inheritance_settle(void);

// For a new child. It ignores only what `nohup` and a shell's `&` ask for, and blocks nothing.
void signals_reset(void);

// Between these two, a signal that would end the process waits, and so leaves nothing behind.
void signals_hold(sigset_t *before);
void signals_release(const sigset_t *before);

// Those that can be caught, and would end the process as things stand.
sigset_t signals_fatal(void);
