// `cinch add` and `cinch update`, and the fetching that comes before a compilation.
#include "cli/cli.h"

#include "driver/project/git.h"
#include "driver/project/packages.h"
#include "driver/project/toml.h"
#include "driver/system/files.h"

#include <limits.h>
#include <stdio.h>

bool fetch_packages(const Request *request) {
    const char *path = request->options.path ? request->options.path : "";
    VEC_EACH (word, request->words)
        if (!*path && path_ends_with(*word, ".cinch")) path = *word;
    Context *context = context_create();
    const char *folder = project_find(
        context->arena, arena_format(context->arena, "%.*s", (int)(basename(path) - path), path));
    Resolution resolution =
        folder ? packages_resolve(context, folder, (FetchRequest){.may_fetch = true}) : (Resolution){};
    // Without git, the command itself reads all that this did, and reports it.
    bool is_ready =
        !resolution.uses_git || (!resolution.project.is_broken && packages_save_lock(context, &resolution));
    if (!is_ready) show_diagnostics(context, request);
    context_destroy(context);
    return is_ready;
}

static const char *find_project(Arena *arena) {
    const char *folder = project_find(arena, "");
    if (!folder)
        complain(arena, "there is no " PROJECT_FILE " here or above; start a project with `cinch new NAME`");
    return folder;
}

static const Locked *find_locked(Lock lock, const char *name) {
    VEC_EACH (locked, lock)
        if (strcmp(locked->name, name) == 0) return locked;
    return nullptr;
}

static bool print_changes(const Resolution *resolution) {
    bool is_any = false;
    VEC_EACH (now, resolution->after) {
        const Locked *old = find_locked(resolution->before, now->name);
        if (old && strcmp(old->commit, now->commit) == 0 && strcmp(old->digest, now->digest) == 0) continue;
        is_any = true;
        if (old)
            printf("moved %s from %.12s to %.12s\n", now->name, old->commit, now->commit);
        else
            printf("locked %s at %.12s\n", now->name, now->commit);
    }
    VEC_EACH (old, resolution->before) {
        if (find_locked(resolution->after, old->name)) continue;
        is_any = true;
        printf("removed %s\n", old->name);
    }
    return is_any;
}

int run_update(Compilation *compilation, const Request *request) {
    Context *context = compilation->context;
    const char *folder = find_project(context->arena);
    if (!folder) return STATUS_USAGE;
    Resolution resolution = packages_resolve(context, folder, (FetchRequest){true, true, request->words});
    if (resolution.project.is_broken) return STATUS_ERRORS;
    VEC_EACH (name, request->words) {
        if (find_locked(resolution.after, *name)) continue;
        complain(context->arena, "the project has no git dependency `%s`", *name);
        return STATUS_USAGE;
    }
    if (!packages_save_lock(context, &resolution)) return STATUS_ERRORS;
    if (!print_changes(&resolution)) puts("nothing has moved");
    return STATUS_OK;
}

// Adding

typedef struct {
    const char *name;
    bool has_name;
    uint32_t last_line; // Of the table `dependencies`, or 0 if there is none.
} Survey;

static bool survey_entry(void *user, const TomlEntry *entry) {
    Survey *survey = user;
    if (!*entry->table && strcmp(entry->key, "dependencies") != 0) return false;
    survey->has_name |= strcmp(entry->table, "dependencies") == 0 && strcmp(entry->key, survey->name) == 0;
    // A table with a header of its own starts before its key, and ends the lines of `[dependencies]`.
    bool has_header = entry->value_start.line == entry->key_start.line
                      && entry->value_start.column < entry->key_start.column;
    if (*entry->table && has_header) return false;
    if (entry->value_end.line > survey->last_line) survey->last_line = entry->value_end.line;
    return entry->kind == TOML_TABLE;
}

static void ignore_error(void *, TomlPlace, const char *) {
}

static Survey survey_of(Text text, const char *name) {
    Survey survey = {name};
    toml_visit(text.bytes, text.len, (TomlVisitor){&survey, survey_entry, ignore_error});
    return survey;
}

// The lines get the file's own line ends.
static Text inserted(Arena *arena, Text text, uint32_t after_line, const char *lines) {
    const char *line_end = memmem(text.bytes, text.len, "\r\n", 2) ? "\r\n" : "\n";
    size_t at = 0;
    for (uint32_t line = 0; line < after_line && at < text.len; at++)
        line += text.bytes[at] == '\n';
    Buffer out = {.arena = arena};
    buffer_append(&out, (Text){text.bytes, at});
    if (at && text.bytes[at - 1] != '\n') buffer_string(&out, line_end);
    for (lines += !at && *lines == '\n'; *lines; lines++)
        buffer_append(&out, *lines == '\n' ? text_of(line_end) : (Text){lines, 1});
    buffer_append(&out, (Text){text.bytes + at, text.len - at});
    return buffer_text(&out);
}

