// `cinch check`, `build` and `run`.
#include "cli/cli.h"

#include "cli/host.h"
#include "cli/ticker.h"
#include "driver/link/toolchain.h"
#include "driver/output.h"
#include "driver/system/files.h"
#include "driver/system/process.h"
#include "report/timings.h"

#include <stdio.h>
#include <string.h>

int run_check(Compilation *compilation, const Request *) {
    return status_of(compile_verdicts_cached(compilation));
}

static bool make_showing_progress(Compilation *compilation, Product *product) {
    BuildProgress *progress = &compilation->context->progress;
    progress_enter(progress, "checking", 0);
    Ticker ticker;
    ticker_start(&ticker, on_terminal() && !compilation->announce ? progress : nullptr);
    bool made = artifact_make_cached(compilation, product);
    ticker_stop(&ticker);
    return made;
}

static void show_timings(const Compilation *compilation, const Request *request) {
    timings_charge(compilation->timings, "saving");
    show_diagnostics(compilation->context, request);
    Buffer report = {.arena = compilation->context->arena};
    timings_text(&report, compilation->timings);
    fputs(buffer_text(&report).bytes, stderr);
}

int run_build(Compilation *compilation, const Request *request) {
    Arena *arena = compilation->context->arena;
    if (request->timings) compilation->timings = ARENA_NEW(arena, Timings, arena);
    timings_charge(compilation->timings, "starting");
    compilation->is_shipped = true;
    Product product;
    bool is_built = make_showing_progress(compilation, &product) && artifact_add_simd(compilation, &product)
                    && output_save_product(compilation, product);
    if (is_built && product.summary) {
        show_diagnostics(compilation->context, request);
        fputs(product.summary, stderr);
    }
    if (request->timings) show_timings(compilation, request);
    return status_of(is_built);
}

static int evaluate(Compilation *compilation, const Request *request) {
    if (!compile(compilation, GOAL_VERDICTS) || !require_main(compilation)) return STATUS_ERRORS;
    CoreProgram *core = compile_for_evaluator(compilation);
    show_diagnostics(compilation->context, request);
    return host_evaluate(core, request->arguments);
}

int run_program(Compilation *compilation, const Request *request) {
    if (request->evaluate) return evaluate(compilation, request);
    const Target *target = request->options.target;
    Product product;
    if (!toolchain_can_launch(compilation->context->diags, target)
        || !make_showing_progress(compilation, &product))
        return STATUS_ERRORS;
    show_diagnostics(compilation->context, request);
    return start_product(compilation, request, product);
}

int start_product(const Compilation *compilation, const Request *request, Product product) {
    Arena *arena = compilation->context->arena;
    StringList arguments = request->arguments;
    StringList launcher = toolchain_launcher(arena, compilation->options->target, &arguments);
    int error = process_become(arena, launcher, product.bytes, path_stem(arena, compilation->options->path),
                               arguments);
    return status_of(complain(arena, "cannot start the program: %s", strerror(error)));
}
