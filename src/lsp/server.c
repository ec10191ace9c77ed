#include "lsp/server.h"

#include "driver/system/files.h"
#include "lsp/jobs.h"
#include "lsp/position.h"

#include <poll.h>
#include <signal.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

// A full check waits for a pause in the typing.
enum { PAUSE_MILLISECONDS = 150 };

enum {
    ERROR_PARSE = -32700,
    ERROR_INVALID_REQUEST = -32600,
    ERROR_UNKNOWN_METHOD = -32601,
    ERROR_INVALID_PARAMS = -32602,
    ERROR_INTERNAL = -32603,
    ERROR_NOT_INITIALISED = -32002,
    ERROR_REQUEST_FAILED = -32803,
};

typedef enum { PHASE_STARTING, PHASE_SERVING, PHASE_SHUT_DOWN } Phase;

typedef struct {
    const Options *options;
    Channel input;
    Phase phase;
    Client client;
    bool ended;
    Document *documents;
    Worker checker;
    Document *checked; // By that worker.
    json_t *folders;
    int64_t changed;     // When, in milliseconds.
    json_int_t requests; // How many it has sent.
} Server;

// Sending

static void send(Server *server, json_t *message) {
    json_object_set_new(message, "jsonrpc", json_string("2.0"));
    server->ended |= !channel_send(STDOUT_FILENO, message);
}

static void reply(Server *server, json_t *id, json_t *result) {
    send(server, json_pack("{s:O, s:o}", "id", id, "result", result));
}

static void refuse(Server *server, json_t *id, int code, const char *message) {
    send(server, json_pack("{s:O?, s:{s:i, s:s}}", "id", id, "error", "code", code, "message", message));
}

static void publish(Server *server, const Document *document) {
    json_t *found = json_object_get(document->findings, "diagnostics");
    send(server, json_pack("{s:s, s:{s:s, s:I, s:o}}", "method", "textDocument/publishDiagnostics", "params",
                           "uri", document->uri, "version", document->version, "diagnostics",
                           found ? json_incref(found) : json_array()));
}

// Checking

static int64_t milliseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

// Any document may import the one that changed.
static void invalidate(Server *server) {
    server->changed = milliseconds();
    worker_stop(&server->checker);
    for (Document *document = server->documents; document; document = document->next)
        if (document->due < DUE_FULL_CHECK) document->due = DUE_FULL_CHECK;
}

static Document *most_urgent(const Server *server) {
    Document *best = nullptr;
    for (Document *document = server->documents; document; document = document->next)
        if (document->due > (best ? best->due : DUE_NOTHING)) best = document;
    return best;
}

static void start_check(Server *server, Document *document) {
    static Job *const CHECKS[] = {
        [DUE_COPIES] = job_copies, [DUE_FULL_CHECK] = job_full_check, [DUE_QUICK_CHECK] = job_quick_check};
    server->checked = document;
    server->checker = worker_start(CHECKS[document->due],
                                   (Task){server->options, server->client, server->documents, document});
    if (!server->checker.process) document->due = DUE_NOTHING;
}

static void finish_copies(Server *server, json_t *copies) {
    bool is_news = json_array_size(copies) > 0;
    json_object_set_new(server->checked->findings, "copies", copies);
    if (is_news && server->client.refreshes_hints)
        send(server,
             json_pack("{s:I, s:s}", "id", ++server->requests, "method", "workspace/inlayHint/refresh"));
}

static void finish_check(Server *server, json_t *findings) {
    enum { MESSAGE_ERROR = 1 };
    Document *document = server->checked;
    Due done = document->due;
    document->due = done == DUE_QUICK_CHECK                                       ? DUE_FULL_CHECK
                    : done == DUE_FULL_CHECK && document->shows_hints && findings ? DUE_COPIES
                                                                                  : DUE_NOTHING;
    if (!findings) {
        send(server,
             json_pack("{s:s, s:{s:i, s:s+}}", "method", "window/logMessage", "params", "type", MESSAGE_ERROR,
                       "message", "the compiler stopped while checking ", document->uri));
        return;
    }
    if (done == DUE_COPIES) {
        finish_copies(server, findings);
        return;
    }
    json_t *passed = json_object_get(findings, "passed");
    if (passed) document_set_passed(document, json_incref(passed));
    bool is_news = !json_equal(json_object_get(findings, "diagnostics"),
                               json_object_get(document->findings, "diagnostics"));
    document_set_findings(document, findings);
    if (is_news) publish(server, document);
}

