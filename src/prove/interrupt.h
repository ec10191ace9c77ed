// Keeping signals away from Z3, which would take Ctrl-C for itself and answer "unknown", and whose threads
// would go on receiving signals that the compiler means to hold off.
//
// Between these two calls, a thread stands in for the caller, and signals have their usual effect. An
// interrupt that the process handles or ignores has none.
#pragma once

#include <pthread.h>
#include <signal.h>

typedef struct {
    pthread_t thread;
    sigset_t before;
    bool is_running, is_fatal;
} InterruptWatch;

void interrupt_watch_start(InterruptWatch *watch);
void interrupt_watch_stop(InterruptWatch *watch);
