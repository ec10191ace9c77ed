// The commands that compile a program as far as one report needs, and print it.
#include "cli/cli.h"

#include "driver/system/files.h"
#include "report/aif.h"
#include "report/clones.h"
#include "report/interface.h"
#include "report/layout.h"
#include "report/safety.h"
#include "report/stack.h"
#include "report/weights.h"
#include "types/spelling.h"

int run_layout(Compilation *compilation, const Request *request) {
    if (!compile(compilation, GOAL_TYPES)) return STATUS_ERRORS;
    Buffer report = {.arena = compilation->context->arena};
    (request->json ? layout_report_json : layout_report)(&report, compilation->program);
    return print_report(compilation, request, &report);
}

int run_weights(Compilation *compilation, const Request *request) {
    if (!compile(compilation, GOAL_OPTIMISED)) return STATUS_ERRORS;
    Buffer report = {.arena = compilation->context->arena};
    (request->json ? weights_report_json : weights_report)(&report, compilation->core);
    return print_report(compilation, request, &report);
}

int run_draw(Compilation *compilation, const Request *request) {
    if (!compile(compilation, GOAL_TYPES)) return STATUS_ERRORS;
    Buffer report = {.arena = compilation->context->arena};
    diagram_report(&report, compilation->context->sources, compilation->loader.root, request->diagram);
    if (!report.len)
        complain(report.arena, "`%s` has no %s to draw", request->options.path,
                 request->diagram.is_filtered ? container_keyword(request->diagram.only) : "fsm, sup or app");
    return print_report(compilation, request, &report);
}

// Its text is shown despite errors, since it is how an error in an expansion is understood.
int run_expand(Compilation *compilation, const Request *request) {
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

int run_safety(Compilation *compilation, const Request *request) {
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

int run_aif(Compilation *compilation, const Request *request) {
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

int run_iface(Compilation *compilation, const Request *request) {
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

int run_clones(Compilation *compilation, const Request *request) {
    Text object;
    if (!artifact_make_object(compilation, &object)) return STATUS_ERRORS;
    Buffer report = {.arena = compilation->context->arena};
    (request->json ? clones_report_json : clones_report)(&report, compilation->core, object);
    return print_report(compilation, request, &report);
}
