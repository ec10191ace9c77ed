// The jobs that need only a file's own text: symbols, and formatting.
#include "lsp/jobs.h"

#include "driver/system/files.h"
#include "format/format.h"
#include "lsp/position.h"
#include "lsp/survey.h"
#include "report/json.h"
#include "syntax/parse.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

// The protocol's SymbolKind.
typedef enum {
    SYMBOL_CLASS = 5,
    SYMBOL_METHOD = 6,
    SYMBOL_FIELD = 8,
    SYMBOL_CONSTRUCTOR = 9,
    SYMBOL_ENUM = 10,
    SYMBOL_INTERFACE = 11,
    SYMBOL_FUNCTION = 12,
    SYMBOL_VARIABLE = 13,
    SYMBOL_OBJECT = 19,
    SYMBOL_ENUM_MEMBER = 22,
    SYMBOL_STRUCT = 23,
} SymbolKind;

typedef struct {
    uint32_t start;
    json_t *json;
} Entry;

typedef struct {
    const Task *task;
    const Context *context;
    Vec(Entry) entries;
} Listing;

static const Source *add_source(Context *context, const Document *document) {
    return source_add(context->sources, document->path, document->text, true);
}

static json_t *first_line(const Context *context, Span span) {
    Text text = span_text(context->sources, span);
    size_t length = strcspn(text.bytes, "\r\n");
    return json_text(
        arena_format(context->arena, "%.*s", (int)(length < text.len ? length : text.len), text.bytes));
}

static json_t *add_symbol(Listing *listing, SymbolKind kind, Span name, Span whole) {
    const Context *context = listing->context;
    if (name.start < whole.start) whole.start = name.start;
    if (name.end > whole.end) whole.end = name.end;
    whole.source = name.source;
    if (kind >= SYMBOL_OBJECT && !listing->task->client.knows_later_symbols)
        kind = kind == SYMBOL_ENUM_MEMBER ? SYMBOL_CONSTRUCTOR : SYMBOL_CLASS;
    json_t *json = json_pack("{s:o, s:i, s:o, s:o}", "name", first_line(context, name), "kind", (int)kind,
                             "range", range_json(listing->task->document, context->sources, whole),
                             "selectionRange", range_json(listing->task->document, context->sources, name));
    // The protocol allows no symbol without a name.
    if (name.start < name.end) VEC_PUSH(context->arena, &listing->entries, (Entry){name.start, json});
    return json;
}

static int compare_entries(const void *left, const void *right) {
    uint32_t one = ((const Entry *)left)->start, other = ((const Entry *)right)->start;
    return (one > other) - (one < other);
}

static json_t *listing_json(const Listing *listing) {
    json_t *array = json_array();
    if (listing->entries.len)
        qsort(listing->entries.items, listing->entries.len, sizeof(Entry), compare_entries);
    VEC_EACH (entry, listing->entries)
        json_array_append_new(array, entry->json);
    return array;
}

static void add_bindings(Listing *listing, SymbolKind kind, AstBindingList bindings) {
    VEC_EACH (it, bindings) {
        const AstBinding *binding = *it;
        json_t *symbol = add_symbol(listing, kind, binding->name.span, binding->span);
        if (binding->signature && !binding->broken)
            json_object_set_new(symbol, "detail", first_line(listing->context, binding->signature->span));
    }
}

static void add_methods(const Listing *listing, json_t *owner, AstBindingList methods) {
    Listing children = {listing->task, listing->context};
    add_bindings(&children, SYMBOL_METHOD, methods);
    json_object_set_new(owner, "children", listing_json(&children));
}

static void add_type(Listing *listing, const AstTypeDecl *type) {
    Listing children = {listing->task, listing->context};
    VEC_EACH (constructor, type->constructors) {
        if (type->kind == AST_DATA)
            add_symbol(&children, SYMBOL_ENUM_MEMBER, constructor->name.span, constructor->span);
        VEC_EACH (field, constructor->fields)
            if (field->name.symbol) add_symbol(&children, SYMBOL_FIELD, field->name.span, field->span);
    }
    json_t *symbol = add_symbol(listing, type->kind == AST_DATA ? SYMBOL_ENUM : SYMBOL_STRUCT,
                                type->name.span, type->span);
    json_object_set_new(symbol, "children", listing_json(&children));
}

// As the protocol's SymbolInformation, which has no children.
static void flatten(json_t *flat, const char *uri, const json_t *symbols, json_t *container) {
    for (size_t i = 0; i < json_array_size(symbols); i++) {
        const json_t *symbol = json_array_get(symbols, i);
        json_t *name = json_object_get(symbol, "name");
        json_array_append_new(flat,
                              json_pack("{s:O, s:O, s:{s:s, s:O}, s:O*}", "name", name, "kind",
                                        json_object_get(symbol, "kind"), "location", "uri", uri, "range",
                                        json_object_get(symbol, "range"), "containerName", container));
        flatten(flat, uri, json_object_get(symbol, "children"), name);
    }
}

