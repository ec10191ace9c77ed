// `cinch fmt`: formats files, the Cinch files under folders, or standard input.
#include "cli/cli.h"

#include "driver/system/files.h"
#include "format/format.h"
#include "report/printable.h"

#include <errno.h>
#include <fts.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

static int save(Arena *arena, const char *path, Text text) {
    int error = file_rewrite(arena, path, text);
    if (error) complain(arena, "cannot write `%s`: %s", path, write_failure(error));
    return error ? STATUS_ERRORS : STATUS_OK;
}

static int format_file(Context *context, const Request *request, const char *path) {
    Arena *arena = context->arena;
    bool is_input = strcmp(path, "-") == 0;
    Text text, formatted;
    int error = is_input ? file_read_descriptor(arena, STDIN_FILENO, SOURCE_MAX_BYTES, &text)
                         : file_read(arena, path, SOURCE_MAX_BYTES, &text);
    if (error) return refuse_unreadable(arena, path, error);
    // Read as the library's source, so that the library can be formatted. That only allows more attributes.
    if (!format_source(context, source_add(context->sources, path, text, true), &formatted)) {
        show_diagnostics(context, request);
        return STATUS_ERRORS;
    }
    if (is_input && !request->check) fwrite(formatted.bytes, 1, formatted.len, stdout);
    if (text_equal(text, formatted)) return STATUS_OK;
    if (!request->check) return is_input ? STATUS_OK : save(arena, path, formatted);
    printf("%s\n", printable(arena, path));
    return STATUS_ERRORS;
}

// Each file has a context of its own, so that memory does not grow with their number.
static int format_apart(const Request *request, const char *path) {
    Context *context = context_create();
    int status = format_file(context, request, has_prefix(path, "./") && path[2] != '-' ? path + 2 : path);
    context_destroy(context);
    return status;
}

static int by_name(const FTSENT **left, const FTSENT **right) {
    return strcmp((*left)->fts_name, (*right)->fts_name);
}

// Within a folder, it leaves out links, and names that start with `.` or `_`.
static int format_tree(Arena *arena, const Request *request, const char *path) {
    FTS *tree =
        fts_open((char *[]){(char *)path, nullptr}, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, by_name);
    if (!tree) return refuse_unreadable(arena, path, errno);
    int worst = STATUS_OK;
    for (FTSENT *entry; (entry = fts_read(tree));) {
        bool is_named = entry->fts_level == FTS_ROOTLEVEL;
        int status = STATUS_OK;
        if (!is_named && strchr("._", entry->fts_name[0]))
            fts_set(tree, entry, FTS_SKIP);
        else if (entry->fts_info == FTS_DNR || entry->fts_info == FTS_ERR || entry->fts_info == FTS_NS)
            status = refuse_unreadable(arena, entry->fts_path, entry->fts_errno);
        else if (is_named ? entry->fts_info != FTS_D && entry->fts_info != FTS_DP
                          : entry->fts_info == FTS_F && path_ends_with(entry->fts_name, ".cinch"))
            status = format_apart(request, entry->fts_path);
        worst = MAX(worst, status);
    }
    fts_close(tree);
    return worst;
}

int run_fmt(Compilation *compilation, const Request *request) {
    Arena *arena = compilation->context->arena;
    if (!request->words.len) return format_tree(arena, request, ".");
    int worst = STATUS_OK;
    VEC_EACH (path, request->words) {
        int status =
            strcmp(*path, "-") == 0 ? format_apart(request, *path) : format_tree(arena, request, *path);
        worst = MAX(worst, status);
    }
    return worst;
}
