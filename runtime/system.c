// The system calls on paths, the environment and the clock.
#include "answer.h"

#include <dirent.h>
#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum { NANOSECONDS = 1000000000, ENTROPY_SIZE = 32, DEEPEST_TREE = 2048 };

// Answers

thread_local Answer cinch_answer;

Bytes cinch_os_answer(void) {
    return (Bytes){cinch_answer.bytes ? cinch_answer.bytes : "", (int64_t)cinch_answer.length};
}

static void free_answer(void *answer) {
    free(((Answer *)answer)->bytes);
    *(Answer *)answer = (Answer){};
}

void cinch_os_free_answer(void) {
    free_answer(&cinch_answer);
}

[[gnu::noinline]] bool cinch_make_room(size_t size) {
    if (size <= cinch_answer.capacity) return true;
    KEEP_ERRNO;
    if (!cinch_answer.bytes) cinch_at_thread_end(ENDS_MEMORY, free_answer, &cinch_answer);
    size_t capacity = MAX(size, 2 * cinch_answer.capacity);
    char *grown = realloc(cinch_answer.bytes, capacity);
    if (!grown) return false;
    cinch_answer.bytes = grown;
    cinch_answer.capacity = capacity;
    return true;
}

static int64_t answer_with(const void *bytes, size_t length) {
    cinch_answer.length = 0;
    return add_to_answer(bytes, length);
}

void cinch_os_set_answer(const char *text) {
    answer_with(text, strlen(text));
}

int64_t cinch_os_echo(int64_t, int64_t, const char *text, int64_t length) {
    return answer_with(text, (size_t)length);
}

// Paths

static bool terminate(char *room, size_t size, const char *text, int64_t length) {
    if (length == 0 || (uint64_t)length >= size || memchr(text, '\0', (size_t)length)) {
        errno = length == 0 ? ENOENT : (uint64_t)length >= size ? ENAMETOOLONG : EINVAL;
        return false;
    }
    memcpy(room, text, (size_t)length);
    room[length] = '\0';
    return true;
}

bool cinch_path(char path[PATH_MAX], const char *text, int64_t length) {
    size_t start = 0;
#ifdef __wasi__
    // wasi-libc would put the folder's own name for `.`, which can be removed or renamed.
    if (length > 0 && text[0] == '.' && getcwd(path, PATH_MAX - 1)) {
        start = strlen(path);
        path[start++] = '/';
    }
#endif
    return terminate(path + start, PATH_MAX - start, text, length);
}

// Times beyond the year 2262 stop there.
static int64_t nanoseconds_of(struct timespec time) {
    const int64_t limit = INT64_MAX / NANOSECONDS - 1;
    return MAX(-limit, MIN((int64_t)time.tv_sec, limit)) * NANOSECONDS + time.tv_nsec;
}

// In the order of `kinds` in std/File.cinch.
static char kind_of(mode_t mode) {
    return S_ISREG(mode) ? 0 : S_ISDIR(mode) ? 1 : S_ISLNK(mode) ? 3 : 2;
}

int64_t cinch_os_inspect(int64_t, int64_t number, const char *text, int64_t length) {
    KEEP_ERRNO;
    char path[PATH_MAX];
    struct stat status;
    if (!cinch_path(path, text, length) || (number ? lstat : stat)(path, &status) != 0) return -errno;
    const int64_t facts[] = {kind_of(status.st_mode), status.st_size, nanoseconds_of(status.st_mtim)};
    return answer_with(facts, sizeof facts);
}

int64_t cinch_os_remove(int64_t, int64_t, const char *text, int64_t length) {
    KEEP_ERRNO;
    char path[PATH_MAX];
    return cinch_path(path, text, length) ? outcome(unlink(path)) : -errno;
}

int64_t cinch_os_rename(int64_t, int64_t number, const char *text, int64_t length) {
    KEEP_ERRNO;
    char from[PATH_MAX], to[PATH_MAX];
    if (!cinch_path(from, text, number) || !cinch_path(to, text + number, length - number)) return -errno;
    return outcome(rename(from, to));
}

int64_t cinch_os_read_link(int64_t, int64_t, const char *text, int64_t length) {
    KEEP_ERRNO;
    char path[PATH_MAX], target[PATH_MAX];
    ssize_t size = cinch_path(path, text, length) ? readlink(path, target, sizeof target) : -1;
    return size < 0 ? -errno : answer_with(target, (size_t)size);
}

int64_t cinch_os_make_link(int64_t, int64_t number, const char *text, int64_t length) {
    KEEP_ERRNO;
    char target[PATH_MAX], path[PATH_MAX];
    if (!terminate(target, sizeof target, text, number) || !cinch_path(path, text + number, length - number))
        return -errno;
    return outcome(symlink(target, path));
}

