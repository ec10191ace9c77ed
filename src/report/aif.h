// The allocation report: where each value lives, and why.
#pragma once

#include "memory/count.h"
#include "memory/tiers.h"

typedef struct {
    const CoreProgram *program;
    const TierPlan *plan;
    bool json;
} AifRequest;

// Every site, the root module's apart from the others, and the places that may copy without saying so.
void aif_report(Buffer *out, AifRequest request, SilentCopies copies);

// Once each, in source order.
SilentCopies aif_distinct_copies(Arena *arena, SilentCopies copies);
const char *aif_describe_copy(Arena *arena, const SilentCopy *copy);

// How many sites are in each tier.
void aif_summary(Buffer *out, AifRequest request);

// A row for each site, with no line numbers, so that only a change of storage changes it.
void aif_manifest(Buffer *out, AifRequest request);

// `site` is an ID from the report, or a name such as `Main.f#0`. False if there is no such site.
bool aif_why(Buffer *out, AifRequest request, const char *site);
