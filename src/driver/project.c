#include "driver/project.h"

#include "base/suggest.h"
#include "driver/files.h"
#include "driver/toml.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const char CODE[] = "project-file";
enum { PROJECT_MAX_BYTES = 1 << 20 };

typedef struct {
    Context *context;
    SourceId source;
    Project project;
} Reader;

static uint32_t offset_of(const Reader *reader, TomlPlace place) {
    const Sources *sources = reader->context->sources;
    Text whole = source_get(sources, reader->source)->text;
    if (place.line > source_position(sources, reader->source, (uint32_t)whole.len).line)
        return (uint32_t)whole.len;
    Text line = source_line(sources, reader->source, place.line ? place.line : 1);
    size_t at = 0;
    for (uint32_t column = 1; at < line.len && column < place.column; column++)
        do
            at++;
        while (at < line.len && (line.bytes[at] & 0xC0) == 0x80);
    return (uint32_t)(line.bytes + at - whole.bytes);
}

static Span span_of(const Reader *reader, TomlPlace start, TomlPlace end) {
    return (Span){reader->source, offset_of(reader, start), offset_of(reader, end)};
}

static void read_monomorph_budget(Reader *reader, const TomlEntry *entry) {
    if (entry->kind == TOML_INTEGER && entry->integer >= 0 && entry->integer <= UINT32_MAX) {
        reader->project.has_monomorph_budget = true;
        reader->project.monomorph_budget = (uint32_t)entry->integer;
        return;
    }
    Diag *diag =
        diag_error(reader->context->diags, CODE, span_of(reader, entry->value_start, entry->value_end),
                   "`monomorph_budget` takes a whole number from 0 to %u", UINT32_MAX);
    diag_help(diag, "write it as in `monomorph_budget = 32`");
}

// A row without a function is a table.
static const struct Key {
    const char *table, *name;
    void (*read)(Reader *reader, const TomlEntry *entry);
} KEYS[] = {
    {"", "compiler", nullptr},
    {"compiler", "monomorph_budget", read_monomorph_budget},
};

enum { KEY_COUNT = sizeof KEYS / sizeof KEYS[0] };

static void report_unknown(const Reader *reader, const TomlEntry *entry, Span span) {
    Diag *diag = *entry->table ? diag_error(reader->context->diags, CODE, span, "`[%s]` has no key `%s`",
                                            entry->table, entry->key)
                               : diag_error(reader->context->diags, CODE, span,
                                            "cinch.toml has no table or key `%s`", entry->key);
    Suggestion suggestion = {.wanted = entry->key};
    Buffer known = {.arena = reader->context->arena};
    for (const struct Key *key = KEYS; key < KEYS + KEY_COUNT; key++) {
        if (strcmp(key->table, entry->table) == 0) {
            suggestion_offer(&suggestion, key->name);
            buffer_format(&known, key->read ? "%s`%s`" : "%s`[%s]`", known.len ? ", " : "", key->name);
        } else if (strcmp(key->name, entry->key) == 0 && *key->table) {
            diag_help(diag, "put it under `[%s]`", key->table);
        }
    }
    diag_note(diag, "here it may have %s", buffer_text(&known).bytes);
    diag_suggest(diag, span, suggestion.best);
}

static bool read_entry(void *user, const TomlEntry *entry) {
    Reader *reader = user;
    Span span = span_of(reader, entry->key_start, entry->key_end);
    for (const struct Key *key = KEYS; key < KEYS + KEY_COUNT; key++) {
        if (strcmp(key->table, entry->table) != 0 || strcmp(key->name, entry->key) != 0) continue;
        if (key->read)
            key->read(reader, entry);
        else if (entry->kind != TOML_TABLE)
            diag_error(reader->context->diags, CODE, span, "`%s` must be a table, written `[%s]`", key->name,
                       key->name);
        return !key->read;
    }
    report_unknown(reader, entry, span);
    return false;
}

static void report_syntax(void *user, TomlPlace place, const char *message) {
    const Reader *reader = user;
    Diag *diag = diag_error(reader->context->diags, CODE,
                            span_of(reader, place, (TomlPlace){place.line, place.column + 1}),
                            "this is not valid TOML");
    diag_note(diag, "%s", message);
}

// Null if the search reaches the root of the file system.
static const char *find_file(Arena *arena, const char *folder) {
    for (struct stat below = {}, here;; below = here, folder = arena_format(arena, "%s../", folder)) {
        if (stat(*folder ? folder : ".", &here) != 0) return nullptr;
        if (here.st_dev == below.st_dev && here.st_ino == below.st_ino) return nullptr;
        const char *path = arena_format(arena, "%scinch.toml", folder);
        if (access(path, F_OK) == 0) return path;
    }
}

static void read_file(Reader *reader) {
    Context *context = reader->context;
    Text text;
    int error = file_read(context->arena, reader->project.path, PROJECT_MAX_BYTES, &text);
    if (error) {
        diag_error(context->diags, CODE, (Span){}, "cannot read `%s`: %s", reader->project.path,
                   strerror(error));
        return;
    }
    const Source *source = source_add(context->sources, reader->project.path, text, false);
    reader->source = source->id;
    toml_visit(source->text.bytes, source->text.len, (TomlVisitor){reader, read_entry, report_syntax});
}

Project project_read(Context *context, const char *folder) {
    Reader reader = {context, .project.path = find_file(context->arena, folder)};
    uint32_t errors = context->diags->errors;
    if (reader.project.path) read_file(&reader);
    reader.project.is_broken = context->diags->errors > errors;
    return reader.project;
}