int64_t cinch_os_make_private(int64_t, int64_t number, const char *text, int64_t length) {
    KEEP_ERRNO;
    char path[PATH_MAX];
    if (!cinch_path(path, text, length)) return -errno;
    if (number) return outcome(mkdir(path, S_IRWXU));
    int descriptor = cinch_open(path, O_WRONLY | O_CREAT | O_EXCL, S_IRUSR | S_IWUSR);
    return descriptor < 0 ? -errno : outcome(close(descriptor));
}

int64_t cinch_os_make_directory(int64_t, int64_t, const char *text, int64_t length) {
    KEEP_ERRNO;
    char path[PATH_MAX];
    return cinch_path(path, text, length) ? outcome(mkdir(path, S_IRWXU | S_IRWXG | S_IRWXO)) : -errno;
}

// Not every file system keeps kinds in its directories.
static char kind_of_entry(DIR *directory, const struct dirent *entry) {
    struct stat status = {.st_mode = DTTOIF(entry->d_type)};
    int folder = entry->d_type == DT_UNKNOWN ? dirfd(directory) : -1;
    if (folder >= 0) fstatat(folder, entry->d_name, &status, AT_SYMLINK_NOFOLLOW);
    return kind_of(status.st_mode);
}

static int64_t answer_names(DIR *directory) {
    for (cinch_answer.length = 0;;) {
        errno = 0;
        const struct dirent *entry = readdir(directory);
        if (!entry) return -errno;
        if (add_to_answer(&(char){kind_of_entry(directory, entry)}, 1) < 0
            || add_to_answer(entry->d_name, strlen(entry->d_name)) < 0 || add_to_answer("/", 1) < 0)
            return -ENOMEM;
    }
}

int64_t cinch_os_list_directory(int64_t, int64_t, const char *text, int64_t length) {
    KEEP_ERRNO;
    char path[PATH_MAX];
    DIR *directory = cinch_path(path, text, length) ? opendir(path) : nullptr;
    if (!directory) return -errno;
    int64_t result = answer_names(directory);
    closedir(directory);
    return result;
}

static int64_t remove_tree(int parent, const char *name, int depth);

// After a failure, the answer has been extended to the path of what could not be removed.
static int64_t remove_entries(DIR *directory, int descriptor, int depth) {
    for (size_t length = cinch_answer.length;;) {
        cinch_answer.length = length;
        errno = 0;
        const struct dirent *entry = readdir(directory);
        if (!entry) return -errno;
        const char *name = entry->d_name;
        if (strcmp(name, ".") == 0 || strcmp(name, "..") == 0) continue;
        if (add_to_answer("/", 1) < 0 || add_to_answer(name, strlen(name)) < 0) return -ENOMEM;
        int64_t failure = kind_of_entry(directory, entry) == kind_of(S_IFDIR)
                              ? remove_tree(descriptor, name, depth + 1)
                              : outcome(unlinkat(descriptor, name, 0));
        if (failure && failure != -ENOENT) return failure;
    }
}

// Each step starts from an open directory. A whole path could grow too long, lead through what is already
// gone, or meet a link that has taken a directory's place.
static int64_t remove_tree(int parent, const char *name, int depth) {
    if (depth > DEEPEST_TREE) return -ENAMETOOLONG;
    // An empty one need not be readable.
    if (unlinkat(parent, name, AT_REMOVEDIR) == 0) return 0;
    int descriptor = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    DIR *directory = descriptor < 0 ? nullptr : fdopendir(descriptor);
    int64_t failure = directory ? remove_entries(directory, descriptor, depth) : -errno;
    if (directory)
        closedir(directory);
    else if (descriptor >= 0)
        close(descriptor);
    return failure ? failure : outcome(unlinkat(parent, name, AT_REMOVEDIR));
}

int64_t cinch_os_remove_directory(int64_t, int64_t number, const char *text, int64_t length) {
    KEEP_ERRNO;
    char path[PATH_MAX];
    if (number && answer_with(text, (size_t)length) < 0) return -ENOMEM;
    if (!cinch_path(path, text, length)) return -errno;
    if (!number) return outcome(rmdir(path));
#ifdef O_PATH
    char *slash = strrchr(path, '/');
    if (slash && slash > path) {
        *slash = '\0';
        int parent = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
        if (parent < 0) return -errno;
        int64_t failure = remove_tree(parent, slash + 1, 0);
        close(parent);
        return failure;
    }
#endif
    return remove_tree(AT_FDCWD, path, 0);
}

