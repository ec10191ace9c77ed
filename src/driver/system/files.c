#include "driver/system/files.h"

#include "base/diag.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <linux/limits.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

// After a failed call: whether to make it again. Whoever shares a pipe may have made it non-blocking.
static bool can_retry(int descriptor, short event) {
    if (errno != EAGAIN) return errno == EINTR;
    poll(&(struct pollfd){descriptor, event}, 1, -1);
    return true;
}

int file_read_descriptor(Arena *arena, int descriptor, size_t limit, Text *contents) {
    Buffer buffer = {.arena = arena};
    char chunk[1 << 16];
    int error = 0;
    for (ssize_t size; !error && (size = read(descriptor, chunk, sizeof chunk)) != 0;) {
        if (size > 0) buffer_append(&buffer, (Text){chunk, (size_t)size});
        if (size < 0 && !can_retry(descriptor, POLLIN)) error = errno;
        if (buffer.len > limit) error = EFBIG;
    }
    *contents = buffer_text(&buffer);
    return error;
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
        if (size < 0 && !can_retry(descriptor, POLLOUT)) return errno;
        if (size > 0) done += (size_t)size;
    }
    return 0;
}

static int write_and_close(int descriptor, Text contents) {
    int error = file_write_descriptor(descriptor, contents);
    return close(descriptor) != 0 && !error ? errno : error;
}

#define TEMPORARY ".cinch-"

bool file_is_temporary(const char *name) {
    return has_prefix(name, TEMPORARY) && strlen(name) == strlen(TEMPORARY "XXXXXX");
}

static char *temporary_beside(Arena *arena, const char *path) {
    return arena_format(arena, "%.*s" TEMPORARY "XXXXXX", (int)(basename(path) - path), path);
}

