// `cinch prove`, `cinch recheck` and `cinch manifest`.
#include "cli/cli.h"

#include "driver/artifact.h"
#include "driver/embedded.h"
#include "driver/output.h"
#include "driver/recheck.h"
#include "driver/system/files.h"
#include "report/certificate.h"
#include "report/checks.h"
#include "report/json.h"
#include "report/vector_rules.h"

static const size_t LARGEST_INPUT = (size_t)1 << 30;

static int run_checks(Compilation *compilation, const Request *request) {
    if (!compile(compilation, GOAL_OPTIMISED)) return STATUS_ERRORS;
    Buffer report = {.arena = compilation->context->arena};
    (request->json ? checks_report_json : checks_report)(&report, compilation->core, &compilation->proofs);
    return print_report(compilation, request, &report);
}

static void add_recheck(Buffer *text, json_t *json, Recheck recheck) {
    if (!recheck.solver) return;
    buffer_format(text, "%s confirms %u of %u quer%s\n", recheck.solver, recheck.confirmed, recheck.queries,
                  recheck.queries == 1 ? "y" : "ies");
    json_object_set_new(json, "recheck",
                        json_pack("{so si si}", "solver", json_text(recheck.solver), "queries",
                                  recheck.queries, "confirmed", recheck.confirmed));
}

// Prints the one that was asked for, even after errors. Returns the exit status.
static int print_either(const Compilation *compilation, const Request *request, const Buffer *text,
                        json_t *json) {
    Buffer as_json = {.arena = text->arena};
    json_write(&as_json, json, JSON_INDENT(2));
    print_report(compilation, request, request->json ? &as_json : text);
    return compilation->context->diags->errors ? STATUS_ERRORS : STATUS_OK;
}

static void add_vector_rules(Compilation *compilation, ProofReport report, Buffer *text, json_t *json) {
    json_t *rules = json_array();
    ProvedRuleList listed = vector_rules_listed(report);
    const Proofs *whole = listed.len ? prove_with_library(compilation, listed) : nullptr;
    VEC_EACH (it, listed) {
        vector_rule_report(text, whole, it->rule.proof);
        json_array_append_new(rules, vector_rule_json(text->arena, whole, it->rule.proof));
    }
    json_object_set_new(json, "target_rules", rules);
}

int run_prove(Compilation *compilation, const Request *request) {
    if (request->checks) return run_checks(compilation, request);
    bool is_accepted = compile(compilation, GOAL_VERDICTS);
    if (!is_accepted && !compilation->proofs.claims.len) return STATUS_ERRORS;
    ProofReport report = {compilation->program, &compilation->proofs};
    Buffer text = {.arena = compilation->context->arena};
    proofs_report(&text, report);
    json_t *json = proofs_json(report);
    if (is_accepted) add_vector_rules(compilation, report, &text, json);
    if (is_accepted && (request->certificate || request->recheck)) {
        Text certificate = certificate_write(report);
        if (request->certificate) output_save(compilation, request->certificate, certificate);
        if (request->recheck)
            add_recheck(&text, json,
                        recheck_certificate(compilation->context->diags, request->options.path, certificate));
    }
    return print_either(compilation, request, &text, json);
}

int run_recheck(Compilation *compilation, const Request *request) {
    Context *context = compilation->context;
    const char *path = request->words.items[0];
    Text certificate;
    int error = file_read(context->arena, path, LARGEST_INPUT, &certificate);
    if (error) return refuse_unreadable(context->arena, path, error);
    Recheck recheck = recheck_certificate(context->diags, path, certificate);
    if (!recheck.solver) return STATUS_ERRORS;
    Buffer text = {.arena = context->arena};
    json_t *json = json_pack("{si}", "version", 1);
    add_recheck(&text, json, recheck);
    return print_either(compilation, request, &text, json);
}

int read_manifests(Arena *arena, const char *path, json_t *manifests) {
    Text artifact;
    int error = file_read(arena, path, LARGEST_INPUT, &artifact);
    if (error) return refuse_unreadable(arena, path, error);
    if (!embedded_manifests(artifact, manifests))
        complain(arena, "`%s` is damaged; build it again", path);
    else if (!json_array_size(manifests))
        complain(arena, "`%s` holds no manifest; name a program, an object or a library that Cinch built",
                 path);
    else
        return STATUS_OK;
    return STATUS_ERRORS;
}

int run_manifest(Compilation *compilation, const Request *request) {
    Buffer report = {.arena = compilation->context->arena};
    json_t *manifests = json_array();
    int status = read_manifests(report.arena, request->words.items[0], manifests);
    for (size_t i = 0; i < json_array_size(manifests); i++)
        json_write(&report, json_incref(json_array_get(manifests, i)), JSON_INDENT(2));
    json_decref(manifests);
    return status == STATUS_OK ? print_report(compilation, request, &report) : status;
}
