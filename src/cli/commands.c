#include "cli/cli.h"

#include "cli/host.h"
#include "cli/ticker.h"
#include "driver/artifact.h"
#include "driver/files.h"
#include "driver/process.h"
#include "driver/toolchain.h"
#include "lsp/server.h"
#include "report/aif.h"
#include "report/clones.h"
#include "report/interface.h"
#include "report/layout.h"
#include "report/safety.h"
#include "report/stack.h"
#include "report/weights.h"
#include "types/spelling.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

static int status_of(bool succeeded) {
    return succeeded ? STATUS_OK : STATUS_ERRORS;
}

static int run_check(Compilation *compilation, const Request *) {
    return status_of(compile_verdicts_cached(compilation));
}

static bool make_showing_progress(Compilation *compilation, Product *product) {
    BuildProgress *progress = &compilation->context->progress;
    progress_enter(progress, "checking", 0);
    Ticker ticker;
    ticker_start(&ticker, on_terminal() && !compilation->announce ? progress : nullptr);
    bool made = artifact_make(compilation, product);
    ticker_stop(&ticker);
    return made;
}

static int run_build(Compilation *compilation, const Request *) {
    Product product;
    return status_of(make_showing_progress(compilation, &product) && artifact_add_simd(compilation, &product)
                     && artifact_save(compilation, product));
}

static int evaluate(Compilation *compilation, const Request *request) {
    if (!compile(compilation, GOAL_VERDICTS) || !require_main(compilation)) return STATUS_ERRORS;
    CoreProgram *core = compile_for_evaluator(compilation);
    show_diagnostics(compilation->context, request);
    return host_evaluate(core, request->arguments);
}

static int run_program(Compilation *compilation, const Request *request) {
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
    int error = process_become(arena, toolchain_launcher(arena, compilation->options->target), product.bytes,
                               path_stem(arena, compilation->options->path), request->arguments);
    return status_of(complain(arena, "cannot start the program: %s", strerror(error)));
}

