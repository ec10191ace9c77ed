#include "driver/project/lock.h"

#include "base/digest.h"
#include "driver/project/toml_source.h"
#include "driver/system/files.h"

#include <ctype.h>
#include <errno.h>

enum { LOCK_FORMAT = 1, LOCK_MAX_BYTES = 1 << 20, SHORTEST_COMMIT = 40 };

#define DIGEST_KIND "blake3:"

const char *git_choice_key(GitChoice choice) {
    return (const char *[]){nullptr, "branch", "tag", "rev"}[choice];
}

bool is_hash(const char *text, size_t least) {
    size_t length = strspn(text, "0123456789abcdef");
    return !text[length] && length >= least && length <= DIGEST_DIGITS;
}

bool is_package_name(const char *name) {
    enum { LONGEST = 100 };
    for (const char *at = name; *at; at++)
        if (!isalnum((unsigned char)*at) && *at != '-' && *at != '_') return false;
    return isalpha((unsigned char)*name) && strlen(name) <= LONGEST;
}

const char *toml_string(Arena *arena, const char *text) {
    Buffer out = {.arena = arena};
    buffer_byte(&out, '"');
    for (; *text; text++) {
        if (iscntrl((unsigned char)*text))
            buffer_format(&out, "\\u%04X", (unsigned)*text);
        else
            buffer_format(&out, *text == '"' || *text == '\\' ? "\\%c" : "%c", *text);
    }
    buffer_byte(&out, '"');
    return out.bytes;
}

typedef struct {
    Context *context;
    SourceId source;
    Lock lock;
    Span package; // The name of the one that is being read.
    bool has_format, is_broken;
} Reader;

// Only the first fault is reported, since nobody is to mend the file by hand.
static bool refuse(Reader *reader, Span span, const char *fault) {
    if (!reader->is_broken)
        diag_help(
            diag_error(reader->context->diags, "lock-file", span, LOCK_FILE " is damaged: %s", fault),
            "restore it from version control; or remove it, and the next build locks each dependency anew");
    reader->is_broken = true;
    return false;
}

static void refuse_syntax(void *user, TomlPlace place, const char *message) {
    Reader *reader = user;
    refuse(
        reader,
        toml_span(reader->context->sources, reader->source, place, (TomlPlace){place.line, place.column + 1}),
        message);
}

static bool read_format(void *user, const TomlEntry *entry) {
    Reader *reader = user;
    if (strcmp(entry->key, "format") != 0 || entry->kind != TOML_INTEGER) return false;
    reader->has_format = entry->integer == LOCK_FORMAT;
    if (entry->integer <= LOCK_FORMAT) return false;
    Span span = toml_span(reader->context->sources, reader->source, entry->value_start, entry->value_end);
    diag_help(diag_error(reader->context->diags, "lock-file", span,
                         "a later compiler wrote " LOCK_FILE ": this one reads only `format = %d`",
                         LOCK_FORMAT),
              "use a later compiler");
    reader->is_broken = true;
    return false;
}

static void finish_package(Reader *reader) {
    const Locked *last = reader->lock.len ? &VEC_LAST(reader->lock) : nullptr;
    if (last && (!last->source.url || !last->commit || !last->digest))
        refuse(reader, reader->package, "a package needs its `git`, `commit` and `digest`");
}

static bool read_field(Locked *package, const char *key, const char *value) {
    if (strcmp(key, "git") == 0) return (package->source.url = value);
    if (strcmp(key, "commit") == 0) return is_hash(package->commit = value, SHORTEST_COMMIT);
    if (strcmp(key, "digest") == 0)
        return has_prefix(value, DIGEST_KIND)
               && is_hash(package->digest = value + strlen(DIGEST_KIND), DIGEST_DIGITS);
    for (GitChoice choice = GIT_BRANCH; choice <= GIT_REV && !package->source.reference; choice++) {
        if (strcmp(key, git_choice_key(choice)) != 0) continue;
        package->source.choice = choice;
        package->source.reference = value;
        return true;
    }
    return false;
}

static bool read_entry(void *user, const TomlEntry *entry) {
    Reader *reader = user;
    Arena *arena = reader->context->arena;
    Span span = toml_span(reader->context->sources, reader->source, entry->key_start, entry->value_end);
    Span key = toml_span(reader->context->sources, reader->source, entry->key_start, entry->key_end);
    if (!*entry->table && strcmp(entry->key, "format") == 0) return false;
    if (!*entry->table)
        return (entry->kind == TOML_TABLE && strcmp(entry->key, "packages") == 0)
               || refuse(reader, key, "it has no such key");
    if (strcmp(entry->table, "packages") == 0) {
        finish_package(reader);
        if (entry->kind != TOML_TABLE || !is_package_name(entry->key))
            return refuse(reader, key, "this is no package");
        reader->package = key;
        VEC_PUSH(arena, &reader->lock, (Locked){arena_format(arena, "%s", entry->key)});
        return true;
    }
    if (!entry->string
        || !read_field(&VEC_LAST(reader->lock), entry->key, arena_format(arena, "%s", entry->string)))
        refuse(reader, entry->string ? span : key, "a package cannot have this");
    return false;
}

bool lock_read(Context *context, const char *path, Lock *lock) {
    Text text;
    int error = file_read(context->arena, path, LOCK_MAX_BYTES, &text);
    *lock = (Lock){};
    if (error == ENOENT) return true;
    if (error) {
        diag_error(context->diags, "lock-file", (Span){}, "cannot read `%s`: %s", path,
                   error == EFBIG ? "it is larger than 1 MiB" : strerror(error));
        return false;
    }
    const Source *source = source_add(context->sources, path, text, false);
    Reader reader = {context, source->id};
    toml_visit(source->text.bytes, source->text.len, (TomlVisitor){&reader, read_format, refuse_syntax});
    if (!reader.has_format) refuse(&reader, (Span){source->id}, "it has no `format = 1`");
    if (reader.is_broken) return false;
    toml_visit(source->text.bytes, source->text.len, (TomlVisitor){&reader, read_entry, refuse_syntax});
    finish_package(&reader);
    if (!reader.is_broken) *lock = reader.lock;
    return !reader.is_broken;
}

static int by_name(const void *left, const void *right) {
    return strcmp(((const Locked *)left)->name, ((const Locked *)right)->name);
}

Text lock_text(Arena *arena, Lock lock) {
    VEC_UNSHARE(arena, &lock);
    VEC_SORT(lock, by_name);
    Buffer out = {.arena = arena};
    buffer_format(&out,
                  "# Written by cinch. Keep it in version control; `cinch update` changes it.\nformat = %d\n",
                  LOCK_FORMAT);
    VEC_EACH (package, lock) {
        GitSource source = package->source;
        buffer_format(&out, "\n[packages.%s]\ngit = %s\n", package->name, toml_string(arena, source.url));
        if (source.reference)
            buffer_format(&out, "%s = %s\n", git_choice_key(source.choice),
                          toml_string(arena, source.reference));
        buffer_format(&out, "commit = \"%s\"\ndigest = \"" DIGEST_KIND "%s\"\n", package->commit,
                      package->digest);
    }
    return buffer_text(&out);
}