int64_t cinch_os_current_directory(int64_t, int64_t, const char *, int64_t) {
    KEEP_ERRNO;
    char path[PATH_MAX];
    return getcwd(path, sizeof path) ? answer_with(path, strlen(path)) : -errno;
}

// The process

int64_t cinch_os_environment(int64_t, int64_t, const char *text, int64_t length) {
    KEEP_ERRNO;
    char name[PATH_MAX];
    bool is_name = terminate(name, sizeof name, text, length) && !strchr(name, '=');
    const char *value = is_name ? getenv(name) : nullptr;
    return value ? answer_with(value, strlen(value)) : -ENOENT;
}

int64_t cinch_os_cores(int64_t, int64_t, const char *, int64_t) {
#ifdef __wasi__
    return 1;
#else
    enum { MOST_CORES = 1024 };
    KEEP_ERRNO;
    const char *setting = getenv("CINCH_THREADS");
    char *rest = nullptr;
    long wanted = setting ? strtol(setting, &rest, 10) : 0;
    if (wanted > 0 && !*rest) return MIN(wanted, MOST_CORES);
    cpu_set_t allowed;
    return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
#endif
}

int64_t cinch_os_clock(int64_t, int64_t number, const char *, int64_t) {
    struct timespec now = {};
    clock_gettime(number == 0 ? CLOCK_REALTIME : CLOCK_MONOTONIC, &now);
    return nanoseconds_of(now);
}

int64_t cinch_os_sleep(int64_t, int64_t number, const char *, int64_t) {
    KEEP_ERRNO;
    cinch_os_started();
    cinch_pause();
    struct timespec left = {.tv_sec = number / NANOSECONDS, .tv_nsec = number % NANOSECONDS};
    while (nanosleep(&left, &left) != 0)
        if (errno != EINTR) return -errno;
    return 0;
}

int64_t cinch_os_entropy(int64_t, int64_t, const char *, int64_t) {
    KEEP_ERRNO;
    char bytes[ENTROPY_SIZE];
    return getentropy(bytes, sizeof bytes) == 0 ? answer_with(bytes, sizeof bytes) : -errno;
}

// Where the system gives no entropy, the time and an address must serve.
uint64_t cinch_hash_seed(void) {
    static uint64_t seed;
    uint64_t known = __atomic_load_n(&seed, __ATOMIC_RELAXED), drawn;
    if (known) return known;
    KEEP_ERRNO;
    if (getentropy(&drawn, sizeof drawn) != 0)
        drawn = ((uint64_t)cinch_os_clock(0, 0, "", 0) ^ (uintptr_t)&drawn) * 0x9E3779B97F4A7C15;
    drawn |= 1;
    return __atomic_compare_exchange_n(&seed, &known, drawn, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED)
               ? drawn
               : known;
}

// A failure reads the same on every target and in every locale.
static const char *reason_for(int failure) {
#ifdef __wasi__
    // clang-format off
    switch (failure) {
    case EBUSY:        return "Device or resource busy";
    case EDQUOT:       return "Disk quota exceeded";
    case EIO:          return "Input/output error";
    case ELOOP:        return "Too many levels of symbolic links";
    case EMFILE:       return "Too many open files";
    case ENAMETOOLONG: return "File name too long";
    case ENOMEM:       return "Cannot allocate memory";
    case ENOTSUP:      return "Operation not supported";
    case EOVERFLOW:    return "Value too large for defined data type";
    case ESPIPE:       return "Illegal seek";
    case EXDEV:        return "Invalid cross-device link";
    default:           return strerror(failure);
    }
    // clang-format on
#else
    if (failure == UNKNOWN_HOST) return "Unknown host";
    if (failure == NO_NAME_SERVICE) return "Cannot look up the host";
    const char *reason = strerrordesc_np(failure);
    return reason ? reason : "Unknown error";
#endif
}

int64_t cinch_os_errno(int64_t, int64_t, const char *, int64_t) {
    return -(int64_t)errno;
}

int64_t cinch_os_explain(int64_t, int64_t number, const char *, int64_t) {
    KEEP_ERRNO;
    // In the order of `kinds` in std/IOError.cinch.
    static const int KINDS[] = {ENOENT,    EACCES,       EPERM,      EEXIST,     EISDIR,       ENOTDIR,
                                ENOTEMPTY, EPIPE,        ENOSPC,     EDQUOT,     UNKNOWN_HOST, ETIMEDOUT,
                                ECANCELED, ECONNREFUSED, ECONNRESET, EADDRINUSE, EMFILE,       ENFILE};
    const char *reason = reason_for((int)-number);
    answer_with(reason, strlen(reason));
    size_t kind = 0;
    while (kind < sizeof KINDS / sizeof *KINDS && KINDS[kind] != -number)
        kind++;
    return (int64_t)kind;
}
