// What workers do. Each job gives the protocol's result for its request.
#pragma once

#include "lsp/worker.h"
#include "report/json.h"

// A check gives `{"diagnostics": [...], "fixes": [...], "sites": [...]}`. A fix is a code action, and a site
// is the `start`, the `end` and the `text` of a remark for hovers.

// Types, coverage and ownership, in the document alone. It adds `"passed"`, for the next one to skip.
json_t *job_quick_check(const Task *task);

// Every verdict of `cinch check`.
json_t *job_full_check(const Task *task);

// The copies that the optimised code makes, each as an `offset` and its inlay `hint`. They join the findings
// as
// `"copies"`.
json_t *job_copies(const Task *task);

// What a job gives in place of a result, for the server to send as an error.
static inline json_t *job_refusal(const char *reason) {
    return json_pack("{s:o}", "refusal", json_text(reason));
}

json_t *job_hover(const Task *task);
json_t *job_definition(const Task *task);
json_t *job_completion(const Task *task);
json_t *job_symbols(const Task *task);
json_t *job_formatting(const Task *task);
json_t *job_references(const Task *task);
json_t *job_prepare_rename(const Task *task);
json_t *job_rename(const Task *task);
json_t *job_signature_help(const Task *task);
json_t *job_inlay_hints(const Task *task);

// Its task has no document.
json_t *job_workspace_symbols(const Task *task);