// Notifications

static const json_t *about_document(const json_t *params, const char *key) {
    return json_object_get(json_object_get(params, "textDocument"), key);
}

static Document *named_document(const Server *server, const json_t *params) {
    return document_find(server->documents, json_string_value(about_document(params, "uri")));
}

static void note_new_text(Document *document, const json_t *params) {
    document->version = json_integer_value(about_document(params, "version"));
    document->due = DUE_QUICK_CHECK;
}

static void on_open(Server *server, const json_t *params) {
    const char *uri = json_string_value(about_document(params, "uri"));
    const json_t *text = about_document(params, "text");
    if (!uri || !json_is_string(text)) return;
    invalidate(server);
    note_new_text(
        document_open(&server->documents, uri, (Text){json_string_value(text), json_string_length(text)}),
        params);
}

static void on_change(Server *server, const json_t *params) {
    Document *document = named_document(server, params);
    if (!document) return;
    invalidate(server);
    document_change(&server->documents, document, json_object_get(params, "contentChanges"));
    note_new_text(document, params);
}

static void on_close(Server *server, const json_t *params) {
    Document *document = named_document(server, params);
    if (!document) return;
    invalidate(server);
    document_set_findings(document, nullptr);
    publish(server, document);
    document_close(&server->documents, document);
}

static void on_files_changed(Server *server, const json_t *) {
    invalidate(server);
}

static void on_folders_changed(Server *server, const json_t *params) {
    const json_t *event = json_object_get(params, "event"), *removed = json_object_get(event, "removed");
    for (size_t i = json_array_size(server->folders); i-- > 0;)
        for (size_t j = 0; j < json_array_size(removed); j++)
            if (json_equal(json_object_get(json_array_get(server->folders, i), "uri"),
                           json_object_get(json_array_get(removed, j), "uri"))) {
                json_array_remove(server->folders, i);
                break;
            }
    json_array_extend(server->folders, json_object_get(event, "added"));
}

static void take_notification(Server *server, const char *method, const json_t *params) {
    static const struct {
        const char *method;
        void (*handle)(Server *server, const json_t *params);
    } HANDLERS[] = {
        {"textDocument/didOpen", on_open},
        {"textDocument/didChange", on_change},
        {"textDocument/didClose", on_close},
        {"textDocument/didSave", on_files_changed},
        {"workspace/didChangeWatchedFiles", on_files_changed},
        {"workspace/didChangeWorkspaceFolders", on_folders_changed},
    };
    server->ended |= strcmp(method, "exit") == 0;
    for (size_t i = 0; i < sizeof HANDLERS / sizeof *HANDLERS && server->phase == PHASE_SERVING; i++)
        if (strcmp(method, HANDLERS[i].method) == 0) HANDLERS[i].handle(server, params);
}

// Requests

static json_t *capabilities(Client client) {
    enum { SYNC_INCREMENTAL = 2 };
    json_t *result = json_pack(
        "{s:{s:s, s:s}, s:{s:s, s:{s:b, s:i, s:b}, s:b, s:b, s:{s:[s]}, s:b, s:b, s:o}}", "serverInfo",
        "name", "cinch", "version", CINCH_VERSION, "capabilities", "positionEncoding", "utf-16",
        "textDocumentSync", "openClose", true, "change", SYNC_INCREMENTAL, "save", true, "hoverProvider",
        true, "definitionProvider", true, "completionProvider", "triggerCharacters", ".",
        "documentSymbolProvider", true, "documentFormattingProvider", true, "codeActionProvider",
        client.takes_actions ? json_pack("{s:[s]}", "codeActionKinds", "quickfix") : json_true());
    json_object_update_new(
        json_object_get(result, "capabilities"),
        json_pack("{s:b, s:o, s:{s:[s]}, s:b, s:b, s:{s:{s:b, s:b}}}", "referencesProvider", true,
                  "renameProvider",
                  client.prepares_renames ? json_pack("{s:b}", "prepareProvider", true) : json_true(),
                  "signatureHelpProvider", "triggerCharacters", " ", "workspaceSymbolProvider", true,
                  "inlayHintProvider", true, "workspace", "workspaceFolders", "supported", true,
                  "changeNotifications", true));
    return result;
}

