// How a job sees the files: the open documents stand in for what is saved.
#pragma once

#include "driver/pipeline.h"
#include "lsp/worker.h"
#include "syntax/token.h"
#include "types/editor/probe.h"

// A compilation whose root is the task's document, but with this text. It has been parsed, and no more.
Compilation *workspace_open(const Task *task, Text text);

// As loader_open_drafts, with the folder that an editor's file imports from.
int workspace_load(Loader *loader, Context *context, const char *path, DraftList drafts);

// The token that holds or ends at `offset` in `text`, of which `source` was made. False if there is none.
bool workspace_token(Context *context, const Source *source, Text text, size_t offset, Token *token);

// The document with a name that nothing has in place of the word at the cursor, and where that starts. That
// makes most half-written lines parse. False if the request has no position.
bool placeholder_put(Arena *arena, const Task *task, Text *text, size_t *start);

// Probes the document with this text, at the token that holds or ends at `offset`. Null if there is none.
Probe *workspace_probe(const Task *task, Text text, size_t offset, Token *token);

// The protocol's Location. The embedded library is first written to the user's cache, for the editor to open.
json_t *workspace_location(const Task *task, const Context *context, Span span);

// Its doc comment, as Markdown. Empty if it has none.
const char *meaning_comment(const Context *context, const Meaning *meaning);
