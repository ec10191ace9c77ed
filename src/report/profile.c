#include "report/profile.h"

#include "report/json.h"
#include "report/printable.h"

#include <inttypes.h>

static uint32_t count_hot(const Profile *profile) {
    uint32_t hot = 0;
    VEC_EACH (entry, profile->entries)
        hot += entry->is_hot;
    return hot;
}

static double share_of(const Profile *profile, const ProfileEntry *entry) {
    return profile->cost ? (double)entry->cost / (double)profile->cost : 0;
}

static const char *functions(uint32_t count) {
    return count == 1 ? "function" : "functions";
}

void profile_report(Buffer *out, ProfileView view) {
    uint32_t hot = count_hot(&view.profile);
    uint32_t cold = view.profile.entries.len - hot;
    buffer_format(out, "PGO summary (%s)\n  hot:  %u %s\n  cold: %u %s\n  threshold: %g\n",
                  printable(out->arena, view.folder), hot, functions(hot), cold, functions(cold),
                  view.threshold);
    if (view.top == 0) return;
    buffer_format(out, "\n%-4s %7s %14s %12s %12s  %s\n", "set", "share", "cost", "entries", "solver steps",
                  "function");
    for (uint32_t i = 0; i < view.top && i < view.profile.entries.len; i++) {
        const ProfileEntry *entry = &view.profile.entries.items[i];
        buffer_format(out, "%-4s %6.1f%% %14" PRIu64 " %12" PRIu64 " %12" PRIu64 "  %s\n",
                      entry->is_hot ? "hot" : "cold", 100 * share_of(&view.profile, entry), entry->cost,
                      profile_counts(entry->record)[0], entry->record->solver_steps,
                      printable(out->arena, profile_name(entry->record)));
    }
}

static json_t *json_count(uint64_t count) {
    return json_integer(count < INT64_MAX ? (json_int_t)count : INT64_MAX);
}

void profile_report_json(Buffer *out, ProfileView view) {
    json_t *rows = json_array();
    for (uint32_t i = 0; i < view.top && i < view.profile.entries.len; i++) {
        const ProfileEntry *entry = &view.profile.entries.items[i];
        json_array_append_new(rows,
                              json_pack("{so sb so so so}", "name", json_text(profile_name(entry->record)),
                                        "hot", entry->is_hot, "cost", json_count(entry->cost), "entries",
                                        json_count(profile_counts(entry->record)[0]), "solver_steps",
                                        json_count(entry->record->solver_steps)));
    }
    uint32_t hot = count_hot(&view.profile);
    json_write(out,
               json_pack("{sf si si so}", "threshold", view.threshold, "hot", (int)hot, "cold",
                         (int)(view.profile.entries.len - hot), "functions", rows),
               JSON_INDENT(2) | JSON_REAL_PRECISION(12));
}
