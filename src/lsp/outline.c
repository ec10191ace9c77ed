// The jobs that need only the document's own text: its symbols, and its formatting.
#include "lsp/jobs.h"

#include "format/format.h"
#include "lsp/position.h"
#include "report/json.h"
#include "syntax/parse.h"

#include <stdlib.h>
#include <string.h>

// The protocol's SymbolKind.
typedef enum {
    SYMBOL_METHOD = 6,
    SYMBOL_FIELD = 8,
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
    json_t *json =
        json_pack("{s:o, s:i, s:o, s:o}", "name", first_line(context, name), "kind", (int)kind, "range",
                  range_json(context->sources, whole), "selectionRange", range_json(context->sources, name));
    VEC_PUSH(context->arena, &listing->entries, (Entry){name.start, json});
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

static void add_methods(const Context *context, json_t *owner, AstBindingList methods) {
    Listing children = {context};
    add_bindings(&children, SYMBOL_METHOD, methods);
    json_object_set_new(owner, "children", listing_json(&children));
}

static void add_type(Listing *listing, const AstTypeDecl *type) {
    Listing children = {listing->context};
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

json_t *job_symbols(const Task *task) {
    Context *context = context_create();
    const AstModule *module = parse_module(context, add_source(context, task->document));
    Listing listing = {context};
    add_bindings(&listing, SYMBOL_FUNCTION, module->bindings);
    VEC_EACH (type, module->types)
        add_type(&listing, *type);
    VEC_EACH (it, module->signatures)
        add_methods(context, add_symbol(&listing, SYMBOL_INTERFACE, (*it)->name.span, (*it)->span),
                    (*it)->methods);
    VEC_EACH (it, module->instances)
        if (!(*it)->derived)
            add_methods(context, add_symbol(&listing, SYMBOL_OBJECT, (*it)->head.span, (*it)->span),
                        (*it)->methods);
    VEC_EACH (it, module->foreign_imports)
        add_symbol(&listing, SYMBOL_FUNCTION, (*it)->name.span, (*it)->span);
    VEC_EACH (it, module->globals)
        add_symbol(&listing, SYMBOL_VARIABLE, (*it)->name.span, (*it)->span);
    VEC_EACH (it, module->rewrites)
        add_symbol(&listing, SYMBOL_FUNCTION, (*it)->name.span, (*it)->span);
    return listing_json(&listing);
}

// One edit, of the lines from the first that differs to the last, so that the editor's marks elsewhere stay
// put.
json_t *job_formatting(const Task *task) {
    Context *context = context_create();
    const Source *source = add_source(context, task->document);
    Text old = source->text, new;
    if (!format_source(context, source, &new)) return json_null();
    if (text_equal(old, new)) return json_array();
    size_t head = 0, tail = 0;
    for (size_t i = 0; i < old.len && i < new.len && old.bytes[i] == new.bytes[i]; i++)
        if (old.bytes[i] == '\n') head = i + 1;
    for (size_t i = 1;
         head + i <= old.len && head + i <= new.len && old.bytes[old.len - i] == new.bytes[new.len - i]; i++)
        if (old.bytes[old.len - i] == '\n') tail = i - 1;
    Span changed = {source->id, (uint32_t)head, (uint32_t)(old.len - tail)};
    return json_pack("[{s:o, s:s%}]", "range", range_json(context->sources, changed), "newText",
                     new.bytes + head, new.len - tail - head);
}
