// What the two files that start threads share.
#pragma once

#include <pthread.h>

// As `pthread_create`, with as much stack as the first thread may have.
int cinch_start_thread(pthread_t *thread, void *(*run)(void *), void *argument);
