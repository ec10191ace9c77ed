#include "driver/loader.h"

#include "driver/files.h"
#include "driver/standard.h"
#include "syntax/parse.h"

#include <errno.h>
#include <string.h>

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

static const AstModule *parse_file(Loader *loader, const char *path, int *error) {
    Context *context = loader->context;
    Arena *scratch = arena_create();
    Text text;
    *error = file_read(scratch, path, SOURCE_MAX_BYTES, &text);
    const Source *source = *error ? nullptr : source_add(context->sources, path, text, false);
    arena_destroy(scratch);
    if (!source) return nullptr;
    VEC_PUSH(context->arena, &loader->paths, source->path);
    return parse_module(context, source);
}

// The root's own folder; but where `src/A/B.cinch` holds the module `A.B`, it is `src/`.
static const char *module_folder(Arena *arena, const char *path, Symbol module) {
    size_t length = (size_t)(basename(path) - path);
    const char *own = module ? module_path(arena, module->text) : nullptr;
    if (own && (strcmp(path, own) == 0 || path_ends_with(path, arena_format(arena, "/%s", own))))
        length = strlen(path) - strlen(own);
    return arena_format(arena, "%.*s", (int)length, path);
}

int loader_open(Loader *loader, Context *context, const char *path) {
    *loader = (Loader){context};
    int error;
    loader->root = parse_file(loader, path, &error);
    if (error == EFBIG) loader->root = report_unreadable(context, path, error);
    if (!loader->root) return error;
    Symbol name = loader->root->name.symbol;
    loader->folder = module_folder(context->arena, path, name);
    return 0;
}

static const AstModule *load(void *user, Symbol name, bool standard) {
    Loader *loader = user;
    Context *context = loader->context;
    if (standard) {
        const Source *source = standard_source(context, name->text);
        return source ? parse_module(context, source) : nullptr;
    }
    const char *path =
        arena_format(context->arena, "%s%s", loader->folder, module_path(context->arena, name->text));
    int error;
    const AstModule *module = parse_file(loader, path, &error);
    if (module || error == ENOENT || error == ENOTDIR || error == ENAMETOOLONG) return module;
    return report_unreadable(context, path, error);
}

static const char *standard_name(void *user, size_t index) {
    const Loader *loader = user;
    return standard_module_name(loader->context->arena, index);
}

ModuleLoader loader_interface(Loader *loader) {
    return (ModuleLoader){loader, load, standard_name};
}
