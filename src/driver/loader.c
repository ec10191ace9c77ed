#include "driver/loader.h"

#include "base/digest.h"
#include "driver/cache/skim_cache.h"
#include "driver/standard.h"
#include "driver/system/files.h"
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

// The package is null for the project's own.
static const AstModule *parse_file(Loader *loader, const ProjectPackage *package, const char *path,
                                   int *error) {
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
    if (package) map_put(context->arena, &loader->packages, source->id, package);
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
    VEC_EACH (folder, loader->project.sources)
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
    loader->root_name = root->name.symbol;
    const char *folder = module_folder(loader->context->arena, path, root->name.symbol);
    loader->project = project_read(loader->context, folder);
    if (!is_among_sources(loader, path)) add_folder(loader, folder);
    add_project_folders(loader);
}

static int open_root(Loader *loader, const char *path) {
    Context *context = loader->context;
    loader->unplaced_root = path;
    int error;
    loader->root = parse_file(loader, nullptr, path, &error);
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
    *module = parse_file(loader, nullptr, path, &error);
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

// Packages

// A folder that two packages name is the earlier one's.
static bool is_taken(const Loader *loader, uint32_t index, const char *folder) {
    for (uint32_t i = 0; i < index; i++) {
        StringList folders = i ? loader->project.packages.items[i].folders : loader->folders;
        VEC_EACH (other, folders)
            if (folder_same(*other, folder)) return true;
    }
    return false;
}

static const AstModule *load_from(Loader *loader, uint32_t index, Symbol name) {
    Context *context = loader->context;
    uint64_t key = map_key_pair(index, name->id);
    const AstModule *found = map_get(&loader->parsed, key);
    if (found || map_get(&loader->sought, key)) return found;
    map_put(context->arena, &loader->sought, key, name);
    const ProjectPackage *package = index ? &loader->project.packages.items[index] : nullptr;
    StringList folders = package ? package->folders : loader->folders;
    const char *found_at = nullptr;
    VEC_EACH (folder, folders) {
        const char *path =
            arena_format(context->arena, "%s%s", *folder, module_path(context->arena, name->text));
        if (package && file_exists(path)
            && (is_taken(loader, index, *folder) || (found_at && file_same(found_at, path))))
            continue;
        int error;
        const AstModule *module = parse_file(loader, package, path, &error);
        if (is_absence(error)) continue;
        if (found) {
            report_ambiguous(context, name, found_at, path);
            continue;
        }
        found = module ? module : report_unreadable(context, path, error);
        found_at = path;
    }
    map_put(context->arena, &loader->parsed, key, found);
    return found;
}

// It asks the folders, so that the answer does not depend on what is imported.
static bool is_name_shared(Loader *loader, uint32_t own, Symbol name) {
    Arena *arena = loader->context->arena;
    bool is_shared =
        symbol_is(name, "Main") || name == loader->root_name || map_get(&loader->parsed, name->id);
    for (uint32_t i = 0; i < loader->project.packages.len && !is_shared; i++) {
        StringList folders = i ? loader->project.packages.items[i].folders : loader->folders;
        VEC_EACH (folder, folders) {
            const char *path = arena_format(arena, "%s%s", *folder, module_path(arena, name->text));
            if (i == own || (i && file_exists(path) && is_taken(loader, i, *folder))) continue;
            Text text;
            bool is_there = read_text(loader, arena, path, &text) == 0;
            VEC_PUSH(arena, &loader->inputs,
                     (LoadedInput){path, is_there ? digest_of(arena, text) : nullptr});
            is_shared |= is_there;
        }
    }
    return is_shared;
}

static const Package *package_of(void *user, SourceId source) {
    const Loader *loader = user;
    const ProjectPackage *package = map_get(&loader->packages, source);
    return package                        ? package->package
           : loader->project.packages.len ? loader->project.packages.items[0].package
                                          : nullptr;
}

static FoundModule find_nearest(Loader *loader, const Package *importer, Symbol name) {
    Context *context = loader->context;
    if (!importer) return (FoundModule){load_from(loader, 0, name), name};
    const AstModule *found = nullptr;
    const Package *home = nullptr;
    for (Nearness nearness = NEAR_SELF; nearness < NEAR_NOT && !found; nearness++) {
        VEC_EACH (part, loader->project.packages) {
            if (importer->nearness[part->package->index] != nearness) continue;
            const AstModule *module = load_from(loader, part->package->index, name);
            if (module && found)
                report_ambiguous(context, name, source_get(context->sources, found->source)->path,
                                 source_get(context->sources, module->source)->path);
            if (!module || found) continue;
            found = module;
            home = part->package;
        }
    }
    if (found && home->index && is_name_shared(loader, home->index, name))
        name = symbol_of(context->symbols, arena_format(context->arena, "%s.%s", home->label, name->text));
    return (FoundModule){found, name};
}

// A module that is still being parsed is not found, and so an absence is not remembered.
static FoundModule find(void *user, SourceId importer, Symbol name) {
    Loader *loader = user;
    const Package *package = package_of(loader, importer);
    uint64_t key = map_key_pair(package ? package->index : 0, name->id);
    const FoundModule *known = map_get(&loader->found, key);
    if (known) return *known;
    FoundModule found = find_nearest(loader, package, name);
    if (found.ast)
        map_put(loader->context->arena, &loader->found, key,
                arena_copy(loader->context->arena, &found, sizeof found));
    return found;
}

static const AstModule *load_standard(void *user, Symbol name) {
    const Loader *loader = user;
    return loader->library && name == loader->root->name.symbol ? loader->root
                                                                : parse_standard(loader, name->text);
}

// In a cycle of imports, one module gets no macros from the next. The cycle is reported later.
static const AstModule *load_for_macros(void *user, const AstModule *importer, Symbol name) {
    find_folders(user, importer);
    return find(user, importer->source, name).ast;
}

static const char *standard_name(void *user, size_t index) {
    const Loader *loader = user;
    return standard_module_name(loader->context->arena, index);
}

ModuleLoader loader_interface(Loader *loader) {
    return (ModuleLoader){loader, load_standard, standard_name, find, package_of};
}