static json_int_t line_of(const json_t *range, const char *edge) {
    return json_integer_value(json_object_get(json_object_get(range, edge), "line"));
}

// The fixes of the diagnostics on the lines that are asked about. They come from the last check of this very
// text.
static json_t *job_code_actions(const Task *task) {
    const json_t *only = json_object_get(json_object_get(task->params, "context"), "only");
    bool is_wanted = json_is_array(only) ? client_lists(only, "quickfix") || client_lists(only, "")
                                         : task->client.takes_actions;
    if (!is_wanted) return json_array();
    const json_t *findings = task->document->findings ? task->document->findings : job_quick_check(task);
    const json_t *wanted = json_object_get(task->params, "range"),
                 *fixes = json_object_get(findings, "fixes");
    json_t *actions = json_array();
    for (size_t i = 0; i < json_array_size(fixes); i++) {
        json_t *fix = json_array_get(fixes, i);
        const json_t *range =
            json_object_get(json_array_get(json_object_get(fix, "diagnostics"), 0), "range");
        if (line_of(range, "start") <= line_of(wanted, "end")
            && line_of(wanted, "start") <= line_of(range, "end"))
            json_array_append(actions, fix);
    }
    return actions;
}

static Job *job_for(const char *method) {
    static const struct {
        const char *method;
        Job *job;
    } JOBS[] = {
        {"textDocument/hover", job_hover},           {"textDocument/definition", job_definition},
        {"textDocument/completion", job_completion}, {"textDocument/documentSymbol", job_symbols},
        {"textDocument/formatting", job_formatting}, {"textDocument/codeAction", job_code_actions},
        {"textDocument/references", job_references}, {"textDocument/signatureHelp", job_signature_help},
        {"textDocument/rename", job_rename},         {"textDocument/prepareRename", job_prepare_rename},
        {"textDocument/inlayHint", job_inlay_hints}, {"workspace/symbol", job_workspace_symbols},
    };
    for (size_t i = 0; i < sizeof JOBS / sizeof *JOBS; i++)
        if (strcmp(method, JOBS[i].method) == 0) return JOBS[i].job;
    return nullptr;
}

// A request may be about a file that is not open. Null if that cannot be read.
static Document *open_saved(Server *server, const char *uri) {
    if (!uri) return nullptr;
    Arena *arena = arena_create();
    const char *path = path_of_uri(arena, uri);
    Text text;
    bool is_read = *path == '/' && file_exists(path) && file_read(arena, path, SOURCE_MAX_BYTES, &text) == 0;
    Document *document = is_read ? document_open(&server->documents, uri, text) : nullptr;
    arena_destroy(arena);
    return document;
}

static void run_job(Server *server, json_t *id, Job *job, const json_t *params) {
    Document *open = named_document(server, params);
    Document *document = open ? open : open_saved(server, json_string_value(about_document(params, "uri")));
    if (!document && job != job_workspace_symbols) {
        refuse(server, id, ERROR_INVALID_PARAMS, "that document is not open, and cannot be read");
        return;
    }
    json_t *result = worker_run(job, (Task){server->options, server->client, server->documents, document,
                                            params, server->input.has_replaced, server->folders});
    if (document && !open) document_close(&server->documents, document);
    if (open && job == job_inlay_hints && !open->shows_hints) {
        open->shows_hints = true;
        if (open->due == DUE_NOTHING) open->due = DUE_COPIES;
    }
    const char *refusal = json_string_value(json_object_get(result, "refusal"));
    if (refusal)
        refuse(server, id, ERROR_REQUEST_FAILED, refusal);
    else if (result)
        reply(server, id, json_incref(result));
    else
        refuse(server, id, ERROR_INTERNAL, "the compiler gave no answer");
    json_decref(result);
}

