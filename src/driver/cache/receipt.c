#include "driver/cache/receipt.h"

#include "base/digest.h"
#include "driver/cache/code_cache.h"
#include "report/diagnostics.h"

// Writing. A text is its length, its bytes and a NUL.

static void put_number(Buffer *out, uint64_t number) {
    buffer_append(out, (Text){(const char *)&number, sizeof number});
}

static void put_text(Buffer *out, Text text) {
    put_number(out, text.len);
    buffer_append(out, text);
    buffer_byte(out, 0);
}

static void put_string(Buffer *out, const char *string) {
    put_number(out, string != nullptr);
    if (string) put_text(out, text_of(string));
}

static void put_strings(Buffer *out, const char *const *strings, uint32_t count) {
    put_number(out, count);
    for (uint32_t i = 0; i < count; i++)
        put_string(out, strings[i]);
}

static void put_inputs(Buffer *out, const Loader *loader, uint32_t first) {
    put_number(out, loader->inputs.len - first);
    for (uint32_t i = first; i < loader->inputs.len; i++) {
        put_string(out, loader->inputs.items[i].path);
        put_string(out, loader->inputs.items[i].digest);
    }
}

static void put_options(Buffer *out, const Options *options, const Project *project) {
    const uint64_t settings[] = {options->artifact,
                                 (uint64_t)options->optimisation,
                                 options->for_size,
                                 options->semihosting,
                                 options->board.target != nullptr,
                                 options->board.heap,
                                 options->debug_info,
                                 options->verify,
                                 options->freestanding,
                                 options->warn_could_pack,
                                 options->examines_standard,
                                 options->has_monomorph_budget,
                                 options->no_monomorphise,
                                 options->monomorph_budget,
                                 options->verify_core,
                                 options->encoding,
                                 options->link_inputs.len > 0,
                                 project->has_monomorph_budget,
                                 project->monomorph_budget};
    buffer_append(out, (Text){(const char *)settings, sizeof settings});
    put_string(out, options->path);
    put_string(out, options->target->name);
    put_string(out, options->hint_seed);
}

ReceiptKey receipt_key(const Compilation *compilation) {
    const Options *options = compilation->options;
    const Loader *loader = &compilation->loader;
    Context *context = compilation->context;
    if (options->pgo || options->record_profile || options->world || context->diags->errors)
        return (ReceiptKey){};
    Buffer key = {.arena = context->arena};
    put_options(&key, options, &loader->project);
    put_string(&key, prove_solver_version(context->arena));
    put_strings(&key, loader->folders.items, loader->folders.len);
    VEC_EACH (part, loader->project.packages) {
        put_strings(&key, part->folders.items, part->folders.len);
        put_string(&key, part->package->name);
        put_string(&key, part->package->commit);
        put_text(&key, (Text){(const char *)part->package->nearness, loader->project.packages.len});
    }
    put_inputs(&key, loader, 0);
    for (SourceId id = 1; id <= loader->root->source; id++) {
        put_string(&key, source_get(context->sources, id)->path);
        put_text(&key, source_get(context->sources, id)->text);
    }
    return (ReceiptKey){
        arena_format(context->arena, "receipt %s", digest_of(context->arena, buffer_text(&key))),
        loader->root->source, loader->inputs.len, context->diags->items.len};
}

typedef struct {
    Buffer out;
    Map sources; // Those that a label names.
    SourceId last_source;
} DiagWriter;

static void put_labels(DiagWriter *writer, const Label *labels, uint32_t count) {
    put_number(&writer->out, count);
    for (uint32_t i = 0; i < count; i++) {
        Span span = labels[i].span;
        put_number(&writer->out, span.source);
        put_number(&writer->out, span.start);
        put_number(&writer->out, span.end);
        put_string(&writer->out, labels[i].text);
        map_put(writer->out.arena, &writer->sources, span.source, labels);
        if (span.source > writer->last_source) writer->last_source = span.source;
    }
}

static void put_diag(DiagWriter *writer, const Diag *diag) {
    put_number(&writer->out, diag->severity);
    put_string(&writer->out, diag->code);
    put_string(&writer->out, diag->message);
    put_labels(writer, &diag->primary, 1);
    put_labels(writer, diag->labels.items, diag->labels.len);
    put_labels(writer, diag->fixes.items, diag->fixes.len);
    put_strings(&writer->out, diag->notes.items, diag->notes.len);
    put_strings(&writer->out, diag->helps.items, diag->helps.len);
}

