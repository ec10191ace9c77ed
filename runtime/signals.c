// Waiting for signals. A handler counts each in an eventfd, so none is lost, whichever thread it reaches.
#include "answer.h"
#include "connection.h"

#include <signal.h>
#include <sys/eventfd.h>
#include <unistd.h>

// In the order of `Signal` in std/Signal.cinch.
static const int NUMBERS[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2};

enum { SIGNAL_COUNT = sizeof NUMBERS / sizeof *NUMBERS };

// A counter is never closed, since a handler on another thread may be about to write to it.
static struct {
    _Atomic int counter;
    pid_t owner; // A process that was forked needs a counter of its own.
    unsigned watchers;
    struct sigaction before;
} caught[SIGNAL_COUNT];

static void count_signal(int number) {
    KEEP_ERRNO;
    for (int i = 0; i < SIGNAL_COUNT; i++)
        if (NUMBERS[i] == number) eventfd_write(caught[i].counter, 1);
}

static bool has(int64_t set, int index) {
    return set >> index & 1;
}

static bool take(int index) {
    return eventfd_read(caught[index].counter, &(eventfd_t){0}) == 0;
}

static int64_t open_counters(int64_t set) {
    for (int i = 0; i < SIGNAL_COUNT; i++) {
        if (!has(set, i) || caught[i].owner == getpid()) continue;
        int counter = cinch_set_apart(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK));
        if (counter < 0) return -errno;
        caught[i].counter = counter;
        caught[i].owner = getpid();
    }
    return 0;
}

int64_t cinch_os_catch(int64_t stream, int64_t number, const char *, int64_t) {
    KEEP_ERRNO;
    HOLD_LOCK;
    int64_t failure = stream ? open_counters(number) : 0;
    for (int i = 0; i < SIGNAL_COUNT && !failure; i++) {
        if (!has(number, i)) continue;
        if (stream && caught[i].watchers++ == 0) {
            take(i);
            sigaction(NUMBERS[i], &(struct sigaction){.sa_handler = count_signal, .sa_flags = SA_RESTART},
                      &caught[i].before);
        } else if (!stream && --caught[i].watchers == 0) {
            sigaction(NUMBERS[i], &caught[i].before, nullptr);
        }
    }
    return failure;
}

static int64_t await_signal(struct pollfd watched[SIGNAL_COUNT + 1]) {
    for (;;) {
        int64_t failure = cinch_await_any(watched, SIGNAL_COUNT, NO_DEADLINE);
        if (failure) return failure;
        for (int i = 0; i < SIGNAL_COUNT; i++)
            if (watched[i].revents && take(i)) return i;
    }
}

// The program may have inherited the signals blocked.
int64_t cinch_os_next_signal(int64_t, int64_t number, const char *, int64_t) {
    KEEP_ERRNO;
    if (number == 0) return -EINVAL;
    struct pollfd watched[SIGNAL_COUNT + 1];
    sigset_t wanted, before;
    sigemptyset(&wanted);
    for (int i = 0; i < SIGNAL_COUNT; i++) {
        watched[i] = (struct pollfd){has(number, i) ? caught[i].counter : -1, POLLIN};
        if (has(number, i)) sigaddset(&wanted, NUMBERS[i]);
    }
    pthread_sigmask(SIG_UNBLOCK, &wanted, &before);
    int64_t result = await_signal(watched);
    pthread_sigmask(SIG_SETMASK, &before, nullptr);
    return result;
}
