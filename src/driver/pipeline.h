// The way from a root file to Core that is ready for code generation.
#pragma once

#include "core/core.h"
#include "driver/loader.h"
#include "memory/count.h"
#include "memory/tiers.h"

// How far to go.
typedef enum {
    GOAL_TYPES,
    GOAL_VERDICTS,  // Every error has been reported, and nothing has read a hint or `-O`.
    GOAL_OPTIMISED, // Optimised, keeping each of the user's functions even if nothing calls it any more.
    GOAL_COPIES,    // Counted, keeping them likewise.
    GOAL_COUNTED,
} Goal;

// Each part is null until its stage has run.
typedef struct {
    Context *context;
    const Options *options;
    Loader loader;
    Program *program;
    CoreProgram *core;
    TierPlan *tiers;
    Proofs proofs;
    SilentCopies copies;
} Compilation;

// Needs a context, options and an open loader. False if it reported an error.
bool compile(Compilation *compilation, Goal goal);

// The Core of an accepted program as the evaluator runs it: apart from every pass that the evaluator is to
// check.
CoreProgram *compile_for_evaluator(const Compilation *compilation);
