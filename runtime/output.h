// Writing to C's streams, and saving what they hold when the process ends. The evaluator uses this too.
//
// Output goes through C's own buffers, so it interleaves with what foreign code prints. But glibc drops a
// buffer when a signal or a full pipe interrupts its write, so on Linux these functions empty it themselves.
// Each returns 0 or an `errno`, leaves `errno` alone, and raises no SIGPIPE.
#pragma once

#include <stddef.h>
#include <stdio.h>
#include <sys/types.h>

// Another thread's output never comes between the bytes, nor between them and the line feed.
int cinch_put(FILE *file, const char *bytes, size_t length, bool ends_line);
int cinch_drain(FILE *file);

// Gives the first failure. It does not wait for a thread that is reading.
int cinch_drain_all(void);

// The same as a process dies: it waits only briefly for any other thread.
void cinch_rescue_streams(void);

// Past any buffer, and without the stream's lock. `written` may be null.
int cinch_write_all(int descriptor, const char *bytes, size_t length, size_t *written);

// As C's `write`, with its result and its `errno`.
ssize_t cinch_write_some(int descriptor, const char *bytes, size_t length);

// After a write has failed with EPIPE: saves the other streams, and raises SIGPIPE. It returns if that signal
// is ignored, blocked or handled by a host.
void cinch_end_on_closed_pipe(void);

#ifndef __wasi__
// Only an executable and the evaluator own their process. A library leaves signals and descriptors alone.
extern bool cinch_owns_process;

// Keeps files off the standard descriptors, and has the signals that end the process save its streams.
void cinch_own_process(void);
void cinch_save_on_signal(int number);
bool cinch_signal_is_fatal(int number);   // It would end the process, were it not blocked.
bool cinch_signal_is_request(int number); // It ends a process by default, and comes from no fault.

void cinch_prepare_streams_for_fork(void);
void cinch_forget_input(void); // In the child: what was read ahead is the parent's.
#endif
