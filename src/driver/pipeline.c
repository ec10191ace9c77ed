#include "driver/pipeline.h"

#include "check/check.h"
#include "check/cuts.h"
#include "check/freestanding.h"
#include "check/sizes.h"
#include "check/views.h"
#include "core/lower.h"
#include "core/vector.h"
#include "core/verify.h"
#include "driver/artifact.h"
#include "driver/exports.h"
#include "driver/files.h"
#include "driver/proof_cache.h"
#include "driver/replaceable.h"
#include "driver/skim_cache.h"
#include "driver/standard.h"
#include "driver/tuning.h"
#include "driver/world.h"
#include "opt/closures.h"
#include "opt/constants.h"
#include "opt/peel.h"
#include "opt/rewrite.h"
#include "opt/scramble.h"
#include "opt/specialise.h"
#include "report/diagnostics.h"
#include "report/layout.h"
#include "types/boundary.h"

#include <stdlib.h>

// Ends a pass, and tells whether the next may run.
static bool passed(const Compilation *compilation, const char *pass) {
    if (compilation->context->diags->errors) return false;
    if (compilation->options->verify_core) core_verify(compilation->core, pass);
    return true;
}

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
    c->program->is_freestanding = c->options->freestanding;
    if (is_version) boundary_enclose(c->program);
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

// The stages. Each tells whether the next may run. The first four go on despite errors, so that one run
// reports the faults of every definition.

static bool infer(Compilation *c, Goal goal) {
    program_check_bodies(c->program);
    if (c->options->examines_standard) examine_standard(c->program);
    layout_advise(c->program, c->options->warn_could_pack);
    world_apply(c, goal);
    exports_check(c->program, c->options);
    return true;
}

static bool lower(Compilation *c, Goal) {
    c->core = lower_program(c->program);
    return true;
}

static bool check(Compilation *c, Goal) {
    check_program(c->core);
    return true;
}

static bool prove(Compilation *c, Goal goal) {
    if (goal > GOAL_VERDICTS) tuning_prepare(c);
    progress_enter(&c->context->progress, "proving", 0);
    c->proofs = prove_program(c->core, prove_options(c, goal));
    if (c->cache) cache_take_proof_reads(c->cache, &c->proofs);
    return true;
}

static bool assert_safety(Compilation *c, Goal goal) {
    c->facts = safety_check(c->core);
    if (c->cache) cache_take_assertion_reads(c->cache, c->facts);
    // A run that ends here must report denied warnings too.
    if (goal == GOAL_MODULES || c->context->diags->errors) safety_deny_warnings(c->program);
    if (!passed(c, "lowering")) return false;
    if (c->cache) cache_survey(c->cache, c->core);
    return true;
}

static bool rewrite(Compilation *c, Goal) {
    progress_enter(&c->context->progress, "specialising", 0);
    ProvedRuleList rules = replaceable_filter_rules(c->program, c->proofs.rules);
    rewrite_program(c->core, rules);
    if (c->cache) cache_take_reads(c->cache);
    safety_check_rewritten(c->core, rules);
    if (c->cache) cache_take_assertion_reads(c->cache, c->facts);
    return passed(c, "rewriting");
}

static bool specialise_by_type(Compilation *c, Goal) {
    CoreProgram *core = c->core;
    core->omits_cached_bodies = has_cached_modules(c->program);
    if (!specialise_types(core)) return false;
    if (c->cache) cache_survey_specialised(c->cache, core, &c->proofs);
    if (lacks_bodies(c) || !check_sizes(core) || !passed(c, "specialising by type")) return false;
    proofs_inherit_totals(&c->proofs, core);
    if (!check_instances(core)) return false;
    forbid_cut_copies(core, c->options->freestanding);
    replaceable_describe(core, &c->proofs);
    if (!passed(c, "making Drop explicit")) return false;
    if (c->options->hint_seed) scramble_hints(core, strtoull(c->options->hint_seed, nullptr, 10));
    return core->omits_cached_bodies || (constants_evaluate(core) && passed(c, "evaluating constants"));
}

static bool remove_closures(Compilation *c, Goal) {
    CoreProgram *core = c->core;
    if (!specialise_closures(core)) return false;
    check_capabilities(core);
    protect_views(core);
    if (!passed(c, "specialising by closure")) return false;
    hold_cut_slots(core);
    defunctionalise(core);
    return check_sizes(core) && passed(c, "defunctionalising");
}

static bool infer_memory(Compilation *c, Goal) {
    if (c->core->omits_cached_bodies) return true;
    if (c->options->freestanding) check_freestanding(c->core);
    exports_check_needed(c->core, c->options);
    // Only a pin or a budget can be refused for its tiers, and a modular program has neither.
    if (!c->cache || cache_needs_whole(c->cache)) c->tiers = tiers_infer(c->core);
    return passed(c, "inferring tiers");
}

static bool deny_warnings(Compilation *c, Goal) {
    safety_deny_warnings(c->program);
    return !c->context->diags->errors;
}

static bool optimise(Compilation *c, Goal goal) {
    progress_enter(&c->context->progress, "optimising", 0);
    tiers_apply(c->tiers);
    if (!passed(c, "placing allocations")) return false;
    exports_settle(c->core, c->options);
    if (goal == GOAL_COUNTED) c->core->written = (FunctionList){};
    tuning_optimise(c);
    return passed(c, "optimising");
}

static bool count(Compilation *c, Goal) {
    c->copies = memory_count(c->core);
    if (!passed(c, "counting")) return false;
    if (c->options->optimisation > 0) peel_base_cases(c->core);
    return passed(c, "peeling base cases");
}

static const struct {
    bool (*run)(Compilation *c, Goal goal);
    Goal least_goal; // The nearest that needs it.
} STAGES[] = {
    {infer, GOAL_TYPES},
    {lower, GOAL_FLOW},
    {check, GOAL_FLOW},
    {prove, GOAL_MODULES},
    {assert_safety, GOAL_MODULES},
    {rewrite, GOAL_VERDICTS},
    {specialise_by_type, GOAL_VERDICTS},
    {remove_closures, GOAL_VERDICTS},
    {infer_memory, GOAL_VERDICTS},
    {deny_warnings, GOAL_VERDICTS},
    // Every verdict is final here: none depends on a hint, a profile or -O.
    {optimise, GOAL_OPTIMISED},
    {count, GOAL_COPIES},
};

static bool run_stages(Compilation *c, Goal goal) {
    for (size_t i = 0; i < sizeof STAGES / sizeof *STAGES && STAGES[i].least_goal <= goal; i++) {
        bool goes_on = STAGES[i].run(c, goal);
        if (c->cache) cache_take_reads(c->cache);
        if (!goes_on || lacks_bodies(c)) return false;
    }
    return !c->context->diags->errors;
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