// TOML has several ways to write the table, so this takes the first edit after which the file has the name.
static bool add_to_text(Arena *arena, Text *text, const char *name, StringList pairs) {
    const char *line = arena_format(arena, "%s = { %s%s%s }\n", name, pairs.items[0],
                                    pairs.len > 1 ? ", " : "", pairs.len > 1 ? pairs.items[1] : "");
    uint32_t last_line = survey_of(*text, name).last_line;
    const Text edits[] = {
        inserted(arena, *text, last_line ? last_line : UINT32_MAX, line),
        inserted(arena, *text, UINT32_MAX, arena_format(arena, "\n[dependencies]\n%s", line)),
        inserted(arena, *text, last_line, arena_format(arena, "dependencies.%s", line)),
    };
    for (size_t i = 0; i < sizeof edits / sizeof *edits; i++) {
        if (!survey_of(edits[i], name).has_name) continue;
        *text = edits[i];
        return true;
    }
    return complain(arena, "cannot add to `dependencies` as it is written; add `%.*s` to it yourself",
                    (int)strlen(line) - 1, line);
}

// A path on the command line leads from the current folder, and one in the file from the project's.
static const char *from_project(Arena *arena, const char *folder, const char *path) {
    char here[PATH_MAX], home[PATH_MAX];
    if (*path == '/' || !*folder || !realpath(".", here) || !realpath(folder, home)
        || !has_prefix(here, home))
        return path;
    const char *below = here + strlen(home);
    return arena_format(arena, "%s/%s", below + (*below == '/'), path);
}

static bool check_addition(Arena *arena, const Request *request) {
    GitSource git = request->git;
    if (!is_package_name(request->words.items[0]))
        return complain(arena, "a package's name is letters, digits, `-` and `_`, and starts with a letter");
    if (!git.url == !request->package_path || request->git_choices > (git.url ? 1U : 0))
        return complain(arena, "usage: cinch add NAME --path FOLDER; or cinch add NAME --git URL, with at "
                               "most one of `--tag`, `--branch` and `--rev`");
    const char *fault = git.url ? git_url_fault(git.url) : nullptr;
    if (fault) return complain(arena, "`%s` cannot be a repository's URL: %s", git.url, fault);
    fault = git.reference ? git_reference_fault(git.choice, git.reference) : nullptr;
    return !fault
           || complain(arena, "`%s` cannot be a %s: %s", git.reference, git_choice_key(git.choice), fault);
}

static StringList pairs_for(Arena *arena, const char *folder, const Request *request) {
    GitSource git = request->git;
    const char *place = git.url ? git.url : request->package_path;
    if (!git.url || git_url_is_relative(git.url)) place = from_project(arena, folder, place);
    StringList pairs = {};
    VEC_PUSH(arena, &pairs,
             arena_format(arena, "%s = %s", git.url ? "git" : "path", toml_string(arena, place)));
    if (git.reference)
        VEC_PUSH(
            arena, &pairs,
            arena_format(arena, "%s = %s", git_choice_key(git.choice), toml_string(arena, git.reference)));
    return pairs;
}

int run_add(Compilation *compilation, const Request *request) {
    Context *context = compilation->context;
    Arena *arena = context->arena;
    const char *name = request->words.items[0],
               *folder = check_addition(arena, request) ? find_project(arena) : nullptr;
    if (!folder) return STATUS_USAGE;
    const char *path = project_read_file(context, folder, nullptr, nullptr).project.path;
    if (context->diags->errors) return STATUS_ERRORS;
    Text old;
    int error = file_read(arena, path, SIZE_MAX, &old);
    if (error) return refuse_unreadable(arena, path, error);
    if (survey_of(old, name).has_name)
        return status_of(
            complain(arena, "`%s` is a dependency already; change its line in `%s`, or run `cinch update %s`",
                     name, path, name));
    Text text = old;
    if (!add_to_text(arena, &text, name, pairs_for(arena, folder, request))) return STATUS_ERRORS;
    Resolution resolution =
        packages_resolve(context, folder, (FetchRequest){.may_fetch = true, .draft = &text});
    if (resolution.project.is_broken) return STATUS_ERRORS;
    error = file_rewrite(arena, path, text);
    if (error) return status_of(complain(arena, "cannot write `%s`: %s", path, write_failure(error)));
    if (!packages_save_lock(context, &resolution)) {
        file_rewrite(arena, path, old);
        return STATUS_ERRORS;
    }
    printf("added %s\n", name);
    print_changes(&resolution);
    return STATUS_OK;
}
