// Recorded profiles, and which of their functions are hot.
#pragma once

#include "base/symbol.h"
#include "base/vec.h"
#include "core/profile_file.h"

#define DEFAULT_HOT_THRESHOLD 0.8

typedef struct {
    const ProfileRecord *record;
    uint64_t cost; // Its counts, each at its price. What it calls is not included.
    bool is_hot;
} ProfileEntry;

typedef struct {
    Vec(ProfileEntry) entries;
    uint64_t cost;
} Profile;

void profile_include(Arena *arena, Profile *profile, const ProfileRecord *record);

// Sorts the entries by falling cost. The first are hot, until they hold `threshold` of all the cost.
void profile_rank(Profile *profile, double threshold);
