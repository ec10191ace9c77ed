// Shows the progress of a long build, on one line of the terminal that it erases at the end.
#pragma once

#include "base/progress.h"

#include <pthread.h>
#include <semaphore.h>

typedef struct {
    const BuildProgress *progress; // Null unless the thread runs.
    pthread_t thread;
    sem_t stopped;
} Ticker;

// Nothing else may write to the terminal until it is stopped. With a null `progress` it does nothing.
void ticker_start(Ticker *ticker, const BuildProgress *progress);
void ticker_stop(Ticker *ticker);
