#include "prove/interrupt.h"

#include <unistd.h>

enum { STATUS_OF_SIGNAL = 128 };

static void *await_interrupt(void *user) {
    const InterruptWatch *watch = user;
    sigset_t interrupt, mask = watch->before;
    sigemptyset(&interrupt);
    sigaddset(&interrupt, SIGINT);
    sigaddset(&mask, SIGINT);
    pthread_sigmask(SIG_SETMASK, &mask, nullptr);
    for (siginfo_t info;;) {
        if (sigwaitinfo(&interrupt, &info) < 0) continue;
        if (info.si_pid == getpid()) return nullptr;
        if (watch->is_fatal) break;
    }
    signal(SIGINT, SIG_DFL);
    pthread_sigmask(SIG_UNBLOCK, &interrupt, nullptr);
    raise(SIGINT);
    _exit(STATUS_OF_SIGNAL + SIGINT);
}

void interrupt_watch_start(InterruptWatch *watch) {
    struct sigaction action;
    sigaction(SIGINT, nullptr, &action);
    watch->is_fatal = action.sa_handler == SIG_DFL;
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &watch->before);
    watch->is_running = pthread_create(&watch->thread, nullptr, await_interrupt, watch) == 0;
}

void interrupt_watch_stop(InterruptWatch *watch) {
    if (watch->is_running) {
        pthread_kill(watch->thread, SIGINT);
        pthread_join(watch->thread, nullptr);
    }
    pthread_sigmask(SIG_SETMASK, &watch->before, nullptr);
}
