#include "driver/link/link.h"

#include "driver/artifact.h"
#include "driver/depfile.h"
#include "driver/link/toolchain.h"
#include "driver/project/project.h"
#include "driver/system/files.h"
#include "driver/system/process.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct {
    const Compilation *compilation;
    const Options *options;
    Arena *arena;
    Diags *diags;
    StringList *headers;
    FreerResults *learnt; // Null if nothing has been compiled.
    bool has_boundaries, links_runtime;
    Text script; // Empty unless it links an image.
    bool guards_stack;
    Scratch scratch;
} Linker;

#define ADD_WORDS(linker, command, ...) add_words((linker), (command), (const char *[]){__VA_ARGS__, nullptr})

static void add_words(const Linker *linker, StringList *command, const char *const *words) {
    for (; *words; words++)
        VEC_PUSH(linker->arena, command, *words);
}

static bool report_scratch_error(const Linker *linker, int error) {
    Diag *diag = diag_error(linker->diags, "link-error", (Span){}, "cannot use the temporary folder `%s`: %s",
                            linker->scratch.path, strerror(error));
    diag_help(diag, "set TMPDIR to a folder that has room");
    return false;
}

bool is_c_source(const char *path) {
    return path[0] != '-'
           && (path_ends_with(path, ".c") || path_ends_with(path, ".s") || path_ends_with(path, ".S"));
}

// A tool would read a file whose name starts with `@` as a list of arguments.
static const char *as_file(const Linker *linker, const char *input) {
    return input[0] == '@' ? arena_format(linker->arena, "./%s", input) : input;
}

// The C compiler would write the working folder into the object. Null if the folder has no name.
static const char *relative_debug_paths(Arena *arena) {
    char *folder = get_current_dir_name();
    const char *flag = folder && folder[1] ? arena_format(arena, "-fdebug-prefix-map=%s=.", folder) : nullptr;
    free(folder);
    return flag;
}

// A file on the command line is the project's own.
static uint32_t package_of_source(const Project *project, const char *source) {
    VEC_EACH (package, project->packages)
        VEC_EACH (own, package->c_sources)
            if (*own == source) return package->package->index;
    return 0;
}

// Returns the path of the object, which is missing if an error was reported.
static const char *compile_c(const Linker *linker, const char *source, uint32_t number) {
    const Options *options = linker->options;
    const char *object = arena_format(linker->arena, "%s/c%u.o", linker->scratch.path, number);
    StringList command = toolchain_compiler(linker->arena, options->target);
    ADD_WORDS(linker, &command, "-c", options->for_size ? "-Os" : options->optimisation ? "-O2" : "-O0");
    if (options->debug_info) ADD_WORDS(linker, &command, "-g", relative_debug_paths(linker->arena));
    if (options->freestanding || options->target->is_bare) ADD_WORDS(linker, &command, "-ffreestanding");
    const Project *project = &linker->compilation->loader.project;
    StringList flags = package_c_flags(linker->arena, project, options, package_of_source(project, source));
    VEC_EACH (flag, flags) {
        ADD_WORDS(linker, &command, *flag);
    }
    const char *rule = arena_format(linker->arena, "%s.d", object);
    if (!path_ends_with(source, ".s")) ADD_WORDS(linker, &command, "-MMD", "-MT", "object", "-MF", rule);
    ADD_WORDS(linker, &command, as_file(linker, source), "-o", object);

    Text log;
    Diag *diag = nullptr;
    if (!process_run(linker->arena, command, &log))
        diag = diag_error(linker->diags, "c-error", (Span){}, "the C compiler failed on `%s`", source);
    else if (log.len)
        diag = diag_warning(linker->diags, "c-warning", (Span){}, "the C compiler warns of `%s`", source);
    if (diag) diag_note(diag, "%s", log.bytes);
    Text included;
    file_read(linker->arena, rule, SIZE_MAX, &included);
    depfile_read_headers(linker->arena, included.bytes, linker->headers);
    return object;
}

static StringList start_command(const Linker *linker, Artifact artifact, const char *output) {
    StringList command = {};
    if (artifact == ARTIFACT_STATIC_LIBRARY) {
        ADD_WORDS(linker, &command, toolchain_archiver(linker->options->target), "qcsD", output);
        return command;
    }
    command = toolchain_linker(linker->arena, linker->options->target, artifact);
    if (linker->has_boundaries) ADD_WORDS(linker, &command, "-rdynamic");
    if (linker->links_runtime) ADD_WORDS(linker, &command, "-Wl,--gc-sections");
    ADD_WORDS(linker, &command, "-o", output);
    return command;
}

// The image is measured afterwards, which explains better than the linker why it does not fit.
static bool add_image_inputs(const Linker *linker, StringList *command) {
    const Target *target = linker->options->target;
    const char *script = linker->options->linker_script, *libc = toolchain_bare_libc(linker->arena, target);
    if (!script) {
        script = arena_format(linker->arena, "%s/image.ld", linker->scratch.path);
        int error = file_write(linker->arena, script, linker->script, false);
        if (error) return report_scratch_error(linker, error);
        ADD_WORDS(linker, command, "--no-check-sections");
    }
    ADD_WORDS(linker, command, "-T", as_file(linker, script), "--entry=cinch_reset", "--nmagic", "-O2",
              linker->guards_stack ? "--defsym=cinch_guard=cinch_guard_stack"
                                   : "--defsym=cinch_guard=cinch_guard_nothing");
    if (libc) ADD_WORDS(linker, command, "-L", libc, "-lc");
    if (!linker->options->debug_info) ADD_WORDS(linker, command, "--strip-debug");
    ADD_WORDS(linker, command, toolchain_helpers(linker->arena, target));
    return true;
}

