// The files that are open in the editor, whose text may differ from what is saved.
#pragma once

#include "base/text.h"

#include <jansson.h>

// What is still to be done about its latest text.
typedef enum { DUE_NOTHING, DUE_COPIES, DUE_FULL_CHECK, DUE_QUICK_CHECK } Due;

typedef struct Document {
    struct Document *next;
    Arena *arena; // Replaced at each edit.
    const char *uri, *path;
    Text text;
    bool has_lone_return; // It ends a line for the editor, but not for the compiler.
    json_int_t version;
    Due due;
    bool shows_hints; // The editor has asked for them, so its copies are worth finding.
    json_t *findings; // What the last check of this text gave, or null.
    json_t *passed;   // The keys of the bodies that the last quick check found no fault in, or null.
} Document;

// The list starts with the document that was changed last. URIs that spell one path name one document.
Document *document_find(Document *list, const char *uri);
Document *document_open(Document **list, const char *uri, Text text);
void document_close(Document **list, Document *document);

// Applies the protocol's content changes in order, and passes over any that is malformed.
void document_change(Document **list, Document *document, const json_t *changes);

// Takes over `findings`.
void document_set_findings(Document *document, json_t *findings);

// Takes over `passed`.
void document_set_passed(Document *document, json_t *passed);

// A URI of another scheme than `file`, or of another host, is its own path.
const char *path_of_uri(Arena *arena, const char *uri);
const char *uri_of_path(Arena *arena, const char *path);

// Without a byte-order mark, as an editor would load it.
Text text_without_mark(Text text);
