// `cinch doc`.
#include "cli/cli.h"

#include "doc/site.h"
#include "driver/artifact.h"
#include "driver/output.h"
#include "driver/standard.h"
#include "driver/system/files.h"
#include "report/printable.h"
#include "syntax/parse.h"
#include "types/names.h"

#include <dirent.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

// Each import has an alias, since a module of the user's may have the name of a standard one.
static int import_file(Loader *loader, Buffer *root, const char *path) {
    const AstModule *module;
    Symbol name;
    int error = loader_add(loader, path, &module, &name);
    if (error) return refuse_unreadable(root->arena, path, error);
    buffer_format(root, "import qualified %s as Documented.%s\n", name->text, name->text);
    return STATUS_OK;
}

// Without a file, the root is a module that imports all of the project's. Returns the exit status.
static int open_modules(Compilation *compilation, const Request *request) {
    Context *context = compilation->context;
    Loader *loader = &compilation->loader;
    const char *path = request->options.path;
    if (path) {
        int error = loader_open(loader, context, path);
        return error ? refuse_unreadable(context->arena, path, error) : STATUS_OK;
    }
    Project project = project_read(context, "");
    if (!project.path && !request->options.examines_standard) {
        complain(context->arena,
                 "there is no " PROJECT_FILE " here or above; name a file, or ask for `--standard`");
        return STATUS_USAGE;
    }
    project.tests = nullptr;
    loader_open_project(loader, context, project);
    Buffer root = {.arena = context->arena};
    buffer_string(&root, "module Cinch.Documented where\n");
    StringList files = project_modules(context->arena, &project);
    VEC_EACH (file, files)
        if (import_file(loader, &root, *file) != STATUS_OK) return STATUS_USAGE;
    loader->root = parse_module(context, source_add(context->sources, "<doc>", buffer_text(&root), false));
    return STATUS_OK;
}

static void choose_modules(Program *program, const Request *request, SiteRequest *site) {
    Context *context = program->context;
    VEC_EACH (module, program->modules) {
        if ((*module)->standard || (*module == program->root && !request->options.path)) continue;
        VEC_PUSH(context->arena, &site->modules, *module);
        site->shows_private |=
            names_get(&(*module)->scope->names, SPACE_VALUES, symbol_of(context->symbols, "main")) != nullptr;
    }
    const char *name;
    site->lists_standard = request->options.examines_standard;
    for (size_t i = 0; (name = standard_module_name(context->arena, i)); i++)
        VEC_PUSH(context->arena, &site->modules,
                 program_declare_standard(program, symbol_of(context->symbols, name)));
}

static Text read_in(Arena *arena, const char *folder, const char *name) {
    const char *path = arena_format(arena, "%s/%s", folder, name);
    Text text = text_of("");
    if (file_exists(path)) file_read(arena, path, SOURCE_MAX_BYTES, &text);
    return text;
}

// The style sheet and the script belong to whoever wrote the index beside them.
static bool is_foreign(Arena *arena, const char *folder, const SiteFile *file) {
    Text old = read_in(arena, folder, file->name);
    if (!file_exists(arena_format(arena, "%s/%s", folder, file->name)) || text_equal(old, file->contents))
        return false;
    return !site_has_frame(path_ends_with(file->name, ".html") ? old : read_in(arena, folder, "index.html"));
}

static bool save(const Compilation *compilation, const char *folder, SiteFiles files) {
    Arena *arena = compilation->context->arena;
    int error = folder_make(arena, folder);
    if (error) return complain(arena, "cannot make the folder `%s`: %s", folder, write_failure(error));
    VEC_EACH (file, files)
        if (is_foreign(arena, folder, file))
            return complain(arena,
                            "`cinch doc` did not write `%s/%s`, and will not replace it; move it, or name "
                            "another folder with `-o`",
                            folder, file->name);
    VEC_EACH (file, files)
        if (!output_save(compilation, arena_format(arena, "%s/%s", folder, file->name), file->contents))
            return false;
    return true;
}

static void remove_other_pages(Arena *arena, const char *folder, SiteFiles files) {
    DIR *listing = opendir(folder);
    if (!listing) return;
    Map current = {};
    VEC_EACH (file, files)
        map_put(arena, &current, hash_string(file->name), file);
    for (const struct dirent *entry; (entry = readdir(listing));)
        if (path_ends_with(entry->d_name, ".html") && !map_get(&current, hash_string(entry->d_name))
            && site_wrote_page(arena, entry->d_name, read_in(arena, folder, entry->d_name)))
            unlink(arena_format(arena, "%s/%s", folder, entry->d_name));
    closedir(listing);
}

int run_doc(Compilation *compilation, const Request *request) {
    Arena *arena = compilation->context->arena;
    const Options *options = &request->options;
    if (options->output && strcmp(options->output, "-") == 0) {
        complain(arena, "the documentation is several files, so `-o` names a folder");
        return STATUS_USAGE;
    }
    int status = open_modules(compilation, request);
    if (status != STATUS_OK) return status;
    const Project *project = &compilation->loader.project;
    compilation->inherits_standard_proofs = true;
    if (project->is_broken || !compile(compilation, GOAL_MODULES)) return STATUS_ERRORS;

    const char *title = options->path   ? compilation->program->root->name->text
                        : project->name ? project->name
                                        : "Cinch";
    SiteRequest site = {title, .facts = compilation->facts};
    choose_modules(compilation->program, request, &site);
    const char *folder =
        options->output ? options->output
                        : arena_format(arena, "%s" BUILD_FOLDER "/doc", project->path ? project->folder : "");
    SiteFiles files = site_make(compilation->program, site);
    if (!save(compilation, folder, files)) return STATUS_ERRORS;
    // A folder that the user names may hold the pages of several programs.
    if (!options->output) remove_other_pages(arena, folder, files);
    show_diagnostics(compilation->context, request);
    printf("%s/index.html\n", printable(arena, folder));
    return STATUS_OK;
}