static bool link_in_scratch(const Linker *linker, Artifact artifact, TextList objects, Text *linked) {
    const char *output = arena_format(linker->arena, "%s/output", linker->scratch.path);
    StringList command = start_command(linker, artifact, output);
    if (linker->links_runtime && (linker->options->debug_info || linker->options->is_tried)) {
        VEC_UNSHARE(linker->arena, &objects);
        VEC_PUSH(linker->arena, &objects, emit_backtrace_object(linker->options->target));
        // The unwinder would otherwise be one more library to load at each start.
        ADD_WORDS(linker, &command, "-static-libgcc");
    }
    for (uint32_t i = 0; i < objects.len; i++) {
        const char *own = arena_format(linker->arena, "%s/cinch%.0u.o", linker->scratch.path, i);
        int error = file_write(linker->arena, own, objects.items[i], false);
        if (error) return report_scratch_error(linker, error);
        ADD_WORDS(linker, &command, own);
    }
    VEC_EACH (input, linker->options->link_inputs) {
        const char *word =
            is_c_source(*input) ? compile_c(linker, *input, command.len) : as_file(linker, *input);
        ADD_WORDS(linker, &command, word);
    }
    if (linker->diags->errors) return false;
    if (artifact == ARTIFACT_EXECUTABLE || artifact == ARTIFACT_SHARED_LIBRARY) {
        VEC_EACH (flag, linker->options->libraries)
            ADD_WORDS(linker, &command, *flag);
        if (linker->script.len && !add_image_inputs(linker, &command)) return false;
        if (!linker->script.len && linker->options->target->architecture != ARCH_WASM32)
            ADD_WORDS(linker, &command, "-Wl,--as-needed", "-lm");
    }

    Text log;
    if (!process_run(linker->arena, command, &log)) {
        if (linker->learnt && !link_learn_results(linker->compilation, log.bytes, linker->learnt))
            link_explain(linker->compilation, log.bytes);
        return false;
    }
    int error = file_read(linker->arena, output, SIZE_MAX, linked);
    return !error || report_scratch_error(linker, error);
}

// An archive or an object only gathers objects: libraries are named when it is itself linked.
static bool check_inputs(const Linker *linker) {
    VEC_EACH (input, linker->options->link_inputs) {
        if (is_c_source(*input) || ((*input)[0] != '-' && path_ends_with(*input, ".o"))) continue;
        Diag *diag = diag_error(linker->diags, "link-error", (Span){},
                                "`%s` cannot become part of an object or a static library", *input);
        diag_help(diag, "leave it out here, and name it when you link the final program");
    }
    return !linker->diags->errors;
}

static bool run_linker(Linker linker, Artifact artifact, TextList objects, Text *linked) {
    if (artifact == ARTIFACT_OBJECT && !linker.options->link_inputs.len) {
        *linked = objects.items[0];
        return true;
    }
    if ((artifact == ARTIFACT_OBJECT || artifact == ARTIFACT_STATIC_LIBRARY) && !check_inputs(&linker))
        return false;

    if (!toolchain_can_link(linker.diags, linker.options->target)) return false;
    progress_enter(&linker.compilation->context->progress, "linking", 0);
    int error = scratch_open(linker.arena, &linker.scratch);
    if (error) return report_scratch_error(&linker, error);
    bool succeeded = link_in_scratch(&linker, artifact, objects, linked);
    scratch_close(&linker.scratch);
    timings_charge(linker.compilation->timings, "linking");
    return succeeded;
}

static Linker linker_for(const Compilation *compilation, StringList *headers) {
    return (Linker){compilation, compilation->options, compilation->context->arena,
                    compilation->context->diags, headers};
}

bool link_program(const Compilation *compilation, Artifact artifact, TextList objects, FreerResults *learnt,
                  Text *linked, StringList *headers) {
    Linker linker = linker_for(compilation, headers);
    linker.learnt = learnt;
    linker.has_boundaries = compilation->program->has_boundaries;
    linker.links_runtime = artifact_emit_options(compilation).links_runtime;
    return run_linker(linker, artifact == ARTIFACT_MODULE ? ARTIFACT_SHARED_LIBRARY : artifact, objects,
                      linked);
}

bool link_image(const Compilation *compilation, TextList objects, Text script, bool guards_stack,
                Text *linked, StringList *headers) {
    Linker linker = linker_for(compilation, headers);
    linker.learnt = &(FreerResults){};
    linker.script = script;
    linker.guards_stack = guards_stack;
    return run_linker(linker, ARTIFACT_EXECUTABLE, objects, linked);
}

bool link_cached(const Compilation *compilation, TextList objects, Text *linked, StringList *headers) {
    Linker linker = linker_for(compilation, headers);
    linker.links_runtime = true;
    return run_linker(linker, ARTIFACT_EXECUTABLE, objects, linked);
}
