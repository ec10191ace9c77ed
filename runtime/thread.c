#include "thread.h"

#include <stdlib.h>

#ifndef __wasi__
#include <pthread.h>
#endif

typedef struct Duty {
    struct Duty *next;
    Ender *end;
    void *data;
} Duty;

typedef struct Thread {
    struct Thread *next, **link;
    Duty *duties[END_STAGES];
} Thread;

typedef struct Finaliser {
    struct Finaliser *next;
    void (*release)(void);
} Finaliser;

bool cinch_is_unloading;
thread_local void (*cinch_tidy)(void);
thread_local void (*cinch_hand_back)(bool is_thorough);

static thread_local Thread *self;
static Finaliser *finalisers;

void cinch_pause(void) {
    if (cinch_tidy) cinch_tidy();
}

static void run_duties(Thread *thread, EndStage stage) {
    while (thread->duties[stage]) {
        Duty duty = *thread->duties[stage];
        free(thread->duties[stage]);
        thread->duties[stage] = duty.next;
        duty.end(duty.data);
    }
}

void cinch_end_values(void) {
    while (finalisers) {
        Finaliser finaliser = *finalisers;
        free(finalisers);
        finalisers = finaliser.next;
        finaliser.release();
    }
    if (self) run_duties(self, ENDS_VALUES);
    if (self) run_duties(self, ENDS_CYCLES);
}

#ifdef __wasi__

void cinch_lock(void) {
}

void cinch_unlock(void) {
}

static bool enrol(void) {
    static Thread only;
    self = &only;
    return true;
}

#else

// The C++ ABI's `atexit`, whose handlers run at exit or when their owner is finalised, as by `dlclose`.
extern int add_exit_handler(void (*handler)(void *), void *data, void *owner) __asm__("__cxa_atexit");
extern void finalise(void *owner) __asm__("__cxa_finalize");

static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static pthread_key_t key;
static Thread *threads;
static bool is_set_up, has_key, is_exiting;

void cinch_lock(void) {
    pthread_mutex_lock(&lock);
}

void cinch_unlock(void) {
    pthread_mutex_unlock(&lock);
}

static void link_thread(Thread *thread) {
    thread->next = threads;
    thread->link = &threads;
    if (threads) threads->link = &thread->next;
    threads = thread;
}

static void end_thread(void *ended) {
    Thread *thread = ended;
    for (EndStage stage = 0; stage < END_STAGES; stage++)
        run_duties(thread, stage);
    HOLD_LOCK;
    *thread->link = thread->next;
    if (thread->next) thread->next->link = thread->link;
    if (thread == self) self = nullptr;
    free(thread);
}

static void after_fork(void) {
    lock = (pthread_mutex_t)PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
    threads = nullptr;
    if (self) link_thread(self);
}

static void note_exit(void *) {
    is_exiting = true;
}

// At exit other threads may still be at work, so nothing is freed. `note_exit` runs before this only then.
static void unload(void) {
    if (is_exiting) return;
    cinch_is_unloading = true;
    finalise(&is_exiting);
    for (Thread *thread = threads; thread; thread = thread->next)
        if (thread != self) run_duties(thread, ENDS_CYCLES);
    for (Thread *thread = threads; thread; thread = thread->next)
        run_duties(thread, ENDS_VALUES);
    cinch_end_values();
    if (has_key) pthread_key_delete(key);
    has_key = false;
    while (threads)
        end_thread(threads);
}

static void set_up(void) {
    is_set_up = true;
    has_key = pthread_key_create(&key, end_thread) == 0;
    pthread_atfork(cinch_lock, cinch_unlock, after_fork);
    atexit(unload);
    add_exit_handler(note_exit, nullptr, &is_exiting);
}

static bool enrol(void) {
    HOLD_LOCK;
    if (!is_set_up) set_up();
    self = has_key ? calloc(1, sizeof *self) : nullptr;
    if (!self) return false;
    link_thread(self);
    pthread_setspecific(key, self);
    return true;
}

#endif

// Without memory for the record, the duty is left undone.
void cinch_at_thread_end(EndStage stage, Ender *end, void *data) {
    KEEP_ERRNO;
    Duty *duty = self || enrol() ? malloc(sizeof *duty) : nullptr;
    if (!duty) return;
    *duty = (Duty){self->duties[stage], end, data};
    self->duties[stage] = duty;
}

void cinch_at_end(void (*release)(void)) {
    KEEP_ERRNO;
    HOLD_LOCK;
    for (const Finaliser *known = finalisers; known; known = known->next)
        if (known->release == release) return;
    Finaliser *finaliser = self || enrol() ? malloc(sizeof *finaliser) : nullptr;
    if (!finaliser) return;
    *finaliser = (Finaliser){finalisers, release};
    finalisers = finaliser;
}
