#include "driver/loader.h"

#include "base/digest.h"
#include "driver/files.h"
#include "driver/skim_cache.h"
#include "driver/standard.h"
#include "syntax/parse.h"

#include <ctype.h>
#include <errno.h>
#include <string.h>
#include <unistd.h>

// An empty module that is marked incomplete, so that its importers report nothing further.
static const AstModule *report_unreadable(Context *context, const char *path, int error) {
    Span span = {source_add(context->sources, path, text_of(""), false)->id};
    if (error == EFBIG) {
        Diag *diag = diag_error(context->diags, "file-too-large", span,
                                "this file is larger than the limit of %d MiB", SOURCE_MAX_BYTES >> 20);
        diag_help(diag, "split it into several modules");
    } else {
        diag_error(context->diags, "unreadable-file", span, "cannot read this file: %s", strerror(error));
    }
    return ARENA_NEW(context->arena, AstModule, .source = span.source, .incomplete = true);
}

static void report_ambiguous(Context *context, Symbol name, const char *first, const char *second) {
    Diag *diag = diag_error(context->diags, "ambiguous-module", (Span){},
                            "the module `%s` is both `%s` and `%s`", name->text, first, second);
    diag_help(diag, "rename one, or move it into a folder: `Shop/%s.cinch` is `Shop.%s`", name->text,
              name->text);
}

static int read_text(const Loader *loader, Arena *arena, const char *path, Text *text) {
    VEC_EACH (draft, loader->drafts) {
        if (strcmp(draft->path, path) != 0 && !file_same(draft->path, path)) continue;
        *text = draft->text;
        return text->len > SOURCE_MAX_BYTES ? EFBIG : 0;
    }
    return file_read(arena, path, SOURCE_MAX_BYTES, text);
}

static const AstModule *load_for_macros(void *user, const AstModule *importer, Symbol name);

static const AstModule *parse_file(Loader *loader, const char *path, int *error) {
    Context *context = loader->context;
    Arena *scratch = arena_create();
    Text text;
    *error = read_text(loader, scratch, path, &text);
    const Source *source = *error ? nullptr : source_add(context->sources, path, text, false);
    VEC_PUSH(context->arena, &loader->inputs,
             (LoadedInput){path, source ? digest_of(context->arena, text) : nullptr});
    arena_destroy(scratch);
    if (!source) return nullptr;
    VEC_PUSH(context->arena, &loader->paths, source->path);
    MacroHost host = {loader, load_for_macros};
    return loader->plans ? parse_or_skim(context, loader->plans, source, host)
                         : parse_module_with(context, source, host);
}

// The root's own folder; but where `src/A/B.cinch` holds the module `A.B`, it is `src/`.
static const char *module_folder(Arena *arena, const char *path, Symbol module) {
    size_t length = (size_t)(basename(path) - path);
    const char *own = module ? module_path(arena, module->text) : nullptr;
    if (own && (strcmp(path, own) == 0 || path_ends_with(path, arena_format(arena, "/%s", own))))
        length = strlen(path) - strlen(own);
    return arena_format(arena, "%.*s", (int)length, path);
}

static void add_folder(Loader *loader, const char *folder) {
    VEC_EACH (known, loader->folders)
        if (folder_same(*known, folder)) return;
    VEC_PUSH(loader->context->arena, &loader->folders, folder);
}

static void add_project_folders(Loader *loader) {
    VEC_EACH (folder, loader->project.module_folders)
        add_folder(loader, *folder);
}

// `A.B` for the file `A/B.cinch` below that folder; null if it lies elsewhere.
static const char *name_below(Arena *arena, const char *folder, const char *path) {
    for (const char *rest = path;; rest = strchr(rest, '/') + 1) {
        if (!strstr(rest, "./")
            && folder_same(arena_format(arena, "%.*s", (int)(rest - path), path), folder)) {
            char *name =
                arena_format(arena, "%.*s%s", (int)(basename(path) - rest), rest, path_stem(arena, path));
            for (char *slash = name; (slash = strchr(slash, '/'));)
                *slash = '.';
            return name;
        }
        if (!strchr(rest, '/')) return nullptr;
    }
}

static bool is_among_sources(const Loader *loader, const char *path) {
    VEC_EACH (folder, loader->project.sources)
        if (!folder_same(*folder, loader->project.folder)
            && name_below(loader->context->arena, *folder, path))
            return true;
    return false;
}

// Where to look depends on the root's header, and is first needed by the root's own macros.
static void find_folders(Loader *loader, const AstModule *root) {
    const char *path = loader->unplaced_root;
    if (!path) return;
    loader->unplaced_root = nullptr;
    const char *folder = module_folder(loader->context->arena, path, root->name.symbol);
    loader->project = project_read(loader->context, folder);
    if (!is_among_sources(loader, path)) add_folder(loader, folder);
    add_project_folders(loader);
}

static int open_root(Loader *loader, const char *path) {
    Context *context = loader->context;
    loader->unplaced_root = path;
    int error;
    loader->root = parse_file(loader, path, &error);
    if (error == EFBIG) loader->root = report_unreadable(context, path, error);
    if (!loader->root) return error;
    find_folders(loader, loader->root);
    return 0;
}

int loader_open(Loader *loader, Context *context, const char *path) {
    *loader = (Loader){context};
    return open_root(loader, path);
}