static int write_and_rename(Arena *arena, const char *path, Text contents, mode_t mode) {
    char *temporary = temporary_beside(arena, path);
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
    bool names_descriptor =
        has_prefix(path, "/dev/std") || has_prefix(path, "/dev/fd/") || has_prefix(path, "/proc/self/fd/");
    if (!S_ISREG(status.st_mode) || names_descriptor) {
        int descriptor = open(path, O_WRONLY | O_CLOEXEC | (S_ISREG(status.st_mode) ? O_APPEND : 0));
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

// Access lists are among them. The new file may have inherited one from its folder.
static bool copy_attributes(Arena *arena, int from, int to) {
    fremovexattr(to, "system.posix_acl_access");
    char *names = arena_alloc(arena, XATTR_LIST_MAX), *value = arena_alloc(arena, XATTR_SIZE_MAX);
    ssize_t length = flistxattr(from, names, XATTR_LIST_MAX);
    for (ssize_t at = 0; at < length; at += (ssize_t)strlen(names + at) + 1) {
        ssize_t size = fgetxattr(from, names + at, value, XATTR_SIZE_MAX);
        if (size < 0 || fsetxattr(to, names + at, value, (size_t)size, 0) != 0) return false;
    }
    return true;
}

// What lies past the old end is written first, so that a full disk is met before anything is lost.
static int overwrite(int descriptor, off_t old_size, Text contents) {
    size_t shared = (size_t)old_size < contents.len ? (size_t)old_size : contents.len;
    lseek(descriptor, (off_t)shared, SEEK_SET);
    int error = file_write_descriptor(descriptor, (Text){contents.bytes + shared, contents.len - shared});
    lseek(descriptor, 0, SEEK_SET);
    if (!error) error = file_write_descriptor(descriptor, (Text){contents.bytes, shared});
    return ftruncate(descriptor, error ? old_size : (off_t)contents.len) != 0 && !error ? errno : error;
}

// The copy is written even where it cannot take the file's place, since that shows that the text fits.
static int rewrite(Arena *arena, const char *path, int old, const struct stat *status, Text contents) {
    char *temporary = temporary_beside(arena, path);
    int copy = mkostemp(temporary, O_CLOEXEC);
    if (copy < 0) return errno == EACCES ? overwrite(old, status->st_size, contents) : errno;
    int error = file_write_descriptor(copy, contents);
    if (!error && fsync(copy) != 0) error = errno;
    bool is_replaced = !error && status->st_nlink == 1 && fchown(copy, status->st_uid, status->st_gid) == 0
                       && copy_attributes(arena, old, copy) && fchmod(copy, status->st_mode & ALLPERMS) == 0
                       && rename(temporary, path) == 0;
    close(copy);
    if (is_replaced) return 0;
    unlink(temporary);
    return error ? error : overwrite(old, status->st_size, contents);
}

int file_rewrite(Arena *arena, const char *path, Text contents) {
    struct stat status;
    char target[PATH_MAX];
    if (stat(path, &status) != 0) return errno;
    if (!(status.st_mode & (S_IWUSR | S_IWGRP | S_IWOTH))) return EACCES;
    if (!S_ISREG(status.st_mode)) return file_write(arena, path, contents, false);
    int old = realpath(path, target) ? open(target, O_WRONLY | O_CLOEXEC) : -1;
    if (old < 0) return errno;
    sigset_t before;
    signals_hold(&before);
    int error = rewrite(arena, target, old, &status, contents);
    if (close(old) != 0 && !error) error = errno;
    signals_release(&before);
    return error;
}

const char *write_failure(int error) {
    return error == EACCES ? "Permission denied: it or its folder is read-only" : strerror(error);
}

// The first failure is the cause of the others.
int folder_make(Arena *arena, const char *path) {
    if (!*path) return ENOENT;
    for (const char *end = path; *end;) {
        end = strchrnul(end + 1, '/');
        const char *folder = arena_format(arena, "%.*s", (int)(end - path), path);
        int error = mkdir(folder, 0777) == 0 ? 0 : errno;
        if (error && !folder_exists(folder)) return error == EEXIST ? ENOTDIR : error;
    }
    return 0;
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

static size_t note_padded(size_t size) {
    return (size + 3) & ~(size_t)3;
}

// The executable is visited first, and is the only one that is wanted.
static int append_build_id(struct dl_phdr_info *info, size_t, void *out) {
    for (const ElfW(Phdr) *segment = info->dlpi_phdr; segment < info->dlpi_phdr + info->dlpi_phnum;
         segment++) {
        if (segment->p_type != PT_NOTE) continue;
        const unsigned char *at = (const unsigned char *)(info->dlpi_addr + segment->p_vaddr);
        for (const unsigned char *end = at + segment->p_memsz; at + sizeof(ElfW(Nhdr)) <= end;) {
            ElfW(Nhdr) note;
            memcpy(&note, at, sizeof note);
            at += sizeof note + note_padded(note.n_namesz);
            for (size_t i = 0; note.n_type == NT_GNU_BUILD_ID && i < note.n_descsz; i++)
                buffer_format(out, "%02x", at[i]);
            at += note_padded(note.n_descsz);
        }
    }
    return 1;
}

const char *compiler_identity(Arena *arena) {
    Buffer digits = {.arena = arena};
    dl_iterate_phdr(append_build_id, &digits);
    if (!digits.len) internal_error("the compiler was linked without `--build-id`");
    return arena_format(arena, "%s %s", CINCH_VERSION, buffer_text(&digits).bytes);
}

const char *path_stem(Arena *arena, const char *path) {
    const char *name = basename(path), *dot = strrchr(name, '.');
    return dot && dot != name ? arena_format(arena, "%.*s", (int)(dot - name), name) : name;
}

bool path_ends_with(const char *path, const char *suffix) {
    size_t length = strlen(path), suffix_length = strlen(suffix);
    return length >= suffix_length && strcmp(path + length - suffix_length, suffix) == 0;
}

bool path_stays_within(const char *path, const char *folder) {
    char inner[PATH_MAX], outer[PATH_MAX];
    if (!realpath(path, inner) || !realpath(folder, outer)) return false;
    return has_prefix(inner, outer) && (inner[strlen(outer)] == '/' || !inner[strlen(outer)]);
}
