#include "lsp/document.h"

#include "lsp/position.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

Document *document_find(Document *list, const char *uri) {
    if (!uri) return nullptr;
    Arena *arena = arena_create();
    const char *path = path_of_uri(arena, uri);
    while (list && strcmp(list->path, path) != 0)
        list = list->next;
    arena_destroy(arena);
    return list;
}

// The new text is `before`, `inserted` and `after`, which may lie in the old one.
static void set_text(Document *document, Text before, Text inserted, Text after) {
    Arena *old = document->arena, *arena = document->arena = arena_create();
    size_t length = before.len + inserted.len + after.len;
    char *bytes = arena_alloc(arena, length + 1), *end = bytes;
    end = mempcpy(end, before.bytes, before.len);
    end = mempcpy(end, inserted.bytes, inserted.len);
    memcpy(end, after.bytes, after.len);
    document->text = (Text){bytes, length};
    document->has_lone_return = false;
    for (const char *at = bytes; (at = strchr(at, '\r')); at++)
        document->has_lone_return |= at[1] != '\n';
    document->uri = arena_format(arena, "%s", document->uri);
    document->path = path_of_uri(arena, document->uri);
    if (old) arena_destroy(old);
}

static void unlink_document(Document **list, const Document *document) {
    while (*list != document)
        list = &(*list)->next;
    *list = document->next;
}

Document *document_open(Document **list, const char *uri, Text text) {
    Document *known = document_find(*list, uri);
    if (known) document_close(list, known);
    Document *document = malloc(sizeof *document);
    if (!document) abort();
    *document = (Document){*list, .uri = uri};
    set_text(document, text_of(""), text, text_of(""));
    return *list = document;
}

void document_close(Document **list, Document *document) {
    unlink_document(list, document);
    json_decref(document->findings);
    json_decref(document->passed);
    arena_destroy(document->arena);
    free(document);
}

static void apply_change(Document *document, const json_t *change) {
    const json_t *text = json_object_get(change, "text"), *range = json_object_get(change, "range");
    Text old = document->text;
    size_t start = 0, end = old.len;
    if (!json_is_string(text) || (json_is_object(range) && !range_offsets(old, range, &start, &end))) return;
    set_text(document, (Text){old.bytes, start}, (Text){json_string_value(text), json_string_length(text)},
             (Text){old.bytes + end, old.len - end});
}

void document_change(Document **list, Document *document, const json_t *changes) {
    for (size_t i = 0; i < json_array_size(changes); i++)
        apply_change(document, json_array_get(changes, i));
    document_set_findings(document, nullptr);
    unlink_document(list, document);
    document->next = *list;
    *list = document;
}

void document_set_findings(Document *document, json_t *findings) {
    json_decref(document->findings);
    document->findings = findings;
}

void document_set_passed(Document *document, json_t *passed) {
    json_decref(document->passed);
    document->passed = passed;
}

// Null unless it names a file of this machine.
static const char *local_part(const char *uri) {
    static const char *const STARTS[] = {"file:///", "file://localhost/"};
    for (size_t i = 0; i < sizeof STARTS / sizeof *STARTS; i++)
        if (strncasecmp(uri, STARTS[i], strlen(STARTS[i])) == 0) return uri + strlen(STARTS[i]) - 1;
    const char *path = strncasecmp(uri, "file:/", strlen("file:/")) == 0 ? uri + strlen("file:") : nullptr;
    return path && path[1] != '/' ? path : nullptr;
}

const char *path_of_uri(Arena *arena, const char *uri) {
    const char *at = local_part(uri);
    if (!at) return arena_format(arena, "%s", uri);
    Buffer path = {.arena = arena};
    for (; *at && *at != '?' && *at != '#'; at++) {
        bool is_escape = *at == '%' && isxdigit((unsigned char)at[1]) && isxdigit((unsigned char)at[2]);
        if (is_escape) {
            buffer_byte(&path, (char)strtol((char[]){at[1], at[2], '\0'}, nullptr, 16));
            at += 2;
        } else {
            buffer_byte(&path, *at);
        }
    }
    return buffer_text(&path).bytes;
}

const char *uri_of_path(Arena *arena, const char *path) {
    char *real = realpath(path, nullptr);
    Buffer uri = {.arena = arena};
    buffer_string(&uri, "file://");
    for (const char *at = real ? real : path; *at; at++) {
        if (isalnum((unsigned char)*at) || strchr("/-._~", *at))
            buffer_byte(&uri, *at);
        else
            buffer_format(&uri, "%%%02X", (unsigned char)*at);
    }
    free(real);
    return buffer_text(&uri).bytes;
}

Text text_without_mark(Text text) {
    size_t mark = text.len >= strlen("\uFEFF") && has_prefix(text.bytes, "\uFEFF") ? strlen("\uFEFF") : 0;
    return (Text){text.bytes + mark, text.len - mark};
}
