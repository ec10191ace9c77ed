// Tier inference: chooses the cheapest safe home for each allocation.
//
// Each function gets a graph of where its values flow, and a summary of it stands in for the function at its
// calls. An allocation that dies in the function that makes it goes on the stack or in an arena. One that is
// returned is the caller's to place, so one site may have several tiers, and its function is cloned for them.
// Whatever is left is on the heap, where counting is always safe. The analysis runs to its fixed point.
//
// Requires: STAGE_FIRST_ORDER, not yet optimised. It reads no hint.
// Reports:  pin-rejected, region-budget.
#pragma once

#include "core/core.h"

typedef enum { TIER_STACK, TIER_ARENA, TIER_UNIQUE, TIER_COUNTED, TIER_ATOMIC, TIER_CYCLIC } Tier;
enum { TIER_COUNT = TIER_CYCLIC + 1 };

const char *tier_name(Tier tier); // "T0" to "T4b".

typedef struct TierPlan TierPlan;

// Lives in the context's arena. Never null: a refused pin leaves its sites the tiers that were inferred.
TierPlan *tiers_infer(CoreProgram *program);

// Sets the homes, opens and closes automatic arenas, clones what callers route into arenas, and removes pins.
void tiers_apply(const TierPlan *plan);

// A place in the source that allocates, as some of its callers use it.
typedef struct {
    const char *function; // As written: the clones of one function share their sites.
    uint32_t number;      // Within it, in source order, from 0.
    Span span;
    bool imported; // It is in the standard library.
    const char *type;
    const char *callee; // The standard function that allocates on the user's behalf, or null.
    Tier tier;
    const char *placement; // `stack`, `region:NAME`, `region:auto`, or `heap`, perhaps with a suffix.
    bool pinned;
    const struct Setting *setting;
    const struct Site *site;
} TierRow;

typedef Vec(TierRow) TierRows;

// The user's come first; then they are in order of function, number, tier, placement and type.
TierRows tiers_rows(const TierPlan *plan);

typedef Vec(Label) Causes;

typedef struct {
    const char *verdict;
    Causes causes;             // The shortest chain from the site to what decided its tier.
    Label declined;            // Why it is in no arena. The text is null if that does not arise.
    Vec(const char *) repairs; // Cheapest first.
} Explanation;

// Only before tiers_apply.
Explanation tiers_explain(const TierPlan *plan, const TierRow *row);

// A function's name without the marks of cloning.
const char *written_name(Arena *arena, const Function *function);
