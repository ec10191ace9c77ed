#include "cli/ticker.h"

#include "driver/system/files.h"

#include <errno.h>
#include <stdio.h>
#include <time.h>

enum { QUIET_SECONDS = 2 };

static const char ERASE_LINE[] = "\r\x1B[K";

static bool stops_before(Ticker *ticker, struct timespec start, int seconds) {
    start.tv_sec += seconds;
    while (sem_clockwait(&ticker->stopped, CLOCK_MONOTONIC, &start) != 0)
        if (errno != EINTR) return false;
    return true;
}

static void *tick(void *user) {
    Ticker *ticker = user;
    const BuildProgress *progress = ticker->progress;
    struct timespec start;
    clock_gettime(CLOCK_MONOTONIC, &start);
    int seconds = QUIET_SECONDS;
    for (; !stops_before(ticker, start, seconds); seconds++) {
        unsigned done = progress->done, total = progress->total;
        fprintf(stderr, "%s%d s: %s", ERASE_LINE, seconds, progress->stage);
        if (total > 1) fprintf(stderr, ", %u%%", 100 * done / total);
    }
    if (seconds > QUIET_SECONDS) fputs(ERASE_LINE, stderr);
    return nullptr;
}

void ticker_start(Ticker *ticker, const BuildProgress *progress) {
    *ticker = (Ticker){progress};
    if (!progress) return;
    sem_init(&ticker->stopped, 0, 0);
    // Signals are for the compiler's thread, which can put them off.
    sigset_t signals;
    signals_hold(&signals);
    if (pthread_create(&ticker->thread, nullptr, tick, ticker) != 0) ticker->progress = nullptr;
    signals_release(&signals);
}

void ticker_stop(Ticker *ticker) {
    if (!ticker->progress) return;
    sem_post(&ticker->stopped);
    pthread_join(ticker->thread, nullptr);
    sem_destroy(&ticker->stopped);
}
