// Replacing a file whole or not at all.
//
// The contents go to a new file beside the old, which then takes its name. Where that would change more than
// the contents, or cannot be done, the file is overwritten, and what it held is put back if that fails.
#include "answer.h"
#include "output.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#ifndef __wasi__
#include <signal.h>
#include <sys/xattr.h>
#endif

enum { MOST_LINKS = 40, PRIVATE_MODE = 0600, ATTEMPTS = 100, CANNOT_SUBSTITUTE = -1 };

typedef struct {
    int descriptor; // Negative if there is no such file yet.
    struct stat status;
} Old;

static size_t folder_length(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? (size_t)(slash + 1 - path) : 0;
}

// False for a link of /proc, such as /dev/stdout leads to: that stands for an open file, not for a name.
static bool follow_links(char path[PATH_MAX]) {
    for (int hops = 0; hops < MOST_LINKS; hops++) {
        char target[PATH_MAX];
        ssize_t length = readlink(path, target, sizeof target);
        if (length <= 0) return true;
        struct stat link, proc;
        if (lstat(path, &link) == 0 && stat("/proc/self", &proc) == 0 && link.st_dev == proc.st_dev) break;
        size_t start = target[0] == '/' ? 0 : folder_length(path);
        if (start + (size_t)length >= PATH_MAX) break;
        memcpy(path + start, target, (size_t)length);
        path[start + (size_t)length] = '\0';
    }
    return false;
}

#ifdef __wasi__

// WASI can neither read nor set an owner or a mode.
static bool make_alike(int, const Old *) {
    return false;
}

#else

// Access control lists are among these, and the new file may have inherited one from its folder.
static bool copy_attributes(int fresh, int old) {
    fremovexattr(fresh, "system.posix_acl_access");
    if (flistxattr(old, nullptr, 0) <= 0) return true;
    char *names = malloc(XATTR_LIST_MAX + XATTR_SIZE_MAX);
    ssize_t length = names ? flistxattr(old, names, XATTR_LIST_MAX) : -1;
    bool copied = length >= 0;
    for (ssize_t at = 0; copied && at < length; at += (ssize_t)strlen(names + at) + 1) {
        ssize_t size = fgetxattr(old, names + at, names + XATTR_LIST_MAX, XATTR_SIZE_MAX);
        copied = size >= 0 && fsetxattr(fresh, names + at, names + XATTR_LIST_MAX, (size_t)size, 0) == 0;
    }
    free(names);
    return copied;
}

static bool make_alike(int fresh, const Old *old) {
    return fchown(fresh, old->status.st_uid, old->status.st_gid) == 0
           && copy_attributes(fresh, old->descriptor) && fchmod(fresh, old->status.st_mode & ALLPERMS) == 0;
}

#endif

static int open_beside(const char *path, char name[PATH_MAX], unsigned mode) {
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
        long long mark = cinch_os_clock(0, 0, "", 0) + attempt;
        if (snprintf(name, PATH_MAX, "%.*s.cinch-%llx", (int)folder_length(path), path, mark) >= PATH_MAX)
            break;
        int descriptor = cinch_open(name, O_WRONLY | O_CREAT | O_EXCL, mode);
        if (descriptor >= 0 || errno != EEXIST) return descriptor;
    }
    return -1;
}

// Old contents are given up only once the new are on the disk.
static int substitute(const char *path, const Old *old, Bytes contents) {
    char name[PATH_MAX];
    bool exists = old->descriptor >= 0;
    int fresh = open_beside(path, name, exists ? PRIVATE_MODE : NEW_FILE_MODE);
    if (fresh < 0) return CANNOT_SUBSTITUTE;
    int failure = exists && !make_alike(fresh, old)
                      ? CANNOT_SUBSTITUTE
                      : cinch_write_all(fresh, contents.bytes, (size_t)contents.length, nullptr);
    if (!failure && old->status.st_size > 0 && fdatasync(fresh) != 0 && errno != EINVAL) failure = errno;
    if (close(fresh) != 0 && !failure) failure = errno;
    if (!failure && rename(name, path) != 0) failure = CANNOT_SUBSTITUTE;
    if (failure) unlink(name);
    return failure;
}

// Reads as much of the file's start as it can, up to `size` bytes.
static size_t back_up(const char *path, char *copy, size_t size) {
    size_t length = 0;
    int reader = size ? cinch_open(path, O_RDONLY, 0) : -1;
    if (reader < 0) return 0;
    for (ssize_t count; length < size && (count = read(reader, copy + length, size - length)) > 0;)
        length += (size_t)count;
    close(reader);
    return length;
}

static int overwrite(const char *path, const Old *old, Bytes contents) {
    size_t at_risk = (size_t)MIN(old->status.st_size, contents.length), written = 0;
    char *copy = malloc(at_risk + 1);
    if (!copy) return ENOMEM;
    size_t saved = back_up(path, copy, at_risk);
    int failure = cinch_write_all(old->descriptor, contents.bytes, (size_t)contents.length, &written);
    if (!failure && old->status.st_size > contents.length && ftruncate(old->descriptor, contents.length) != 0)
        failure = errno;
    if (failure && written && ftruncate(old->descriptor, old->status.st_size) == 0
        && lseek(old->descriptor, 0, SEEK_SET) == 0)
        cinch_write_all(old->descriptor, copy, MIN(saved, written), nullptr);
    free(copy);
    return failure;
}

static int save_regular(const char *path, Old *old, Bytes contents) {
    char target[PATH_MAX];
    memcpy(target, path, strlen(path) + 1);
    bool has_one_name = old->status.st_nlink <= 1 && follow_links(target);
    int failure = has_one_name ? substitute(target, old, contents) : CANNOT_SUBSTITUTE;
    if (failure != CANNOT_SUBSTITUTE) return failure;
    if (old->descriptor >= 0) return overwrite(path, old, contents);
    old->descriptor = cinch_open(path, O_WRONLY | O_CREAT | O_TRUNC, NEW_FILE_MODE);
    if (old->descriptor < 0) return errno;
    failure = overwrite(path, old, contents);
    if (failure && has_one_name) unlink(target);
    return failure;
}

// A signal that would end the process waits until nothing is half done.
static int save_undisturbed(const char *path, Old *old, Bytes contents) {
#ifdef __wasi__
    return save_regular(path, old, contents);
#else
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    int failure = save_regular(path, old, contents);
    pthread_sigmask(SIG_SETMASK, &before, nullptr);
    return failure;
#endif
}

int64_t cinch_os_save(int64_t, int64_t, const char *text, int64_t length) {
    KEEP_ERRNO;
    char path[PATH_MAX];
    if (!cinch_path(path, cinch_answer.bytes, (int64_t)cinch_answer.length)) return -errno;
    // Opening it asks for the right to write it, which renaming would not.
    Old old = {cinch_open(path, O_WRONLY, 0)};
    if (old.descriptor < 0 && errno != ENOENT) return -errno;
    int failure;
    if (old.descriptor >= 0 && fstat(old.descriptor, &old.status) != 0)
        failure = errno;
    else if (old.descriptor >= 0 && !S_ISREG(old.status.st_mode))
        failure = cinch_write_all(old.descriptor, text, (size_t)length, nullptr);
    else
        failure = save_undisturbed(path, &old, (Bytes){text, length});
    if (old.descriptor >= 0 && close(old.descriptor) != 0 && !failure) failure = errno;
    return -failure;
}
