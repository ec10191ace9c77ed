#include "lsp/workspace.h"

#include "base/digest.h"
#include "driver/standard.h"
#include "driver/system/files.h"
#include "lsp/position.h"
#include "syntax/comments.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

// Outside a project, `Geometry/Plane.cinch` imports from the folder above it that has a `Main.cinch`.
static void find_root_folder(Loader *loader) {
    Arena *arena = loader->context->arena;
    if (loader->project.path || loader->folders.len != 1 || loader->folders.items[0][0] != '/') return;
    char *folder = arena_format(arena, "%s", loader->folders.items[0]);
    while (access(arena_format(arena, "%sMain.cinch", folder), F_OK) != 0) {
        folder[strlen(folder) - 1] = '\0';
        char *name = basename(folder);
        if (!isupper((unsigned char)*name)) return;
        *name = '\0';
    }
    loader->folders.items[0] = folder;
}

int workspace_load(Loader *loader, Context *context, const char *path, DraftList drafts) {
    int error = loader_open_drafts(loader, context, path, drafts);
    find_root_folder(loader);
    return error;
}

Compilation *workspace_open(const Task *task, Text text) {
    Context *context = context_create();
    Arena *arena = context->arena;
    DraftList drafts = {};
    for (const Document *open = task->documents; open; open = open->next)
        VEC_PUSH(arena, &drafts, (Draft){open->path, open == task->document ? text : open->text});
    Options *options = arena_copy(arena, task->options, sizeof *options);
    options->path = task->document->path;
    options->keeps_no_cache = true;
    Compilation *compilation = ARENA_NEW(arena, Compilation, context, options);
    workspace_load(&compilation->loader, context, options->path, drafts);
    return compilation;
}

// Between two tokens, a name wins over what follows it.
static const Token *token_at(const Token *token, size_t offset) {
    while (token->kind != TOKEN_END && token->end < offset)
        token++;
    if (token->kind == TOKEN_END || token->start > offset) return nullptr;
    bool next_wins = token[1].kind != TOKEN_END && token[1].start == offset
                     && (token_has_symbol(token[1].kind) || !token_has_symbol(token->kind));
    return token + next_wins;
}

bool workspace_token(Context *context, const Source *source, Text text, size_t offset, Token *token) {
    // The lexer cannot read a zero byte, and a byte-order mark is not part of the source.
    if (strlen(source->text.bytes) != source->text.len || !source->text.len) return false;
    size_t mark = text.len - source->text.len;
    const Token *found = token_at(lex(context, context->arena, source->id, source->text, &(SpanList){}),
                                  offset > mark ? offset - mark : 0);
    if (found) *token = *found;
    return found;
}

Probe *workspace_probe(const Task *task, Text text, size_t offset, Token *token) {
    Compilation *compilation = workspace_open(task, text);
    Context *context = compilation->context;
    const AstModule *root = compilation->loader.root;
    if (!workspace_token(context, source_get(context->sources, root->source), text, offset, token))
        return nullptr;
    AstName name = {.span = {root->source, token->start, token->end}};
    if (token_has_symbol(token->kind)) name = (AstName){token->qualifier, token->symbol, name.span};
    return probe_run(context, compilation->options->target, root, loader_interface(&compilation->loader),
                     name);
}

static const char *library_folder(Arena *arena) {
    const char *cache = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");
    if (cache && *cache == '/') return arena_format(arena, "%s/cinch/library", cache);
    return home && *home == '/' ? arena_format(arena, "%s/.cache/cinch/library", home) : nullptr;
}

static bool copy_module(Context *context, const char *folder, const char *module) {
    Arena *arena = context->arena;
    const char *path = arena_format(arena, "%s/%s", folder, standard_path(arena, module));
    if (file_exists(path)) return true;
    return folder_make(arena, arena_format(arena, "%.*s", (int)(basename(path) - path), path)) == 0
           && file_write(arena, path, standard_source(context, module)->text, false) == 0
           && chmod(path, S_IRUSR | S_IRGRP | S_IROTH) == 0;
}

// The folder is named for the compiler, so that versions keep apart. Null if it fails.
static const char *copy_of_standard(Arena *arena, const Source *source) {
    enum { DIGEST_LETTERS = 12 };
    if (!library_folder(arena)) return nullptr;
    const char *folder = arena_format(arena, "%s/%.*s", library_folder(arena), DIGEST_LETTERS,
                                      digest_of(arena, text_of(compiler_identity(arena))));
    Context *context = context_create();
    bool is_copied = true;
    const char *module;
    for (size_t i = 0; is_copied && (module = standard_module_name(context->arena, i)); i++)
        is_copied = copy_module(context, folder, module);
    context_destroy(context);
    return is_copied ? arena_format(arena, "%s/%s", folder, source->path) : nullptr;
}

json_t *workspace_location(const Task *task, const Context *context, Span span) {
    if (!span.source) return json_null();
    const Source *source = source_get(context->sources, span.source);
    bool is_embedded = source->standard && *source->path != '/';
    const char *path = is_embedded ? copy_of_standard(context->arena, source) : source->path;
    if (!path) return json_null();
    const Document *open = task->documents;
    while (open && strcmp(open->path, path) != 0 && !file_same(open->path, path))
        open = open->next;
    return json_pack("{s:s, s:o}", "uri", open ? open->uri : uri_of_path(context->arena, path), "range",
                     range_json(open, context->sources, span));
}

const char *meaning_comment(const Context *context, const Meaning *meaning) {
    Span declared = meaning->declared;
    // A parameter has the line of its function, but not its comment.
    if (!declared.source || meaning->kind == MEANING_LOCAL) return "";
    if (meaning->kind == MEANING_MODULE)
        return comment_of_module(context->arena, context->sources, declared.source).bytes;
    return comment_above(context->arena, context->sources, declared).bytes;
}
