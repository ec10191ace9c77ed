// The file that holds one module's profile. The runtime includes this header too: it depends on nothing.
//
// A file is 64-bit words in the machine's order: a ProfileHeader, then a record for each function, in the
// order of their names. A record is a ProfileRecord, the name padded with zeros to whole words, a price for
// each counter, and the counters. The first counts entries; the rest count the alternatives of each decision
// in turn. A price is the work that one count stands for.
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define PROFILE_MAGIC "CINCHPGO"
#define PROFILE_SUFFIX ".profile"
#define PROFILE_FOLDER_VARIABLE "CINCH_PROFILE_DIR"

enum { PROFILE_VERSION = 1, PROFILE_MAX_BYTES = 1 << 30 };

typedef struct {
    char magic[8];
    uint64_t version;
    uint64_t size;     // In bytes, of the whole file.
    uint64_t checksum; // Of the records.
} ProfileHeader;

typedef struct {
    uint64_t name_length, counters;
    uint64_t hash;            // Of the function's code.
    uint64_t definition_hash; // The same in every clone and lambda of one definition; 0 in the library.
    uint64_t solver_steps;    // Spent on that definition by the build that recorded.
    uint64_t words[];
} ProfileRecord;

static inline uint64_t *profile_prices(const ProfileRecord *record) {
    return (uint64_t *)record->words + record->name_length / 8 + 1;
}

static inline uint64_t *profile_counts(const ProfileRecord *record) {
    return profile_prices(record) + record->counters;
}

static inline const char *profile_name(const ProfileRecord *record) {
    return (const char *)record->words;
}

static inline ProfileRecord *profile_first(const ProfileHeader *file) {
    return (ProfileRecord *)(file + 1);
}

static inline ProfileRecord *profile_next(const ProfileRecord *record) {
    return (ProfileRecord *)(profile_counts(record) + record->counters);
}

static inline ProfileRecord *profile_end(const ProfileHeader *file) {
    return (ProfileRecord *)((const char *)file + file->size);
}

static inline uint64_t profile_checksum(const ProfileHeader *file) {
    uint64_t sum = file->size;
    for (const uint64_t *word = (const uint64_t *)(file + 1); word < (const uint64_t *)profile_end(file);
         word++)
        sum = ((sum << 23 | sum >> 41) ^ *word) * 0x9E3779B97F4A7C15U;
    return sum;
}

static inline bool profile_record_fits(const ProfileRecord *record, const ProfileRecord *end) {
    size_t room = (size_t)((const char *)end - (const char *)record);
    return room >= sizeof *record && record->name_length < room && record->counters < room
           && record->counters > 0
           && sizeof *record + 8 * (record->name_length / 8 + 1 + 2 * record->counters) <= room
           && profile_name(record)[record->name_length] == 0;
}

// What is wrong with these `size` bytes as a profile, or null if nothing is.
static inline const char *profile_fault(const ProfileHeader *file, size_t size) {
    if (size > 0 && memcmp(file, PROFILE_MAGIC, size < sizeof file->magic ? size : sizeof file->magic) != 0)
        return "it is not a Cinch profile";
    if (size < sizeof *file) return "it is cut short";
    if (file->version != PROFILE_VERSION) return "another version of Cinch wrote it";
    if (size < file->size) return "it is cut short";
    if (size > file->size || size % 8 != 0 || file->checksum != profile_checksum(file))
        return "it is damaged";
    const char *previous = "";
    for (const ProfileRecord *record = profile_first(file); record < profile_end(file);
         record = profile_next(record)) {
        if (!profile_record_fits(record, profile_end(file)) || strcmp(previous, profile_name(record)) >= 0)
            return "it is damaged";
        previous = profile_name(record);
    }
    return nullptr;
}

static inline uint64_t profile_add(uint64_t left, uint64_t right) {
    return left + right < left ? UINT64_MAX : left + right;
}

// Adds two sound profiles into `sum`, which has room for both. Where they have different code under one name,
// the newer stands.
static inline void profile_merge(ProfileHeader *sum, const ProfileHeader *older, const ProfileHeader *newer) {
    const ProfileRecord *old = profile_first(older);
    const ProfileRecord *new = profile_first(newer);
    ProfileRecord *out = profile_first(sum);
    for (; old < profile_end(older) || new < profile_end(newer); out = profile_next(out)) {
        int order = old == profile_end(older)   ? 1
                    : new == profile_end(newer) ? -1
                                                : strcmp(profile_name(old), profile_name(new));
        const ProfileRecord *taken = order < 0 ? old : new;
        memcpy(out, taken, (size_t)((const char *)profile_next(taken) - (const char *)taken));
        bool is_same = order == 0 && old->hash == new->hash && old->counters == new->counters;
        for (uint64_t i = 0; is_same && i < out->counters; i++)
            profile_counts(out)[i] = profile_add(profile_counts(old)[i], profile_counts(new)[i]);
        if (order <= 0) old = profile_next(old);
        if (order >= 0) new = profile_next(new);
    }
    *sum = *newer;
    sum->size = (uint64_t)((const char *)out - (const char *)sum);
    sum->checksum = profile_checksum(sum);
}

// A recording program counts in as few cells as it can, and works out the rest as it ends, by steps of this
// kind.
typedef struct {
    uint32_t to, from;
    uint32_t subtracts; // It adds otherwise. A difference stops at 0.
} ProfileTransfer;
