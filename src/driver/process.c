#include "driver/process.h"

#include "driver/files.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { CANNOT_START = 127 };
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

static int spawn(Arena *arena, StringList command, int output, pid_t *child) {
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, output, STDERR_FILENO);

    sigset_t none;
    sigemptyset(&none);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);

    char **arguments = terminated(arena, command.items[0], command.items + 1, command.len - 1);
    int error = posix_spawnp(child, command.items[0], &actions, &attributes, arguments,
                             environment_with(arena, "LC_ALL=C"));
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return error;
}

static bool cannot_start(Arena *arena, StringList command, int error, Text *output) {
    *output = text_of(arena_format(arena, "cannot start `%s`: %s", command.items[0], strerror(error)));
    return false;
}

bool process_run(Arena *arena, StringList command, Text *output) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0) return cannot_start(arena, command, errno, output);
    pid_t child;
    int error = spawn(arena, command, ends[1], &child);
    close(ends[1]);
    file_read_descriptor(arena, ends[0], SIZE_MAX, output);
    close(ends[0]);
    if (error) return cannot_start(arena, command, error, output);
    int status;
    return waitpid(child, &status, 0) == child && status == 0;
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

// The alarm outlives the exec, and so ends the program.
[[noreturn]] static void start_isolated(Arena *arena, int image, int output, Isolation isolation,
                                        char **environment) {
    int input = open("/dev/null", O_RDONLY | O_CLOEXEC);
    bool is_ready = input >= 0 && dup2(input, STDIN_FILENO) >= 0 && dup2(output, STDOUT_FILENO) >= 0
                    && dup2(output, STDERR_FILENO) >= 0 && chdir(isolation.folder) == 0;
    alarm(isolation.seconds);
    if (is_ready) execute(arena, isolation.launcher, image, "cinch-test", (StringList){}, environment);
    _exit(CANNOT_START);
}

static Text read_tail(Arena *arena, int descriptor) {
    char *kept = ARENA_ARRAY(arena, char, 2 * KEPT_OUTPUT + 1);
    size_t length = 0;
    for (ssize_t size; (size = read(descriptor, kept + length, 2 * KEPT_OUTPUT - length)) > 0;) {
        length += (size_t)size;
        if (length < 2 * KEPT_OUTPUT) continue;
        memcpy(kept, kept + KEPT_OUTPUT, KEPT_OUTPUT);
        length = KEPT_OUTPUT;
    }
    kept[length] = 0;
    return (Text){kept, length};
}

static int run_isolated(Arena *arena, int image, Isolation isolation, Text *output, int *status) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0) return errno;
    char **environment = environment_with(arena, isolation.setting);
    pid_t child = fork();
    if (child == 0) start_isolated(arena, image, ends[1], isolation, environment);
    int error = child < 0 ? errno : 0;
    close(ends[1]);
    *output = read_tail(arena, ends[0]);
    close(ends[0]);
    return error || waitpid(child, status, 0) == child ? error : errno;
}

int process_isolate(Arena *arena, Text image, Isolation isolation, Text *output, int *status) {
    int descriptor = memfd_create("cinch-test", MFD_CLOEXEC);
    if (descriptor < 0) return errno;
    int error = file_write_descriptor(descriptor, image);
    if (!error) error = run_isolated(arena, descriptor, isolation, output, status);
    close(descriptor);
    return error;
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
