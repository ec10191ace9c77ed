// A worker: a process that does one job on a copy of the server's state, and gives one value.
#pragma once

#include "driver/options.h"
#include "lsp/channel.h"
#include "lsp/client.h"
#include "lsp/document.h"

#include <sys/types.h>

typedef struct {
    const Options *options;
    Client client;
    const Document *documents; // All that are open.
    const Document *document;
    const json_t *params;  // Of the request; null for a check.
    bool has_stand_ins;    // A U+FFFD in a text may stand for a lone surrogate.
    const json_t *folders; // The protocol's WorkspaceFolders, or null.
} Task;

// It need not release anything, since its process ends.
typedef json_t *Job(const Task *task);

typedef struct {
    pid_t process; // 0 where there is no worker.
    Channel output;
} Worker;

// Its process is 0 if the system refuses.
Worker worker_start(Job *job, Task task);

// Reads once from a worker that has something to say. True when it has ended: `result` is then null if it
// failed.
bool worker_read(Worker *worker, json_t **result);

// Ends it, if there is one.
void worker_stop(Worker *worker);

// Does a job and waits for it. Null if it failed, or took longer than anyone would wait.
json_t *worker_run(Job *job, Task task);
