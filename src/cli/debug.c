// `cinch debug`: builds a program, and starts gdb on it with the script that shows Cinch's values.
#include "cli/cli.h"

#include "driver/system/files.h"

#include <errno.h>
#include <unistd.h>

static const char SCRIPT[] = {
#embed "editors/gdb/cinch.py" suffix(, 0)
};

static bool save(Arena *arena, const char *path, Text contents, bool is_executable) {
    int error = file_write(arena, path, contents, is_executable);
    return !error || complain(arena, "cannot write `%s`: %s", path, write_failure(error));
}

int run_debug(Compilation *compilation, const Request *request) {
    Arena *arena = compilation->context->arena;
    if (request->evaluate || request->options.target->architecture != target_default()->architecture) {
        complain(arena, "`cinch debug` runs native code on this machine; for another, build with `-g`");
        return STATUS_USAGE;
    }
    Product product;
    if (!artifact_make_cached(compilation, &product)) return STATUS_ERRORS;
    show_diagnostics(compilation->context, request);
    const char *folder = arena_format(arena, "./%s/debug", cache_folder(arena));
    const char *script = arena_format(arena, "%s/.cinch.py", folder);
    const char *program = arena_format(arena, "%s/%s", folder, path_stem(arena, request->options.path));
    folder_make(arena, folder);
    if (!save(arena, script, text_of(SCRIPT), false) || !save(arena, program, product.bytes, true))
        return STATUS_ERRORS;
    const char *const start[] = {"gdb", "--quiet", "--init-command", script, "--args", program};
    StringList command = {};
    for (size_t i = 0; i < sizeof start / sizeof *start; i++)
        VEC_PUSH(arena, &command, start[i]);
    VEC_EACH (argument, request->arguments)
        VEC_PUSH(arena, &command, *argument);
    VEC_PUSH(arena, &command, nullptr);
    execvp(command.items[0], (char **)command.items);
    return status_of(complain(arena, "cannot start `gdb`: %s", strerror(errno)));
}