int print_report(const Compilation *compilation, const Request *request, const Buffer *report) {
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

static int run_draw(Compilation *compilation, const Request *request) {
    if (!compile(compilation, GOAL_TYPES)) return STATUS_ERRORS;
    Buffer report = {.arena = compilation->context->arena};
    diagram_report(&report, compilation->context->sources, compilation->loader.root, request->diagram);
    if (!report.len)
        complain(report.arena, "`%s` has no %s to draw", request->options.path,
                 request->diagram.is_filtered ? container_keyword(request->diagram.only) : "fsm, sup or app");
    return print_report(compilation, request, &report);
}

// Its text is shown despite errors, since it is how an error in an expansion is understood.
static int run_expand(Compilation *compilation, const Request *request) {
    bool accepted = compile(compilation, GOAL_TYPES);
    const AstModule *root = compilation->loader.root;
    Buffer report = {.arena = compilation->context->arena};
    buffer_append(&report, root->expanded_tokens
                               ? expansion_text(compilation->program)
                               : source_get(compilation->context->sources, root->source)->text);
    print_report(compilation, request, &report);
    return status_of(accepted);
}

static int run_stack(Compilation *compilation, const Request *request) {
    StackRequest stack = {.json = request->json};
    if (!compile(compilation, GOAL_COUNTED) || !artifact_frames(compilation, &stack.frames))
        return STATUS_ERRORS;
    stack.program = compilation->core;
    stack.facts = compilation->facts;
    Buffer report = {.arena = compilation->context->arena};
    stack_report(&report, stack);
    return print_report(compilation, request, &report);
}

static int run_safety(Compilation *compilation, const Request *request) {
    Buffer report = {.arena = compilation->context->arena};
    if (request->sarif && (request->stack || request->json || request->json_messages)) {
        complain(report.arena, "`--sarif` goes with neither `--stack` nor JSON");
        return STATUS_USAGE;
    }
    if (request->stack) return run_stack(compilation, request);
    bool accepted = compile(compilation, GOAL_VERDICTS);
    if (request->sarif)
        safety_report_sarif(&report, compilation->context, compilation->facts);
    else if (accepted)
        (request->json ? safety_report_json : safety_report)(&report, compilation->program,
                                                             compilation->facts);
    print_report(compilation, request, &report);
    return status_of(accepted);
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

static bool find_interface(Compilation *compilation, Interface *interface) {
    if (!compile(compilation, GOAL_MODULES)) return false;
    *interface = interface_of(compilation->context->arena, compilation->core, compilation->program->root);
    return true;
}

// The other version is a module's source, or an interface that was saved. Returns the exit status.
static int read_other_interface(const Compilation *compilation, const char *path, Text *text) {
    Context *context = compilation->context;
    Compilation other = {context, compilation->options};
    bool is_source = path_ends_with(path, ".cinch");
    int error = is_source ? loader_open(&other.loader, context, path)
                          : file_read(context->arena, path, SOURCE_MAX_BYTES, text);
    if (error) return refuse_unreadable(context->arena, path, error);
    Interface interface;
    if (is_source && !find_interface(&other, &interface)) return STATUS_ERRORS;
    *text = is_source ? interface_text(&interface) : interface_find(*text);
    if (text->len) return STATUS_OK;
    complain(context->arena, "`%s` is neither a module nor what `cinch iface` prints", path);
    return STATUS_USAGE;
}

static int run_iface(Compilation *compilation, const Request *request) {
    Text other;
    int status = request->compare ? read_other_interface(compilation, request->compare, &other) : STATUS_OK;
    if (status != STATUS_OK) return status;
    Interface interface;
    if (!find_interface(compilation, &interface)) return STATUS_ERRORS;
    Buffer report = {.arena = compilation->context->arena};
    if (request->compare)
        interface_compare(&report, other, interface_text(&interface), request->json);
    else if (request->json)
        interface_report_json(&report, &interface);
    else if (request->hash)
        buffer_format(&report, "%s\n", interface.hash);
    else
        buffer_append(&report, interface_text(&interface));
    return print_report(compilation, request, &report);
}

static int run_clones(Compilation *compilation, const Request *request) {
    Text object;
    if (!artifact_make_object(compilation, &object)) return STATUS_ERRORS;
    Buffer report = {.arena = compilation->context->arena};
    (request->json ? clones_report_json : clones_report)(&report, compilation->core, object);
    return print_report(compilation, request, &report);
}

static int run_lsp(Compilation *compilation, const Request *) {
    return lsp_serve(compilation->options);
}

static const Command COMMANDS[] = {
    {"run", "FILE [C INPUTS] [FLAGS] [-- ARGUMENTS]", "build a program and run it", FLAGS_COMPILE | FLAGS_RUN,
     run_program},
    {"build", "FILE [C INPUTS] [FLAGS]", "make an executable, a library or a header",
     FLAGS_COMPILE | FLAGS_OUTPUT, run_build},
    {"check", "FILE [FLAGS]", "report every error, and make nothing", FLAGS_COMPILE, run_check},
    {"new", "FOLDER [--lib]", "start a project", FLAGS_NEW, run_new, TAKES_WORD},
    {"test", "[FILE...] [WORD...] [FLAGS]", "run the tests, or those whose names contain a word",
     FLAGS_COMPILE | FLAGS_REPORT | FLAGS_TEST, run_test, TAKES_WORDS},
    {"layout", "FILE [FLAGS]", "show the size, offsets and padding of each type",
     FLAGS_COMPILE | FLAGS_REPORT, run_layout},
    {"weights", "FILE [FLAGS]", "show how likely each branch is taken to be, and why",
     FLAGS_COMPILE | FLAGS_REPORT, run_weights},
    {"clones", "FILE [FLAGS]", "show the clones of each generic function, and their size",
     FLAGS_COMPILE | FLAGS_REPORT, run_clones},
    {"profile", "show | merge PATH... | clear [FLAGS]", "show, add to or remove the recorded profile",
     FLAGS_PROFILE | FLAGS_REPORT, run_profile, TAKES_WORDS},
    {"prove", "FILE [FLAGS]", "show what was proved, and what was not",
     FLAGS_COMPILE | FLAGS_REPORT | FLAGS_PROVE, run_prove},
    {"recheck", "CERTIFICATE [FLAGS]", "put a certificate's queries to a second solver", FLAGS_REPORT,
     run_recheck, TAKES_WORD},
    {"manifest", "ARTIFACT", "show what a built file proved, assumed and trusts", FLAGS_REPORT, run_manifest,
     TAKES_WORD},
    {"admit", "ARTIFACT [FLAGS]", "say whether a built file may run here, or under a target profile",
     FLAGS_ADMIT | FLAGS_REPORT, run_admit, TAKES_WORD},
    {"targets", "[PROFILE] [FLAGS]", "list the target profiles, or show one", FLAGS_REPORT, run_targets,
     TAKES_WORDS},
    {"safety", "FILE [FLAGS]", "show each safety assertion that holds, and how it was established",
     FLAGS_COMPILE | FLAGS_REPORT | FLAGS_SAFETY, run_safety},
    {"draw", "FILE [FLAGS]", "draw its state machines, supervisors and applications",
     FLAGS_COMPILE | FLAGS_DRAW, run_draw},
    {"expand", "FILE [FLAGS]", "show the file with its macros expanded", FLAGS_COMPILE, run_expand},
    {"aif", "FILE [FLAGS]", "show where each allocation lives, and why",
     FLAGS_COMPILE | FLAGS_REPORT | FLAGS_AIF, run_aif},
    {"iface", "FILE [FLAGS]", "show what other modules can rely on",
     FLAGS_COMPILE | FLAGS_REPORT | FLAGS_IFACE, run_iface},
    {"repl", "[FILE] [C INPUTS] [FLAGS]", "try expressions and definitions", FLAGS_COMPILE, run_repl,
     TAKES_ANY_PROGRAM},
    {"doc", "[FILE] [FLAGS]", "write the documentation, as HTML", FLAGS_COMPILE | FLAGS_DOC, run_doc,
     TAKES_ANY_PROGRAM},
    {"explain", "[CODE...]", "explain a diagnostic, with a wrong and a right example", FLAGS_ALWAYS,
     run_explain, TAKES_WORDS},
    {"lsp", "", "serve an editor, by the Language Server Protocol", FLAGS_ALWAYS, run_lsp, TAKES_NOTHING},
    {"fmt", "[FILE | FOLDER | -]... [--check]", "put source files in the standard style", FLAGS_FMT, run_fmt,
     TAKES_WORDS},
    {"completions", "bash | zsh | fish", "print a shell's completions", FLAGS_ALWAYS, run_completions,
     TAKES_WORD},
    {"man", "", "print the manual page, in roff", FLAGS_ALWAYS, run_man, TAKES_NOTHING},
};

const Command *command_at(size_t index) {
    return index < sizeof COMMANDS / sizeof COMMANDS[0] ? &COMMANDS[index] : nullptr;
}
