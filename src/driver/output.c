#include "driver/output.h"

#include "driver/files.h"
#include "driver/toolchain.h"

#include <string.h>

static StringList input_files(const Compilation *compilation) {
    Arena *arena = compilation->context->arena;
    StringList files = {};
    VEC_EACH (path, compilation->loader.paths) {
        VEC_PUSH(arena, &files, *path);
    }
    VEC_EACH (path, compilation->loader.project.files) {
        VEC_PUSH(arena, &files, *path);
    }
    VEC_EACH (path, compilation->other_inputs) {
        VEC_PUSH(arena, &files, *path);
    }
    VEC_EACH (input, compilation->options->link_inputs) {
        if ((*input)[0] != '-') VEC_PUSH(arena, &files, *input);
    }
    return files;
}

static void append_for_make(Buffer *out, const char *path) {
    for (; *path; path++) {
        if (*path == '$') buffer_byte(out, '$');
        if (strchr(" \t#:", *path)) buffer_byte(out, '\\');
        buffer_byte(out, *path);
    }
}

// Each input but the root also gets an empty rule, so that Make carries on when a module has been deleted.
static Text dependency_rules(Arena *arena, const char *output, StringList inputs) {
    Buffer out = {.arena = arena};
    append_for_make(&out, output);
    buffer_byte(&out, ':');
    VEC_EACH (input, inputs) {
        buffer_byte(&out, ' ');
        append_for_make(&out, *input);
    }
    buffer_byte(&out, '\n');
    for (uint32_t i = 1; i < inputs.len; i++) {
        append_for_make(&out, inputs.items[i]);
        buffer_string(&out, ":\n");
    }
    return buffer_text(&out);
}

static bool report_unwritable(const Compilation *compilation, const char *path, const char *reason) {
    diag_error(compilation->context->diags, "cannot-write", (Span){}, "cannot write `%s`: %s", path, reason);
    return false;
}

static bool save(const Compilation *compilation, StringList inputs, const char *path, Text bytes,
                 bool executable) {
    VEC_EACH (input, inputs) {
        if (file_same(*input, path)) return report_unwritable(compilation, path, "it is one of the inputs");
    }
    int error = file_write(compilation->context->arena, path, bytes, executable);
    return !error || report_unwritable(compilation, path, strerror(error));
}

bool output_save(const Compilation *compilation, const char *path, Text bytes) {
    return save(compilation, input_files(compilation), path, bytes, false);
}

// A project's goes into its build folder, which this makes.
static const char *default_output(const Compilation *compilation, Artifact kind) {
    Arena *arena = compilation->context->arena;
    const Project *project = &compilation->loader.project;
    const char *folder = "", *name = path_stem(arena, compilation->options->path);
    if (compilation->options->is_whole_project) {
        folder = arena_format(arena, "%s" BUILD_FOLDER "/", project->folder);
        folder_make(arena, folder);
        if (project->name) name = project->name;
    }
    return arena_format(arena, "%s%s", folder, artifact_file_name(compilation, kind, name));
}

// They go beside the module, unless that is written to a device.
static bool save_companions(const Compilation *compilation, StringList inputs, const char *output,
                            Product product) {
    Arena *arena = compilation->context->arena;
    if (compilation->options->target->architecture != ARCH_WASM32 || product.kind != ARTIFACT_EXECUTABLE
        || strcmp(output, "-") == 0 || !file_same(output, output))
        return true;
    int stem = (int)(strlen(output) - (path_ends_with(output, ".wasm") ? strlen(".wasm") : 0));
    const char *baseline = basename(output), *simd = nullptr;
    if (product.simd.len) {
        simd = arena_format(arena, "%.*s.simd.wasm", stem, output);
        if (!save(compilation, inputs, simd, product.simd, true)) return false;
        simd = basename(simd);
    }
    Text loader = compilation->options->target->level ? toolchain_loader(arena, nullptr, baseline)
                                                      : toolchain_loader(arena, baseline, simd);
    return save(compilation, inputs, arena_format(arena, "%.*s.loader.mjs", stem, output), loader, false);
}

bool output_save_product(const Compilation *compilation, Product product) {
    const Options *options = compilation->options;
    Arena *arena = compilation->context->arena;
    const char *output = options->output ? options->output : default_output(compilation, product.kind);
    StringList inputs = input_files(compilation);
    bool executable = product.kind == ARTIFACT_EXECUTABLE || product.kind == ARTIFACT_SHARED_LIBRARY;
    if (options->depfile
        && !save(compilation, inputs, options->depfile, dependency_rules(arena, output, inputs), false))
        return false;
    return save(compilation, inputs, output, product.bytes, executable)
           && save_companions(compilation, inputs, output, product);
}