json_t *job_symbols(const Task *task) {
    Context *context = context_create();
    const AstModule *module = parse_module(context, add_source(context, task->document));
    Listing listing = {task, context};
    add_bindings(&listing, SYMBOL_FUNCTION, module->bindings);
    VEC_EACH (type, module->types)
        add_type(&listing, *type);
    VEC_EACH (it, module->signatures)
        add_methods(&listing, add_symbol(&listing, SYMBOL_INTERFACE, (*it)->name.span, (*it)->span),
                    (*it)->methods);
    VEC_EACH (it, module->instances)
        if (!(*it)->derived)
            add_methods(&listing, add_symbol(&listing, SYMBOL_OBJECT, (*it)->head.span, (*it)->span),
                        (*it)->methods);
    VEC_EACH (it, module->foreign_imports)
        add_symbol(&listing, SYMBOL_FUNCTION, (*it)->name.span, (*it)->span);
    VEC_EACH (it, module->globals)
        add_symbol(&listing, SYMBOL_VARIABLE, (*it)->name.span, (*it)->span);
    VEC_EACH (it, module->rewrites)
        add_symbol(&listing, SYMBOL_FUNCTION, (*it)->name.span, (*it)->span);
    if (task->client.nests_symbols) return listing_json(&listing);
    json_t *flat = json_array();
    flatten(flat, task->document->uri, listing_json(&listing), nullptr);
    return flat;
}

// The query's letters stand in the name in that order, in either case.
static bool matches(const char *query, const char *name) {
    for (; *name && *query; name++)
        query += tolower((unsigned char)*name) == tolower((unsigned char)*query);
    return !*query;
}

static void add_matching(json_t *found, Task task, const char *query, const Document *document) {
    task.document = document;
    task.client.nests_symbols = false;
    task.client.knows_later_symbols = task.client.knows_later_workspace_symbols;
    const json_t *symbols = job_symbols(&task);
    for (size_t i = 0; i < json_array_size(symbols); i++) {
        json_t *symbol = json_array_get(symbols, i);
        if (matches(query, json_string_value(json_object_get(symbol, "name"))))
            json_array_append(found, symbol);
    }
}

// In the editor's folders, or without any in the files around the document that was changed last.
json_t *job_workspace_symbols(const Task *task) {
    const char *query = json_string_value(json_object_get(task->params, "query"));
    if (!query) return json_null();
    Arena *arena = arena_create();
    StringList paths = {};
    for (size_t i = 0; i < json_array_size(task->folders); i++) {
        const char *uri = json_string_value(json_object_get(json_array_get(task->folders, i), "uri"));
        const char *folder = uri ? path_of_uri(arena, uri) : "";
        if (*folder == '/')
            modules_list(arena, arena_format(arena, "%s%s", folder, path_ends_with(folder, "/") ? "" : "/"),
                         &paths);
    }
    if (!paths.len && task->documents) {
        Task around = *task;
        around.document = task->documents;
        const Workspace *workspace = survey_open(&around);
        VEC_EACH (file, workspace->files)
            VEC_PUSH(arena, &paths, (*file)->path);
    }
    json_t *found = json_array(), *listed = json_object();
    for (const Document *open = task->documents; open; open = open->next) {
        json_object_set_nocheck(listed, open->path, json_true());
        add_matching(found, *task, query, open);
    }
    VEC_EACH (path, paths) {
        Text text;
        if (json_object_get(listed, *path) || !file_exists(*path)
            || file_read(arena, *path, SOURCE_MAX_BYTES, &text) != 0)
            continue;
        json_object_set_nocheck(listed, *path, json_true());
        add_matching(
            found, *task, query,
            document_open(&(Document *){nullptr}, uri_of_path(arena, *path), text_without_mark(text)));
    }
    return found;
}

// One edit, of the lines from the first that differs to the last, so that the editor's marks elsewhere stay
// put.
json_t *job_formatting(const Task *task) {
    Context *context = context_create();
    const Source *source = add_source(context, task->document);
    Text old = task->document->text, new;
    if (!format_source(context, source, &new)) return json_null();
    if (text_equal(old, new)) return json_array();
    size_t head = 0, tail = 0;
    for (size_t i = 0; i < old.len && i < new.len && old.bytes[i] == new.bytes[i]; i++)
        if (old.bytes[i] == '\n') head = i + 1;
    for (size_t i = 1;
         head + i <= old.len && head + i <= new.len && old.bytes[old.len - i] == new.bytes[new.len - i]; i++)
        if (old.bytes[old.len - i] == '\n') tail = i - 1;
    if (task->has_stand_ins && memmem(old.bytes + head, old.len - tail - head, "\uFFFD", strlen("\uFFFD")))
        return json_null();
    return json_pack("[{s:o, s:s%}]", "range", text_range_json(old, head, old.len - tail), "newText",
                     new.bytes + head, new.len - tail - head);
}
