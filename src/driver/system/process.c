#include "driver/system/process.h"

#include "driver/system/files.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static const size_t KEPT_OUTPUT = 32 << 10;

static char **terminated(Arena *arena, const char *first, const char *const *rest, size_t count) {
    const char **vector = ARENA_ARRAY(arena, const char *, count + 2);
    vector[0] = first;
    for (size_t i = 0; i < count; i++)
        vector[i + 1] = rest[i];
    return (char **)vector;
}

// `setting` is `NAME=value`.
static char **environment_with(Arena *arena, const char *setting) {
    StringList others = {};
    for (char **variable = environ; *variable; variable++)
        if (strncmp(*variable, setting, strcspn(setting, "=") + 1) != 0) VEC_PUSH(arena, &others, *variable);
    return terminated(arena, setting, others.items, others.len);
}

typedef struct {
    char **arguments, **environment;
} Tool;

static int start_tool(void *user) {
    const Tool *tool = user;
    execvpe(tool->arguments[0], tool->arguments, tool->environment);
    return errno;
}

bool process_run(Arena *arena, StringList command, Text *output) {
    Tool tool = {terminated(arena, command.items[0], command.items + 1, command.len - 1),
                 environment_with(arena, "LC_ALL=C")};
    ChildEnd end = child_run(arena, (Child){start_tool, &tool, .is_captured = true});
    *output =
        end.error
            ? text_of(arena_format(arena, "cannot start `%s`: %s", command.items[0], strerror(end.error)))
            : end.output;
    return !end.error && end.status == 0;
}

// The image lives in memory, so there is no file to remove when the program ends.
static void execute(Arena *arena, StringList launcher, int image, const char *name, StringList arguments,
                    char **environment) {
    if (!launcher.len) {
        fexecve(image, terminated(arena, name, arguments.items, arguments.len), environment);
        return;
    }
    fcntl(image, F_SETFD, 0);
    VEC_UNSHARE(arena, &launcher);
    VEC_PUSH(arena, &launcher, arena_format(arena, "/proc/self/fd/%d", image));
    VEC_EACH (argument, arguments)
        VEC_PUSH(arena, &launcher, *argument);
    execvpe(launcher.items[0], terminated(arena, launcher.items[0], launcher.items + 1, launcher.len - 1),
            environment);
}

int process_become(Arena *arena, StringList launcher, Text image, const char *name, StringList arguments) {
    int descriptor = memfd_create("cinch-run", MFD_CLOEXEC);
    if (descriptor < 0) return errno;
    int error = file_write_descriptor(descriptor, image);
    if (!error) {
        execute(arena, launcher, descriptor, name, arguments, environ);
        error = errno;
    }
    close(descriptor);
    return error;
}

typedef struct {
    Arena *arena;
    int image;
    Isolation isolation;
} Isolated;

static int start_isolated(void *user) {
    const Isolated *it = user;
    if (chdir(it->isolation.folder) == 0)
        execute(it->arena, it->isolation.launcher, it->image, "cinch-test", (StringList){},
                environment_with(it->arena, it->isolation.setting));
    return errno;
}

ChildEnd process_isolate(Arena *arena, Text image, Isolation isolation) {
    Isolated isolated = {arena, memfd_create("cinch-test", MFD_CLOEXEC), isolation};
    if (isolated.image < 0) return (ChildEnd){errno, .output = text_of("")};
    ChildEnd end = {file_write_descriptor(isolated.image, image), .output = text_of("")};
    if (!end.error)
        end = child_run(arena, (Child){start_isolated, &isolated, .is_captured = true, .is_swept = true,
                                       .seconds = isolation.seconds, .kept = KEPT_OUTPUT});
    close(isolated.image);
    return end;
}

int scratch_open(Arena *arena, Scratch *scratch) {
    const char *parent = getenv("TMPDIR");
    return scratch_open_in(arena, parent && parent[0] == '/' ? parent : P_tmpdir, scratch);
}

int scratch_open_in(Arena *arena, const char *parent, Scratch *scratch) {
    char *path = arena_format(arena, "%s/cinch-XXXXXX", parent);
    scratch->path = path;
    signals_hold(&scratch->signals);
    if (mkdtemp(path)) return 0;
    int error = errno;
    signals_release(&scratch->signals);
    return error;
}

static int remove_entry(const char *path, const struct stat *, int, struct FTW *) {
    return remove(path);
}

void scratch_close(const Scratch *scratch) {
    nftw(scratch->path, remove_entry, 2, FTW_DEPTH | FTW_PHYS);
    signals_release(&scratch->signals);
}
