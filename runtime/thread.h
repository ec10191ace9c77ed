// Living among threads: the runtime's one lock, and giving back what a thread holds when it ends or when the
// library is unloaded. Only scopes.c and pool.c, which start threads, have locks of their own.
#pragma once

#include <stddef.h>

#ifndef CINCH_BARE
#include <errno.h>
#endif

#if defined(__wasi__) || defined(CINCH_BARE)
static inline bool has_threads(void) {
    return false;
}
#else
#include <sys/single_threaded.h>

static inline bool has_threads(void) {
    return !__libc_single_threaded;
}
#endif

// Guards all that threads share. Its holder may take it again.
void cinch_lock(void);
void cinch_unlock(void);

// A thread's values are released, then its cycles collected, and then its memory freed.
typedef enum { ENDS_VALUES, ENDS_CYCLES, ENDS_MEMORY, END_STAGES } EndStage;

// `end` runs once, the newest of a stage first. If the library is unloaded before this thread ends, another
// thread runs it, so it must reach this thread's variables through `data`.
typedef void Ender(void *data);
void cinch_at_thread_end(EndStage stage, Ender *end, void *data);

// `release` ends a value that belongs to no thread. Naming it again changes nothing.
void cinch_at_end(void (*release)(void));

// Releases this thread's values, and those of no thread.
void cinch_end_values(void);

extern bool cinch_is_unloading; // The library is, and so no other thread runs its code.

// Gives idle memory back to the system. It is null until this thread has taken much.
extern thread_local void (*cinch_tidy)(void);

// Called where a thread may stop allocating for long: it calls the system, or returns to its host.
void cinch_pause(void);

// Gives the blocks that this thread has freed for others back to them: all, or only if a glance finds some.
// It is null until the thread shares its heap.
extern thread_local void (*cinch_hand_back)(bool is_thorough);

// scopes.c. The first two give 0 or an `errno`. `run` gets a copy of the packet.
int cinch_threads_begin(void);
int cinch_spawn(void (*run)(void *packet), const void *packet, size_t size, size_t align);
void cinch_threads_end(int cancels);

// A descriptor that becomes readable when this thread's `threads` block is cancelled; -1 outside any.
int cinch_cancel_descriptor(void);

#ifndef CINCH_BARE
static inline void restore_errno(const int *saved) {
    errno = *saved;
}
#endif

static inline void release_lock(const bool *is_held) {
    if (*is_held) cinch_unlock();
}

static inline bool take_lock(void) {
    if (!has_threads()) return false;
    cinch_lock();
    return true;
}

// Each lasts to the end of its block. The program may be about to read the `errno` of a foreign call, so
// whatever calls libc keeps it.
#ifdef CINCH_BARE
#define KEEP_ERRNO
#else
#define KEEP_ERRNO [[gnu::cleanup(restore_errno), maybe_unused]] const int kept_errno = errno
#endif
#define HOLD_LOCK [[gnu::cleanup(release_lock), maybe_unused]] const bool holds_lock = take_lock()
