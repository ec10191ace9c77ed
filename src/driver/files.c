#include "driver/files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

void signals_hold(sigset_t *before) {
    sigset_t ending;
    sigemptyset(&ending);
    sigaddset(&ending, SIGHUP);
    sigaddset(&ending, SIGINT);
    sigaddset(&ending, SIGTERM);
    sigaddset(&ending, SIGXFSZ);
    pthread_sigmask(SIG_BLOCK, &ending, before);
}

void signals_release(const sigset_t *before) {
    pthread_sigmask(SIG_SETMASK, before, nullptr);
}

int file_read_descriptor(Arena *arena, int descriptor, size_t limit, Text *contents) {
    Buffer buffer = {.arena = arena};
    char chunk[1 << 16];
    ssize_t size = 0;
    while (buffer.len <= limit && (size = read(descriptor, chunk, sizeof chunk)) > 0)
        buffer_append(&buffer, (Text){chunk, (size_t)size});
    *contents = buffer_text(&buffer);
    if (buffer.len > limit) return EFBIG;
    return size < 0 ? errno : 0;
}

int file_read(Arena *arena, const char *path, size_t limit, Text *contents) {
    *contents = text_of("");
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) return errno;
    int error = file_read_descriptor(arena, descriptor, limit, contents);
    close(descriptor);
    return error;
}

int file_write_descriptor(int descriptor, Text contents) {
    for (size_t done = 0; done < contents.len;) {
        ssize_t size = write(descriptor, contents.bytes + done, contents.len - done);
        if (size < 0) return errno;
        done += (size_t)size;
    }
    return 0;
}

static int write_and_close(int descriptor, Text contents) {
    int error = file_write_descriptor(descriptor, contents);
    return close(descriptor) != 0 && !error ? errno : error;
}

static int write_and_rename(Arena *arena, const char *path, Text contents, mode_t mode) {
    char *temporary = arena_format(arena, "%.*s.cinch-XXXXXX", (int)(basename(path) - path), path);
    int descriptor = mkostemp(temporary, O_CLOEXEC);
    if (descriptor < 0) return errno;
    fchmod(descriptor, mode);
    int error = write_and_close(descriptor, contents);
    if (!error && rename(temporary, path) != 0) error = errno;
    if (error) unlink(temporary);
    return error;
}

static int replace(Arena *arena, const char *path, Text contents, mode_t mode) {
    sigset_t before;
    signals_hold(&before);
    int error = write_and_rename(arena, path, contents, mode);
    signals_release(&before);
    return error;
}

static int write_with_mode(Arena *arena, const char *path, Text contents, mode_t mode) {
    if (strcmp(path, "-") == 0) return file_write_descriptor(STDOUT_FILENO, contents);
    struct stat status;
    if (stat(path, &status) != 0) return replace(arena, path, contents, mode);
    if (!S_ISREG(status.st_mode)) {
        int descriptor = open(path, O_WRONLY | O_CLOEXEC);
        return descriptor < 0 ? errno : write_and_close(descriptor, contents);
    }
    // A link stays a link: it is its target that is replaced.
    char *target = realpath(path, nullptr);
    int error = target ? replace(arena, target, contents, mode) : errno;
    free(target);
    return error;
}

static mode_t masked(mode_t mode) {
    mode_t mask = umask(0);
    umask(mask);
    return mode & ~mask;
}

int file_write(Arena *arena, const char *path, Text contents, bool executable) {
    return write_with_mode(arena, path, contents, masked(executable ? 0777 : 0666));
}

int file_replace(Arena *arena, const char *path, Text contents) {
    return replace(arena, path, contents, masked(0666));
}

int file_rewrite(Arena *arena, const char *path, Text contents) {
    struct stat status;
    return stat(path, &status) == 0 ? write_with_mode(arena, path, contents, status.st_mode & 0777) : errno;
}

int folder_make(Arena *arena, const char *path) {
    for (const char *slash = path; (slash = strchr(slash + 1, '/'));)
        mkdir(arena_format(arena, "%.*s", (int)(slash - path), path), 0777);
    return mkdir(path, 0777) == 0 || errno == EEXIST ? 0 : errno;
}

const char *state_folder(Arena *arena) {
    const char *state = getenv("XDG_STATE_HOME"), *home = getenv("HOME"), *folder = nullptr;
    if (state && *state == '/')
        folder = arena_format(arena, "%s/cinch", state);
    else if (home && *home == '/')
        folder = arena_format(arena, "%s/.local/state/cinch", home);
    return folder && folder_make(arena, folder) == 0 ? folder : nullptr;
}

bool file_exists(const char *path) {
    return file_same(path, path);
}

bool folder_exists(const char *folder) {
    return folder_same(folder, folder);
}

bool folder_same(const char *left, const char *right) {
    struct stat a, b;
    return stat(*left ? left : ".", &a) == 0 && stat(*right ? right : ".", &b) == 0 && S_ISDIR(a.st_mode)
           && a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

// The path loses its last name, unless a link or a dot makes that another folder.
const char *folder_above(Arena *arena, const char *folder) {
    size_t length = strlen(folder);
    const char *slash = length ? memrchr(folder, '/', length - 1) : nullptr;
    const char *shorter = arena_format(arena, "%.*s", slash ? (int)(slash + 1 - folder) : 0, folder);
    const char *longer = arena_format(arena, "%s../", folder);
    return folder_same(shorter, longer) ? shorter : longer;
}

static int is_visible(const struct dirent *entry) {
    return entry->d_name[0] != '.' && entry->d_name[0] != '_';
}

void modules_list(Arena *arena, const char *folder, StringList *paths) {
    struct dirent **entries = nullptr;
    int count = scandir(*folder ? folder : ".", &entries, is_visible, alphasort);
    for (int i = 0; i < count; i++) {
        const char *path = arena_format(arena, "%s%s", folder, entries[i]->d_name);
        free(entries[i]);
        struct stat status;
        if (lstat(path, &status) == 0 && S_ISDIR(status.st_mode))
            modules_list(arena, arena_format(arena, "%s/", path), paths);
        else if (path_ends_with(path, ".cinch"))
            VEC_PUSH(arena, paths, path);
    }
    free((void *)entries);
}

bool file_same(const char *left, const char *right) {
    struct stat a, b;
    return stat(left, &a) == 0 && stat(right, &b) == 0 && S_ISREG(a.st_mode) && a.st_dev == b.st_dev
           && a.st_ino == b.st_ino;
}

const char *compiler_identity(Arena *arena) {
    struct stat self = {};
    stat("/proc/self/exe", &self);
    return arena_format(arena, "%s %jd %jd.%ld", CINCH_VERSION, (intmax_t)self.st_size,
                        (intmax_t)self.st_mtim.tv_sec, self.st_mtim.tv_nsec);
}

const char *path_stem(Arena *arena, const char *path) {
    const char *name = basename(path), *dot = strrchr(name, '.');
    return dot && dot != name ? arena_format(arena, "%.*s", (int)(dot - name), name) : name;
}

bool path_ends_with(const char *path, const char *suffix) {
    size_t length = strlen(path), suffix_length = strlen(suffix);
    return length >= suffix_length && strcmp(path + length - suffix_length, suffix) == 0;
}
