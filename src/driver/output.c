#include "driver/output.h"

#include "driver/depfile.h"
#include "driver/link/toolchain.h"
#include "driver/system/files.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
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
    if (compilation->options->linker_script) VEC_PUSH(arena, &files, compilation->options->linker_script);
    VEC_EACH (input, compilation->options->link_inputs) {
        if ((*input)[0] != '-') VEC_PUSH(arena, &files, *input);
    }
    return files;
}

static Diag *report_unwritable(const Compilation *compilation, const char *path, const char *reason) {
    return diag_error(compilation->context->diags, "cannot-write", (Span){}, "cannot write `%s`: %s", path,
                      reason);
}

static bool refuse(const Compilation *compilation, const char *path, const char *reason) {
    diag_help(report_unwritable(compilation, path, reason), "choose another name or folder for the output");
    return false;
}

bool is_source_name(const char *path) {
    return path_ends_with(path, ".cinch") || path_ends_with(path, ".wit") || path_ends_with(path, ".c")
           || strcmp(basename(path), PROJECT_FILE) == 0;
}

static bool may_write(const Compilation *compilation, StringList inputs, const char *path) {
    if (strcmp(path, "-") == 0) return true;
    VEC_EACH (input, inputs) {
        if (file_same(*input, path)) return refuse(compilation, path, "it is one of the inputs");
    }
    char target[PATH_MAX];
    bool is_source = is_source_name(path) || (realpath(path, target) && is_source_name(target));
    return !is_source || refuse(compilation, path, "that is the name of a source file");
}

static bool save(const Compilation *compilation, StringList inputs, const char *path, Text bytes,
                 bool executable) {
    if (!may_write(compilation, inputs, path)) return false;
    int error = file_write(compilation->context->arena, path, bytes, executable);
    if (error == EACCES || error == EROFS || error == EISDIR)
        return refuse(compilation, path, write_failure(error));
    if (error) report_unwritable(compilation, path, strerror(error));
    return !error;
}

bool output_save(const Compilation *compilation, const char *path, Text bytes) {
    return save(compilation, input_files(compilation), path, bytes, false);
}

// A project's goes into its build folder, which this makes. Null if it reported an error.
static const char *default_output(const Compilation *compilation, Artifact kind) {
    Arena *arena = compilation->context->arena;
    const Project *project = &compilation->loader.project;
    const char *folder = "", *name = path_stem(arena, compilation->options->path);
    if (compilation->options->is_whole_project) {
        folder = arena_format(arena, "%s" BUILD_FOLDER "/", project->folder);
        if (project->name) name = project->name;
        int error = folder_make(arena, folder);
        bool is_cache = strcmp(artifact_file_name(compilation, kind, name), "cinch") == 0;
        if (error || is_cache) {
            diag_help(report_unwritable(compilation, error ? folder : cache_folder(arena),
                                        error ? write_failure(error) : "the compiler keeps its caches there"),
                      "name another place for the output with `-o`");
            return nullptr;
        }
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

// Whether two paths lead to one place, where there may be no file yet.
static bool is_same_place(Arena *arena, const char *left, const char *right) {
    return file_same(left, right)
           || (strcmp(basename(left), basename(right)) == 0
               && folder_same(arena_format(arena, "%.*s", (int)(basename(left) - left), left),
                              arena_format(arena, "%.*s", (int)(basename(right) - right), right)));
}

static bool save_depfile(const Compilation *compilation, StringList inputs, const char *output) {
    Arena *arena = compilation->context->arena;
    const char *path = compilation->options->depfile;
    if (is_same_place(arena, path, output) && strcmp(path, "/dev/null") != 0)
        return refuse(compilation, path, "it is both the output and the depfile");
    bool can_name = depfile_can_name(output);
    VEC_EACH (input, inputs)
        can_name &= depfile_can_name(*input);
    if (!can_name)
        report_unwritable(compilation, path, "a rule cannot name a file with a line break in its path");
    return can_name && save(compilation, inputs, path, depfile_write(arena, output, inputs), false);
}

bool output_save_product(const Compilation *compilation, Product product) {
    const Options *options = compilation->options;
    Arena *arena = compilation->context->arena;
    const char *output = options->output ? options->output : default_output(compilation, product.kind);
    StringList inputs = input_files(compilation);
    VEC_EACH (header, product.headers)
        VEC_PUSH(arena, &inputs, *header);
    if (!output || !may_write(compilation, inputs, output)) return false;
    if (options->depfile && !save_depfile(compilation, inputs, output)) return false;
    bool executable = product.kind == ARTIFACT_EXECUTABLE || product.kind == ARTIFACT_SHARED_LIBRARY;
    return save(compilation, inputs, output, product.bytes, executable)
           && save_companions(compilation, inputs, output, product);
}
