#include "driver/pipeline.h"

#include "analysis/threads.h"
#include "check/check.h"
#include "check/cuts.h"
#include "check/freestanding.h"
#include "check/interrupts.h"
#include "check/races.h"
#include "check/sizes.h"
#include "check/verdicts.h"
#include "core/cfg.h"
#include "core/lower.h"
#include "core/verify.h"
#include "driver/artifact.h"
#include "driver/cache/proof_cache.h"
#include "driver/cache/skim_cache.h"
#include "driver/exports.h"
#include "driver/headers.h"
#include "driver/replaceable.h"
#include "driver/standard.h"
#include "driver/system/files.h"
#include "driver/tuning.h"
#include "driver/world.h"
#include "memory/handover.h"
#include "opt/aliasing.h"
#include "opt/checks.h"
#include "opt/closures.h"
#include "opt/constants.h"
#include "opt/loops.h"
#include "opt/peel.h"
#include "opt/rewrite.h"
#include "opt/scramble.h"
#include "opt/specialise.h"
#include "report/diagnostics.h"
#include "report/layout.h"
#include "types/interface/boundary.h"

#include <stdlib.h>

static ProveOptions prove_options(const Compilation *c, Goal goal) {
    return (ProveOptions){.cache = c->options->keeps_no_cache ? (ProofCache){}
                                                              : proof_cache_open(c->context->arena),
                          .removes_checks = goal > GOAL_VERDICTS && c->options->optimisation > 0,
                          .explains_checks = goal == GOAL_OPTIMISED,
                          .encoding = c->options->encoding};
}

// A version of a module without a header has the name of its file, as it does when it is imported.
static void declare(Compilation *c) {
    bool is_version = c->options->artifact == ARTIFACT_MODULE;
    AstModule *root = arena_copy(c->context->arena, c->loader.root, sizeof *root);
    if (is_version && !root->name.symbol)
        root->name.symbol = symbol_of(c->context->symbols, path_stem(c->context->arena, c->options->path));
    c->program = program_declare(c->context, c->options->target, root, loader_interface(&c->loader));
    c->program->is_freestanding = options_have_no_heap(c->options);
    if (is_version) boundary_enclose(c->program);
    timings_charge(c->timings, "parsing and declaring");
}

// Only a program that is wholly at hand can be evaluated, or have its allocations placed.
static bool has_cached_modules(const Program *program) {
    VEC_EACH (module, program->modules)
        if ((*module)->cached) return true;
    return false;
}

// Whether some modules are being judged without the rest, although their verdicts turn out to need them.
static bool lacks_bodies(const Compilation *c) {
    if (!c->cache || !cache_needs_whole(c->cache) || !has_cached_modules(c->program)) return false;
    VEC_EACH (module, c->program->modules)
        if (!(*module)->standard && !(*module)->cached) return true;
    return false;
}

static void examine_standard(Program *program) {
    const char *name;
    for (size_t i = 0; (name = standard_module_name(program->context->arena, i)); i++)
        program_standard_module(program, symbol_of(program->context->symbols, name));
}

// The passes. Each reports what it refuses.

static void infer(Compilation *c, Goal goal) {
    headers_check(c);
    program_check_bodies(c->program);
    if (c->options->examines_standard) examine_standard(c->program);
    layout_advise(c->program, c->options->warn_could_pack);
    world_apply(c, goal);
    exports_check(c->program, c->options);
}

static void lower(Compilation *c, Goal) {
    c->core = lower_program(c->program);
}

static void check(Compilation *c, Goal) {
    check_program(c->core);
}

static void mark_standard_examined(Program *program, bool examined) {
    VEC_EACH (module, program->modules)
        if ((*module)->standard) ((Module *)*module)->examined = examined;
}

static void prove(Compilation *c, Goal goal) {
    if (goal > GOAL_VERDICTS) tuning_prepare(c);
    progress_enter(&c->context->progress, "proving", 0);
    bool sets_aside = c->inherits_standard_proofs && c->options->examines_standard;
    if (sets_aside) mark_standard_examined(c->program, false);
    c->proofs = prove_program(c->core, prove_options(c, goal));
    if (sets_aside) mark_standard_examined(c->program, true);
    if (c->cache) cache_take_proof_reads(c->cache, &c->proofs);
}

static void assert_safety(Compilation *c, Goal goal) {
    c->facts = safety_check(c->core);
    if (c->cache) cache_take_assertion_reads(c->cache, c->facts);
    // A run that ends here must report denied warnings too.
    if (goal == GOAL_MODULES || c->context->diags->errors) safety_deny_warnings(c->program);
    if (c->cache && !c->context->diags->errors) cache_survey(c->cache, c->core);
}

