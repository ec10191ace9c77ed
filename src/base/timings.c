#include "base/timings.h"

#include <string.h>
#include <sys/resource.h>
#include <time.h>

static double clock_seconds(clockid_t clock) {
    struct timespec now = {};
    clock_gettime(clock, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

double thread_seconds(void) {
    return clock_seconds(CLOCK_THREAD_CPUTIME_ID);
}

static double children_seconds(void) {
    struct rusage usage = {};
    getrusage(RUSAGE_CHILDREN, &usage);
    return (double)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec)
           + (double)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1e6;
}

void timings_charge(Timings *timings, const char *stage) {
    if (!timings) return;
    double now = clock_seconds(CLOCK_PROCESS_CPUTIME_ID) + children_seconds();
    double seconds = now - timings->accounted;
    timings->accounted = now;
    VEC_EACH (known, timings->stages) {
        if (strcmp(known->name, stage) != 0) continue;
        known->seconds += seconds;
        return;
    }
    VEC_PUSH(timings->arena, &timings->stages, (Timing){stage, seconds});
}
