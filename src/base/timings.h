// Where a build's CPU time went, counting all its threads and the tools that it ran.
#pragma once

#include "base/vec.h"

typedef struct {
    const char *name;
    double seconds;
} Timing;

typedef Vec(Timing) TimingList;

typedef struct {
    Arena *arena;
    double accounted; // The seconds that some stage has been charged with.
    TimingList stages;
    TimingList functions; // A function that is copied into several units has a row for each.
    uint32_t units, reused_units;
} Timings;

// Charges the stage, which is a literal, with the time since the last call. Null timings are left alone.
void timings_charge(Timings *timings, const char *stage);

double thread_seconds(void);