static void rewrite(Compilation *c, Goal) {
    progress_enter(&c->context->progress, "specialising", 0);
    ProvedRuleList rules = replaceable_filter_rules(c->program, c->proofs.rules);
    rewrite_program(c->core, rules);
    if (c->cache) cache_take_reads(c->cache);
    safety_check_rewritten(c->core, rules);
    if (c->cache) cache_take_assertion_reads(c->cache, c->facts);
}

static void specialise_by_type(Compilation *c, Goal) {
    CoreProgram *core = c->core;
    core->omits_cached_bodies = has_cached_modules(c->program);
    if (!specialise_types(core)) return;
    if (c->cache) cache_survey_specialised(c->cache, core, &c->proofs);
    if (!lacks_bodies(c) && check_sizes(core)) proofs_inherit_totals(&c->proofs, core);
}

static void check_ownership(Compilation *c, Goal) {
    if (check_instances(c->core)) replaceable_describe(c->core, &c->proofs);
}

static void evaluate_constants(Compilation *c, Goal) {
    if (c->options->hint_seed) scramble_hints(c->core, strtoull(c->options->hint_seed, nullptr, 10));
    if (!c->core->omits_cached_bodies) constants_evaluate(c->core);
}

static void specialise_by_closure(Compilation *c, Goal) {
    specialise_closures(c->core);
}

static void judge_again(Compilation *c, Goal) {
    mark_kept_cuts(c->core);
    check_ground_verdicts(c->core);
}

static void remove_closures(Compilation *c, Goal) {
    defunctionalise(c->core);
    check_sizes(c->core);
}

static void infer_memory(Compilation *c, Goal) {
    c->is_placed = false;
    if (program_launches(c->core)) program_note_read_all(c->program);
    if (c->core->omits_cached_bodies) return;
    check_interrupts(c->core);
    check_races(c->core);
    exports_check_needed(c->core, c->options);
    // Only a pin or a budget can be refused for its tiers, and a modular program has neither.
    if (!c->cache || cache_needs_whole(c->cache)) c->tiers = tiers_infer(c->core);
    if (!c->options->freestanding && !c->options->board.target) return;
    Provisions provisions = {c->options->board.target != nullptr, !options_have_no_heap(c->options),
                             c->options->semihosting};
    // Without a heap, what is allowed depends on where each allocation is put.
    if (!provisions.has_heap && has_budgeted_region(c->core)) {
        if (c->context->diags->errors) return;
        tiers_apply(c->tiers);
        c->is_placed = true;
    }
    check_freestanding(c->core, provisions);
}

static void deny_warnings(Compilation *c, Goal) {
    safety_deny_warnings(c->program);
}

static void place_allocations(Compilation *c, Goal) {
    progress_enter(&c->context->progress, "optimising", 0);
    if (!c->is_placed) tiers_apply(c->tiers);
}

static void settle_roots(Compilation *c, Goal goal) {
    exports_settle(c->core, c->options);
    if (goal == GOAL_COUNTED) c->core->written = (FunctionList){};
    c->core->blames_callers = goal == GOAL_COPIES;
    mark_aliasing(c->core);
}

// Before the optimiser reshapes loops, so that it spares the very writes that the check took to be spared.
static void detach(Compilation *c, Goal) {
    VEC_EACH (function, c->core->functions)
        detach_cuts(c->core, *function);
}

static void optimise(Compilation *c, Goal) {
    tuning_optimise(c);
}

// The reports of checks and copies speak of the loops as they were written.
static void version(Compilation *c, Goal goal) {
    const Target *target = c->core->target;
    if (goal != GOAL_COUNTED || c->options->optimisation == 0 || c->core->recording || c->options->for_size)
        return;
    optimise_loops(c->core, !c->options->freestanding && target->architecture != ARCH_WASM32
                                && !target->is_bare && !target->is_jpl);
}

static void narrow(Compilation *c, Goal goal) {
    if (goal != GOAL_COUNTED || c->options->optimisation == 0 || !c->core->target->is_bare) return;
    Layouts *layouts = layouts_create(c->context->arena, c->core->types, c->core->target);
    VEC_EACH (function, c->core->functions) {
        if ((*function)->kind != FUNCTION_BODY) continue;
        function_compact(*function);
        checks_mark_narrow(c->core, layouts, *function);
    }
}

static void count(Compilation *c, Goal) {
    c->copies = memory_count(c->core);
}

static void peel(Compilation *c, Goal) {
    if (c->options->optimisation > 0 && !c->options->for_size) peel_base_cases(c->core);
}

