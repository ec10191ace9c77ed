#include "opt/profile.h"

#include <stdckdint.h>

void profile_include(Arena *arena, Profile *profile, const ProfileRecord *record) {
    ProfileEntry entry = {record};
    for (uint64_t i = 0; i < record->counters; i++) {
        uint64_t cost = 0;
        bool overflows = ckd_mul(&cost, profile_prices(record)[i], profile_counts(record)[i]);
        entry.cost = profile_add(entry.cost, overflows ? UINT64_MAX : cost);
    }
    profile->cost = profile_add(profile->cost, entry.cost);
    VEC_PUSH(arena, &profile->entries, entry);
}

static int compare_entries(const void *left, const void *right) {
    const ProfileEntry *first = left;
    const ProfileEntry *second = right;
    if (first->cost != second->cost) return first->cost > second->cost ? -1 : 1;
    return strcmp(profile_name(first->record), profile_name(second->record));
}

void profile_rank(Profile *profile, double threshold) {
    VEC_SORT(profile->entries, compare_entries);
    uint64_t above = 0;
    VEC_EACH (entry, profile->entries) {
        entry->is_hot = entry->cost > 0 && (double)above < threshold * (double)profile->cost;
        above = profile_add(above, entry->cost);
    }
}
