#include "driver/files.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static int read_descriptor(int descriptor, size_t limit, Buffer *out) {
    char chunk[1 << 16];
    for (ssize_t size; (size = read(descriptor, chunk, sizeof chunk)) != 0;) {
        if (size < 0) return errno;
        if (out->len + (size_t)size > limit) return EFBIG;
        buffer_append(out, (Text){chunk, (size_t)size});
    }
    return 0;
}

int file_read(Arena *arena, const char *path, size_t limit, Text *contents) {
    Buffer buffer = {.arena = arena};
    *contents = buffer_text(&buffer);
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) return errno;
    int error = read_descriptor(descriptor, limit, &buffer);
    close(descriptor);
    *contents = buffer_text(&buffer);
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

static int replace(Arena *arena, const char *path, Text contents, bool executable) {
    char *temporary = arena_format(arena, "%.*s.cinch-XXXXXX", (int)(basename(path) - path), path);
    int descriptor = mkostemp(temporary, O_CLOEXEC);
    if (descriptor < 0) return errno;
    mode_t mask = umask(0);
    umask(mask);
    fchmod(descriptor, (executable ? 0777 : 0666) & ~mask);
    int error = write_and_close(descriptor, contents);
    if (!error && rename(temporary, path) != 0) error = errno;
    if (error) unlink(temporary);
    return error;
}

int file_write(Arena *arena, const char *path, Text contents, bool executable) {
    if (strcmp(path, "-") == 0) return file_write_descriptor(STDOUT_FILENO, contents);
    struct stat status;
    if (stat(path, &status) != 0) return replace(arena, path, contents, executable);
    if (!S_ISREG(status.st_mode)) {
        int descriptor = open(path, O_WRONLY | O_CLOEXEC);
        return descriptor < 0 ? errno : write_and_close(descriptor, contents);
    }
    // A link stays a link: it is its target that is replaced.
    char *target = realpath(path, nullptr);
    int error = target ? replace(arena, target, contents, executable) : errno;
    free(target);
    return error;
}

bool file_same(const char *left, const char *right) {
    struct stat a, b;
    return stat(left, &a) == 0 && stat(right, &b) == 0 && S_ISREG(a.st_mode) && a.st_dev == b.st_dev
           && a.st_ino == b.st_ino;
}

const char *path_stem(Arena *arena, const char *path) {
    const char *name = basename(path), *dot = strrchr(name, '.');
    return dot && dot != name ? arena_format(arena, "%.*s", (int)(dot - name), name) : name;
}

bool path_ends_with(const char *path, const char *suffix) {
    size_t length = strlen(path), suffix_length = strlen(suffix);
    return length >= suffix_length && strcmp(path + length - suffix_length, suffix) == 0;
}