static const struct {
    const char *name;
    void (*run)(Compilation *c, Goal goal);
    Goal least_goal; // The nearest that needs it.
    bool goes_on;    // Despite errors, so that one run reports the faults of every definition.
} STAGES[] = {
    {"inferring types", infer, GOAL_TYPES, true},
    {"lowering", lower, GOAL_FLOW, true},
    {"checking", check, GOAL_FLOW, true},
    {"proving", prove, GOAL_MODULES, true},
    {"judging assertions", assert_safety, GOAL_MODULES},
    {"rewriting", rewrite, GOAL_VERDICTS},
    {"specialising by type", specialise_by_type, GOAL_VERDICTS},
    {"checking instances", check_ownership, GOAL_VERDICTS},
    {"evaluating constants", evaluate_constants, GOAL_VERDICTS},
    {"specialising by closure", specialise_by_closure, GOAL_VERDICTS},
    {"judging again", judge_again, GOAL_VERDICTS},
    {"defunctionalising", remove_closures, GOAL_VERDICTS},
    {"inferring tiers", infer_memory, GOAL_VERDICTS},
    {"denying warnings", deny_warnings, GOAL_VERDICTS},
    // Every verdict is final here: none depends on a hint, a profile or -O.
    {"placing allocations", place_allocations, GOAL_OPTIMISED},
    {"marking aliases", settle_roots, GOAL_OPTIMISED},
    {"detaching cuts", detach, GOAL_OPTIMISED},
    {"optimising", optimise, GOAL_OPTIMISED},
    {"versioning loops", version, GOAL_COPIES},
    {"narrowing counters", narrow, GOAL_COPIES},
    {"counting", count, GOAL_COPIES},
    {"peeling base cases", peel, GOAL_COPIES},
};

static bool run_stages(Compilation *c, Goal goal) {
    const Diags *diags = c->context->diags;
    for (size_t i = 0; i < sizeof STAGES / sizeof *STAGES && STAGES[i].least_goal <= goal; i++) {
        STAGES[i].run(c, goal);
        timings_charge(c->timings, STAGES[i].name);
        if (c->cache) cache_take_reads(c->cache);
        if (lacks_bodies(c) || (diags->errors && !STAGES[i].goes_on)) return false;
        if (c->options->verify_core && !STAGES[i].goes_on) core_verify(c->core, STAGES[i].name);
    }
    return !diags->errors;
}

static void announce_modules(const Compilation *c) {
    if (!c->announce) return;
    VEC_EACH (module, c->program->modules) {
        if ((*module)->standard || (*module)->cached) continue;
        bool is_known = c->cache && cache_knows(c->cache, *module);
        c->announce(is_known ? "instantiating" : "checking", (*module)->name->text);
    }
}

bool compile(Compilation *c, Goal goal) {
    declare(c);
    announce_modules(c);
    return run_stages(c, goal);
}

KeyedBodyList compile_root_quickly(Compilation *c, const Map *passed_before) {
    declare(c);
    VEC_EACH (module, c->program->modules)
        ((Module *)*module)->cached = !(*module)->standard && *module != c->program->root;
    KeyedBodyList bodies = recall_bodies(c->program, passed_before);
    run_stages(c, GOAL_FLOW);
    return bodies;
}

static void forget_errors(Diags *diags) {
    uint32_t kept = 0;
    VEC_EACH (diag, diags->items)
        if ((*diag)->severity != SEVERITY_ERROR) diags->items.items[kept++] = *diag;
    diags->items.len = kept;
    diags->errors = 0;
}

bool compile_verdicts_cached(Compilation *c) {
    if (c->options->world) return compile(c, GOAL_VERDICTS) && artifact_check_assembly(c);
    c->loader.plans = skim_plans_open(c->context->arena);
    declare(c);
    if (!c->context->diags->errors) c->cache = cache_open(c->program, c->options);
    announce_modules(c);
    bool is_accepted = run_stages(c, GOAL_VERDICTS);
    if (lacks_bodies(c)) {
        if (c->announce) c->announce("instantiating", "the whole program");
        cache_distrust(c->cache);
        forget_errors(c->context->diags);
        is_accepted = run_stages(c, GOAL_VERDICTS);
    }
    is_accepted = is_accepted && artifact_check_assembly(c);
    if (c->cache) cache_replay(c->cache);
    if (!is_accepted) return false;
    diagnostics_tidy(c->context);
    cache_save(c->cache);
    return true;
}

CoreProgram *compile_for_evaluator(const Compilation *compilation) {
    CoreProgram *core = lower_program(compilation->program);
    check_program(core);
    prove_erase(core);
    if (!specialise_types(core) || !check_instances(core) || !constants_evaluate(core))
        internal_error("an accepted program was refused");
    return core;
}

const Proofs *prove_with_library(const Compilation *compilation, ProvedRuleList rules) {
    if (compilation->options->examines_standard) return &compilation->proofs;
    examine_standard(compilation->program);
    ProveOptions options = prove_options(compilation, GOAL_VERDICTS);
    options.focus = rules;
    Proofs whole = prove_program(lower_program(compilation->program), options);
    return arena_copy(compilation->context->arena, &whole, sizeof whole);
}