static void take_request(Server *server, json_t *id, const char *method, const json_t *params) {
    Job *job = job_for(method);
    if (server->phase == PHASE_STARTING && strcmp(method, "initialize") == 0) {
        server->phase = PHASE_SERVING;
        server->client = client_read(json_object_get(params, "capabilities"));
        server->folders = json_array();
        json_array_extend(server->folders, json_object_get(params, "workspaceFolders"));
        if (!json_array_size(server->folders))
            json_array_append_new(server->folders,
                                  json_pack("{s:O?}", "uri", json_object_get(params, "rootUri")));
        reply(server, id, capabilities(server->client));
    } else if (server->phase == PHASE_STARTING) {
        refuse(server, id, ERROR_NOT_INITIALISED, "the first request is `initialize`");
    } else if (server->phase == PHASE_SHUT_DOWN) {
        refuse(server, id, ERROR_INVALID_REQUEST, "the server has been shut down");
    } else if (strcmp(method, "initialize") == 0) {
        refuse(server, id, ERROR_INVALID_REQUEST, "the server has been initialised already");
    } else if (strcmp(method, "shutdown") == 0) {
        server->phase = PHASE_SHUT_DOWN;
        worker_stop(&server->checker);
        reply(server, id, json_null());
    } else if (job) {
        run_job(server, id, job, params);
    } else {
        refuse(server, id, ERROR_UNKNOWN_METHOD, "the server has no such method");
    }
}

static void take_message(Server *server, const json_t *message) {
    const char *method = json_string_value(json_object_get(message, "method"));
    const json_t *params = json_object_get(message, "params");
    json_t *id = json_object_get(message, "id");
    bool has_id = json_is_string(id) || json_is_number(id);
    if (!message)
        refuse(server, nullptr, ERROR_PARSE, "this is not JSON after a Content-Length, or it is too large");
    else if (method && has_id)
        take_request(server, id, method, params);
    else if (method && !id)
        take_notification(server, method, params);
    else if (!json_object_get(message, "result") && !json_object_get(message, "error"))
        refuse(server, has_id ? id : nullptr, ERROR_INVALID_REQUEST,
               "this is neither a request nor a notification");
}

// The loop

static void read_input(Server *server) {
    server->ended |= !channel_fill(&server->input);
    for (json_t *message; !server->ended && channel_take(&server->input, &message); json_decref(message))
        take_message(server, message);
}

// Input comes first, so a burst of edits is checked once.
static void step(Server *server) {
    bool is_checking = server->checker.process != 0;
    Document *waiting = is_checking || server->phase != PHASE_SERVING ? nullptr : most_urgent(server);
    int64_t left = server->changed + PAUSE_MILLISECONDS - milliseconds();
    int patience = !waiting ? -1 : waiting->due == DUE_QUICK_CHECK || left < 0 ? 0 : (int)left;
    struct pollfd watched[] = {{server->input.descriptor, POLLIN},
                               {server->checker.output.descriptor, POLLIN}};
    int ready = poll(watched, is_checking ? 2 : 1, patience);
    json_t *findings;
    if (watched[0].revents)
        read_input(server);
    else if (watched[1].revents && worker_read(&server->checker, &findings))
        finish_check(server, findings);
    else if (ready == 0 && waiting)
        start_check(server, waiting);
}

int lsp_serve(const Options *options) {
    signal(SIGPIPE, SIG_IGN);
    Server server = {options, channel_open(STDIN_FILENO)};
    while (!server.ended)
        step(&server);
    worker_stop(&server.checker);
    while (server.documents)
        document_close(&server.documents, server.documents);
    json_decref(server.folders);
    channel_close(&server.input);
    return server.phase == PHASE_SHUT_DOWN ? 0 : 1;
}
