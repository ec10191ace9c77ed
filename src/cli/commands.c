#include "cli/cli.h"

#include "cli/host.h"
#include "driver/artifact.h"
#include "driver/files.h"
#include "driver/process.h"
#include "report/aif.h"
#include "report/checks.h"
#include "report/layout.h"
#include "report/weights.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

static int status_of(bool succeeded) {
    return succeeded ? STATUS_OK : STATUS_ERRORS;
}

static int run_check(Compilation *compilation, const Request *) {
    return status_of(compile(compilation, GOAL_VERDICTS));
}

static int run_build(Compilation *compilation, const Request *) {
    Product product;
    return status_of(artifact_make(compilation, &product) && artifact_save(compilation, product));
}

static int evaluate(Compilation *compilation, const Request *request) {
    if (!compile(compilation, GOAL_VERDICTS) || !require_main(compilation)) return STATUS_ERRORS;
    CoreProgram *core = compile_for_evaluator(compilation);
    show_diagnostics(compilation->context, request);
    return host_evaluate(core, request->arguments);
}

static int run_program(Compilation *compilation, const Request *request) {
    if (request->evaluate) return evaluate(compilation, request);
    Product product;
    if (!artifact_make(compilation, &product)) return STATUS_ERRORS;
    show_diagnostics(compilation->context, request);

    Arena *arena = compilation->context->arena;
    int error =
        process_become(arena, product.bytes, path_stem(arena, request->options.path), request->arguments);
    return status_of(complain(arena, "cannot start the program: %s", strerror(error)));
}

// Diagnostics come first, so that the report is what stays on the screen.
static int print_report(const Compilation *compilation, const Request *request, const Buffer *report) {
    show_diagnostics(compilation->context, request);
    Text text = buffer_text(report);
    fwrite(text.bytes, 1, text.len, stdout);
    return STATUS_OK;
}

static int run_layout(Compilation *compilation, const Request *request) {
    if (!compile(compilation, GOAL_TYPES)) return STATUS_ERRORS;
    Buffer report = {.arena = compilation->context->arena};
    (request->json ? layout_report_json : layout_report)(&report, compilation->program);
    return print_report(compilation, request, &report);
}

static int run_weights(Compilation *compilation, const Request *request) {
    if (!compile(compilation, GOAL_OPTIMISED)) return STATUS_ERRORS;
    Buffer report = {.arena = compilation->context->arena};
    (request->json ? weights_report_json : weights_report)(&report, compilation->core);
    return print_report(compilation, request, &report);
}

static int run_aif(Compilation *compilation, const Request *request) {
    bool lists_copies = !request->summary && !request->manifest && !request->why;
    if (!compile(compilation, lists_copies ? GOAL_COPIES : GOAL_VERDICTS)) return STATUS_ERRORS;
    Buffer report = {.arena = compilation->context->arena};
    AifRequest aif = {compilation->core, compilation->tiers, request->json};
    if (lists_copies) aif_report(&report, aif, compilation->copies);
    if (request->summary) aif_summary(&report, aif);
    if (request->manifest) aif_manifest(&report, aif);
    if (request->why && !aif_why(&report, aif, request->why)) {
        complain(report.arena, "there is no site `%s`; `cinch aif %s` lists their IDs and names",
                 request->why, request->options.path);
        return STATUS_USAGE;
    }
    return print_report(compilation, request, &report);
}

static int run_checks(Compilation *compilation, const Request *request) {
    if (!compile(compilation, GOAL_OPTIMISED)) return STATUS_ERRORS;
    Buffer report = {.arena = compilation->context->arena};
    (request->json ? checks_report_json : checks_report)(&report, compilation->core);
    return print_report(compilation, request, &report);
}

static const Command COMMANDS[] = {
    {"run", "FILE [C INPUTS] [FLAGS] [-- ARGUMENTS]", "build a program and run it", FLAGS_COMPILE | FLAGS_RUN,
     run_program},
    {"build", "FILE [C INPUTS] [FLAGS]", "make an executable, a library or a header",
     FLAGS_COMPILE | FLAGS_OUTPUT, run_build},
    {"check", "FILE [FLAGS]", "report every error, and make nothing", FLAGS_COMPILE, run_check},
    {"layout", "FILE [FLAGS]", "show the size, offsets and padding of each type",
     FLAGS_COMPILE | FLAGS_REPORT, run_layout},
    {"weights", "FILE [FLAGS]", "show how likely each branch is taken to be, and why",
     FLAGS_COMPILE | FLAGS_REPORT, run_weights},
    {"prove", "FILE --checks [FLAGS]", "show what was proved, and what was not",
     FLAGS_COMPILE | FLAGS_REPORT | FLAGS_PROVE, run_checks},
    {"aif", "FILE [FLAGS]", "show where each allocation lives, and why",
     FLAGS_COMPILE | FLAGS_REPORT | FLAGS_AIF, run_aif},
};

const Command *command_at(size_t index) {
    return index < sizeof COMMANDS / sizeof COMMANDS[0] ? &COMMANDS[index] : nullptr;
}
