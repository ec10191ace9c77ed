// What workers do. Each job gives the protocol's result for its request.
#pragma once

#include "lsp/worker.h"

// A check gives `{"diagnostics": [...], "fixes": [...], "sites": [...]}`. A fix is a code action, and a site
// is the `start`, the `end` and the `text` of a remark for hovers.

// Types, coverage and ownership, in the document alone. It adds `"passed"`, for the next one to skip.
json_t *job_quick_check(const Task *task);

// Every verdict of `cinch check`.
json_t *job_full_check(const Task *task);

json_t *job_hover(const Task *task);
json_t *job_definition(const Task *task);
json_t *job_completion(const Task *task);
json_t *job_symbols(const Task *task);
json_t *job_formatting(const Task *task);
