// What the editor says that it understands. It is sent nothing else.
#pragma once

#include <jansson.h>

typedef struct {
    bool nests_symbols, shows_related, takes_actions, prefers_actions;
    bool has_markdown_hovers, has_markdown_completions;
    bool knows_later_symbols, knows_later_completions; // The kinds past the protocol's first 18.
    bool has_markdown_signatures, takes_label_offsets, prepares_renames, knows_later_workspace_symbols;
    bool refreshes_hints;
} Client;

// From the `capabilities` of `initialize`. A client that leaves out even that is sent everything but
// requests.
Client client_read(const json_t *capabilities);

// Whether a list of strings holds this one.
bool client_lists(const json_t *list, const char *word);
