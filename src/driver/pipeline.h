// The way from a root file to Core that is ready for code generation.
#pragma once

#include "base/timings.h"
#include "core/core.h"
#include "driver/cache/cache.h"
#include "driver/loader.h"
#include "memory/count.h"
#include "memory/tiers.h"
#include "opt/profile.h"
#include "safety/safety.h"
#include "types/editor/recall.h"

// How far to go.
typedef enum {
    GOAL_TYPES,
    GOAL_FLOW,      // Coverage and ownership have been judged, but nothing has been proved.
    GOAL_MODULES,   // Each definition has been judged by itself, and Core is still generic.
    GOAL_VERDICTS,  // Every error has been reported, and nothing has read a hint or `-O`.
    GOAL_OPTIMISED, // Optimised, keeping each of the user's functions even if nothing calls it any more.
    GOAL_COPIES,    // Counted, keeping them likewise.
    GOAL_COUNTED,
} Goal;

// Each part is null until its stage has run.
typedef struct {
    Context *context;
    const Options *options;
    void (*announce)(const char *action, const char *subject); // May be null.
    Profile profile;
    StringList other_inputs; // The files that were read, beside the modules.
    Loader loader;
    Cache *cache;                 // Null except in `cinch check`.
    struct CodeCache *code_cache; // Null except in artifact_make_cached.
    Timings *timings;             // Null unless they are wanted.
    Program *program;
    CoreProgram *core;
    FactList facts;
    TierPlan *tiers;
    Proofs proofs;
    SilentCopies copies;
    bool is_placed;                // The tiers have been applied.
    bool is_shipped;               // Its image is written out, and not merely tried in an emulator.
    bool reads_headers;            // Some import was checked against one.
    bool inherits_standard_proofs; // As any program does, even if the library is examined otherwise.
} Compilation;

// Needs a context, options and an open loader. False if it reported an error.
bool compile(Compilation *compilation, Goal goal);

// As far as GOAL_FLOW, taking on trust the bodies of the other modules, and those whose keys are in `passed`.
KeyedBodyList compile_root_quickly(Compilation *compilation, const Map *passed);

// Gives the verdicts that `compile` would, taking what it can from the cache and adding to it.
bool compile_verdicts_cached(Compilation *compilation);

// The Core of an accepted program as the evaluator runs it: apart from every pass that the evaluator is to
// check.
CoreProgram *compile_for_evaluator(const Compilation *compilation);

// The proofs of an accepted program, in which all that the rules rest on is judged rather than inherited.
const Proofs *prove_with_library(const Compilation *compilation, ProvedRuleList rules);