// The sources that they quote come first, in order, since diagnostics are sorted by source.
static void put_diags(Buffer *out, const Context *context, ReceiptKey key) {
    Diags own = {context->arena};
    for (uint32_t i = key.diags; i < context->diags->items.len; i++)
        VEC_PUSH(context->arena, &own.items, context->diags->items.items[i]);
    diagnostics_tidy(&(Context){context->arena, context->symbols, context->sources, &own});
    DiagWriter writer = {{.arena = context->arena}};
    VEC_EACH (diag, own.items)
        put_diag(&writer, *diag);
    for (SourceId id = key.last_source + 1; id <= writer.last_source; id++) {
        if (!map_get(&writer.sources, id)) continue;
        const Source *source = source_get(context->sources, id);
        put_number(out, id);
        put_string(out, source->path);
        put_text(out, source->text);
        put_number(out, source->standard);
    }
    put_number(out, 0);
    put_number(out, own.items.len);
    buffer_append(out, buffer_text(&writer.out));
}

void receipt_write(const Compilation *compilation, ReceiptKey key) {
    // Only clang knows which file an `#include` would find next time.
    if (compilation->reads_headers) return;
    Buffer out = {.arena = compilation->context->arena};
    put_inputs(&out, &compilation->loader, key.inputs);
    StringList units = code_cache_unit_keys(compilation->code_cache);
    put_strings(&out, units.items, units.len);
    put_diags(&out, compilation->context, key);
    code_cache_write(compilation->code_cache, key.key, buffer_text(&out));
}

// Reading. The store vouches that this very compiler wrote the bytes.

typedef struct {
    Text rest;
    Context *context;
    Map sources; // From the id that a source had to the source that stands for it.
} Reader;

static const char *take(Reader *reader, size_t size) {
    if (size > reader->rest.len) internal_error("a receipt in the cache ends too soon");
    const char *bytes = reader->rest.bytes;
    reader->rest = (Text){bytes + size, reader->rest.len - size};
    return bytes;
}

static uint32_t take_number(Reader *reader) {
    uint64_t number;
    memcpy(&number, take(reader, sizeof number), sizeof number);
    return (uint32_t)number;
}

static Text take_text(Reader *reader) {
    size_t length = take_number(reader);
    return (Text){take(reader, length + 1), length};
}

static const char *take_string(Reader *reader) {
    return take_number(reader) ? take_text(reader).bytes : nullptr;
}

static Label take_label(Reader *reader) {
    Label label = {{take_number(reader)}};
    const Source *source = map_get(&reader->sources, label.span.source);
    if (source) label.span.source = source->id;
    label.span.start = take_number(reader);
    label.span.end = take_number(reader);
    label.text = take_string(reader);
    return label;
}

#define TAKE_LIST(reader, list, take_item)                      \
    for (uint32_t left = take_number(reader); left > 0; left--) \
    VEC_PUSH((reader)->context->arena, list, take_item(reader))

static Diag *take_diag(Reader *reader) {
    Arena *arena = reader->context->arena;
    Diag *diag = ARENA_NEW(arena, Diag, arena);
    diag->severity = (Severity)take_number(reader);
    diag->code = take_string(reader);
    diag->message = take_string(reader);
    if (take_number(reader)) diag->primary = take_label(reader);
    TAKE_LIST(reader, &diag->labels, take_label);
    TAKE_LIST(reader, &diag->fixes, take_label);
    TAKE_LIST(reader, &diag->notes, take_string);
    TAKE_LIST(reader, &diag->helps, take_string);
    return diag;
}

static void take_diags(Reader *reader) {
    Context *context = reader->context;
    for (SourceId id; (id = take_number(reader));) {
        const char *path = take_string(reader);
        Text text = take_text(reader);
        map_put(context->arena, &reader->sources, id,
                source_add(context->sources, path, text, take_number(reader)));
    }
    TAKE_LIST(reader, &context->diags->items, take_diag);
}

bool receipt_read(const Compilation *compilation, ReceiptKey key, Receipt *receipt) {
    Arena *arena = compilation->context->arena;
    Reader reader = {.context = compilation->context};
    *receipt = (Receipt){};
    if (!code_cache_read(compilation->code_cache, arena, key.key, &reader.rest)) return false;
    for (uint32_t left = take_number(&reader); left > 0; left--) {
        LoadedInput input = {take_string(&reader)};
        input.digest = take_string(&reader);
        if (!loader_would_find(input)) return false;
        if (input.digest) VEC_PUSH(arena, &receipt->paths, input.path);
    }
    for (uint32_t left = take_number(&reader); left > 0; left--) {
        Text object;
        if (!code_cache_read(compilation->code_cache, arena, take_string(&reader), &object)) return false;
        VEC_PUSH(arena, &receipt->objects, object);
    }
    take_diags(&reader);
    return true;
}