// Null if the library has no such module.
static AstModule *parse_standard(const Loader *loader, const char *name) {
    Context *context = loader->context;
    const char *own = loader->library ? standard_path(context->arena, name) : nullptr;
    const char *path = own ? arena_format(context->arena, "%s%s", loader->library, own) : nullptr;
    Text text;
    const Source *source = path && read_text(loader, context->arena, path, &text) == 0
                               ? source_add(context->sources, path, text, true)
                               : standard_source(context, name);
    return source ? parse_module(context, source) : nullptr;
}

// A folder `std` is a copy of the library if it has the module of primitives.
static bool open_standard_root(Loader *loader, const char *path) {
    Arena *arena = loader->context->arena;
    const char *name;
    for (size_t i = 0; (name = standard_module_name(arena, i)); i++) {
        const char *own = standard_path(arena, name);
        if (!path_ends_with(path, arena_format(arena, "/%s", own))) continue;
        const char *folder = arena_format(arena, "%.*s", (int)(strlen(path) - strlen(own)), path);
        if (!file_exists(arena_format(arena, "%s%s", folder, standard_path(arena, "Primitive")))) continue;
        loader->library = folder;
        AstModule *root = parse_standard(loader, name);
        root->name.symbol = symbol_of(loader->context->symbols, name);
        loader->root = root;
        return true;
    }
    return false;
}

int loader_open_drafts(Loader *loader, Context *context, const char *path, DraftList drafts) {
    *loader = (Loader){context, .drafts = drafts};
    return open_standard_root(loader, path) ? 0 : open_root(loader, path);
}

void loader_open_project(Loader *loader, Context *context, Project project) {
    *loader = (Loader){context, project};
    add_project_folders(loader);
    if (project.tests) add_folder(loader, project.tests);
}

static bool is_module_name(const char *name) {
    for (const char *at = name; *at; at++) {
        bool starts_part = at == name || at[-1] == '.';
        if (!(*at & 0x80) && !(starts_part ? isupper(*at) : isalnum(*at) || strchr("_'.", *at))) return false;
    }
    return true;
}

// Nothing imports a file such as `my-tool.cinch`, so any free name will do.
static Symbol name_for(const Loader *loader, const char *derived) {
    Context *context = loader->context;
    if (is_module_name(derived)) return symbol_intern(context->symbols, text_of(derived));
    return symbol_intern(context->symbols,
                         text_of(arena_format(context->arena, "File%u", loader->paths.len)));
}

int loader_add(Loader *loader, const char *path, const AstModule **module, Symbol *name) {
    Context *context = loader->context;
    int error;
    *module = parse_file(loader, path, &error);
    if (error) return error;
    const char *shortest = nullptr;
    VEC_EACH (folder, loader->folders) {
        const char *below = name_below(context->arena, *folder, path);
        if (below && (!shortest || strlen(below) < strlen(shortest))) shortest = below;
    }
    *name = (*module)->name.symbol;
    if (!shortest) add_folder(loader, module_folder(context->arena, path, *name));
    if (!*name) *name = name_for(loader, shortest ? shortest : path_stem(context->arena, path));
    const AstModule *rival = map_get(&loader->parsed, (*name)->id);
    // Another file may have read this one already, for its macros.
    if (rival && map_get(&loader->sought, (*name)->id))
        *module = rival;
    else if (rival)
        report_ambiguous(context, *name, source_get(context->sources, rival->source)->path, path);
    map_put(context->arena, &loader->parsed, (*name)->id, *module);
    return 0;
}

static bool is_absence(int error) {
    return error == ENOENT || error == ENOTDIR || error == ENAMETOOLONG;
}

// A pipe is not read here, since that would leave nothing for the compiler.
bool loader_would_find(LoadedInput input) {
    if (access(input.path, F_OK) != 0) return !input.digest && is_absence(errno);
    if (!input.digest || !file_exists(input.path)) return false;
    Arena *scratch = arena_create();
    Text text;
    bool is_same = file_read(scratch, input.path, SOURCE_MAX_BYTES, &text) == 0
                   && strcmp(digest_of(scratch, text), input.digest) == 0;
    arena_destroy(scratch);
    return is_same;
}

static const AstModule *load_users(Loader *loader, Symbol name) {
    Context *context = loader->context;
    const AstModule *found = nullptr;
    VEC_EACH (folder, loader->folders) {
        const char *path =
            arena_format(context->arena, "%s%s", *folder, module_path(context->arena, name->text));
        int error;
        const AstModule *module = parse_file(loader, path, &error);
        if (is_absence(error)) continue;
        if (found)
            report_ambiguous(context, name, source_get(context->sources, found->source)->path, path);
        else
            found = module ? module : report_unreadable(context, path, error);
    }
    return found;
}

static const AstModule *load(void *user, Symbol name, bool standard) {
    Loader *loader = user;
    if (standard)
        return loader->library && name == loader->root->name.symbol ? loader->root
                                                                    : parse_standard(loader, name->text);
    const AstModule *parsed = map_get(&loader->parsed, name->id);
    if (parsed || map_get(&loader->sought, name->id)) return parsed;
    map_put(loader->context->arena, &loader->sought, name->id, name);
    parsed = load_users(loader, name);
    map_put(loader->context->arena, &loader->parsed, name->id, parsed);
    return parsed;
}

// In a cycle of imports, one module gets no macros from the next. The cycle is reported later.
static const AstModule *load_for_macros(void *user, const AstModule *importer, Symbol name) {
    find_folders(user, importer);
    return load(user, name, false);
}

static const char *standard_name(void *user, size_t index) {
    const Loader *loader = user;
    return standard_module_name(loader->context->arena, index);
}

ModuleLoader loader_interface(Loader *loader) {
    return (ModuleLoader){loader, load, standard_name};
}
