#include "driver/tuning.h"

#include "driver/profiles.h"
#include "opt/counters.h"
#include "opt/guide.h"
#include "opt/optimise.h"
#include "opt/record.h"

// A profile that cannot be used is a warning, since no profile may change a verdict.
void tuning_prepare(Compilation *compilation) {
    Context *context = compilation->context;
    const Options *options = compilation->options;
    if (context->diags->errors) return;
    if (options->pgo || options->record_profile) hash_definitions(compilation->core);
    if (!options->pgo) return;
    StringList paths = profiles_list(context, profiles_folder(context->arena), SEVERITY_WARNING);
    VEC_EACH (path, paths)
        VEC_PUSH(context->arena, &compilation->other_inputs, *path);
    compilation->profile = profiles_read(context, paths, SEVERITY_WARNING);
    guide_solver(compilation->core, &compilation->profile, options->hot_threshold);
}

static uint32_t budget_of(const Compilation *compilation) {
    if (compilation->options->has_monomorph_budget) return compilation->options->monomorph_budget;
    return compilation->loader.project.has_monomorph_budget ? compilation->loader.project.monomorph_budget
                                                            : DEFAULT_MONOMORPH_BUDGET;
}

void tuning_optimise(Compilation *compilation) {
    const Options *options = compilation->options;
    if (options->pgo) guide_by_profile(compilation->core, &compilation->profile, options->hot_threshold);
    Recorder *recorder = options->record_profile ? record_begin(compilation->core) : nullptr;
    optimise(compilation->core,
             (OptimiseOptions){options->optimisation, budget_of(compilation), options->no_monomorphise});
    if (recorder) record_finish(recorder, profiles_folder_absolute(compilation->context->arena));
}
