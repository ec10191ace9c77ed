// Files, directories, the environment and the clock. A stream is a FILE of C's.
#include "system.h"

#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#ifndef __wasi__
#include <signal.h>
#endif

enum { NANOSECONDS = 1000000000, ENTROPY_SIZE = 32 };

// Answers

static thread_local struct {
    char *bytes;
    size_t length, capacity;
} answer;

Bytes cinch_os_answer(void) {
    return (Bytes){answer.bytes, (int64_t)answer.length};
}

void cinch_os_free_answer(void) {
    free(answer.bytes);
    answer = (typeof(answer)){};
}

static bool make_room(size_t size) {
    if (size <= answer.capacity) return true;
    size_t capacity = MAX(size, 2 * answer.capacity);
    char *grown = realloc(answer.bytes, capacity);
    if (!grown) return false;
    answer.bytes = grown;
    answer.capacity = capacity;
    return true;
}

static int64_t add_to_answer(const void *bytes, size_t length) {
    if (!make_room(answer.length + length + 1)) return -ENOMEM;
    memcpy(answer.bytes + answer.length, bytes, length);
    answer.length += length;
    return 0;
}

static int64_t answer_with(const void *bytes, size_t length) {
    answer.length = 0;
    return add_to_answer(bytes, length);
}

void cinch_os_set_answer(const char *text) {
    answer_with(text, strlen(text));
}

static int64_t outcome(int64_t result) {
    return result < 0 ? -errno : result;
}

// Streams

static FILE *file_of(int64_t stream) {
    return (FILE *)(intptr_t)stream;
}

// Each failure is reported once, so that a later call can try again.
static int64_t failure_of(FILE *file) {
    clearerr_unlocked(file);
    return -errno;
}

[[maybe_unused]] static void do_nothing(int) {
}

// A closed pipe is to fail the write, not end the process. Unlike SIG_IGN, a handler is not inherited by the
// programs that this one starts.
static FILE *for_writing(int64_t stream) {
#ifndef __wasi__
    static thread_local bool prepared;
    struct sigaction current;
    if (!prepared && sigaction(SIGPIPE, nullptr, &current) == 0 && current.sa_handler == SIG_DFL)
        sigaction(SIGPIPE, &(struct sigaction){.sa_handler = do_nothing, .sa_flags = SA_RESTART}, nullptr);
    prepared = true;
#endif
    return file_of(stream);
}

// Sets `errno` where C could not name the path.
static bool terminate(char path[PATH_MAX], const char *text, int64_t length) {
    if (length >= PATH_MAX || memchr(text, '\0', (size_t)length)) {
        errno = length >= PATH_MAX ? ENAMETOOLONG : EINVAL;
        return false;
    }
    memcpy(path, text, (size_t)length);
    path[length] = '\0';
    return true;
}

int64_t cinch_os_standard(int64_t, int64_t number, const char *, int64_t) {
    return (intptr_t)(number == STDIN_FILENO ? stdin : number == STDOUT_FILENO ? stdout : stderr);
}

int64_t cinch_os_open(int64_t, int64_t number, const char *text, int64_t length) {
    static const char MODES[][3] = {"re", "we", "ae"};
    char path[PATH_MAX];
    FILE *file = terminate(path, text, length) ? fopen(path, MODES[number]) : nullptr;
    return file ? (int64_t)(uintptr_t)file : -errno;
}

int64_t cinch_os_flush(int64_t stream, int64_t, const char *, int64_t) {
    FILE *file = for_writing(stream);
    return fflush_unlocked(file) == 0 ? 0 : failure_of(file);
}

int64_t cinch_os_close(int64_t stream, int64_t, const char *, int64_t) {
    FILE *file = file_of(stream);
    if (file == stdin) return 0;
    if (file == stdout || file == stderr) return cinch_os_flush(stream, 0, nullptr, 0);
    return outcome(fclose(file));
}

int64_t cinch_os_read(int64_t stream, int64_t number, const char *, int64_t) {
    FILE *file = file_of(stream);
    if (file == stdin) cinch_os_started();
    if (number > PTRDIFF_MAX || !make_room((size_t)number)) return -ENOMEM;
    answer.length = fread_unlocked(answer.bytes, 1, (size_t)number, file);
    return ferror_unlocked(file) ? failure_of(file) : (int64_t)answer.length;
}

int64_t cinch_os_read_line(int64_t stream, int64_t, const char *, int64_t) {
    FILE *file = file_of(stream);
    if (file == stdin) cinch_os_started();
    ssize_t length = getline(&answer.bytes, &answer.capacity, file);
    if (ferror_unlocked(file) || (length < 0 && !feof_unlocked(file))) return failure_of(file);
    answer.length = (size_t)MAX(length, 0);
    return (int64_t)answer.length;
}

int64_t cinch_os_write(int64_t stream, int64_t, const char *text, int64_t length) {
    FILE *file = for_writing(stream);
    bool whole = fwrite_unlocked(text, 1, (size_t)length, file) == (size_t)length;
    return whole && !ferror_unlocked(file) ? 0 : failure_of(file);
}

int64_t cinch_os_seek(int64_t stream, int64_t number, const char *, int64_t) {
    return fseeko(file_of(stream), number, SEEK_SET) == 0 ? 0 : failure_of(file_of(stream));
}

int64_t cinch_os_position(int64_t stream, int64_t, const char *, int64_t) {
    return outcome(ftello(file_of(stream)));
}

// Paths

// Times beyond the year 2262 stop there.
static int64_t nanoseconds_of(struct timespec time) {
    const int64_t limit = INT64_MAX / NANOSECONDS - 1;
    return MAX(-limit, MIN((int64_t)time.tv_sec, limit)) * NANOSECONDS + time.tv_nsec;
}

int64_t cinch_os_inspect(int64_t, int64_t, const char *text, int64_t length) {
    char path[PATH_MAX];
    struct stat status;
    if (!terminate(path, text, length) || stat(path, &status) != 0) return -errno;
    int64_t kind = S_ISREG(status.st_mode) ? 0 : S_ISDIR(status.st_mode) ? 1 : 2;
    const int64_t facts[] = {kind, status.st_size, nanoseconds_of(status.st_mtim)};
    return answer_with(facts, sizeof facts);
}

int64_t cinch_os_remove(int64_t, int64_t, const char *text, int64_t length) {
    char path[PATH_MAX];
    return terminate(path, text, length) ? outcome(unlink(path)) : -errno;
}

int64_t cinch_os_rename(int64_t, int64_t number, const char *text, int64_t length) {
    char from[PATH_MAX], to[PATH_MAX];
    if (!terminate(from, text, number) || !terminate(to, text + number, length - number)) return -errno;
    return outcome(rename(from, to));
}

int64_t cinch_os_make_directory(int64_t, int64_t, const char *text, int64_t length) {
    char path[PATH_MAX];
    return terminate(path, text, length) ? outcome(mkdir(path, S_IRWXU | S_IRWXG | S_IRWXO)) : -errno;
}

int64_t cinch_os_remove_directory(int64_t, int64_t, const char *text, int64_t length) {
    char path[PATH_MAX];
    return terminate(path, text, length) ? outcome(rmdir(path)) : -errno;
}

static int64_t answer_names(DIR *directory) {
    for (answer.length = 0;;) {
        errno = 0;
        const struct dirent *entry = readdir(directory);
        if (!entry) return -errno;
        if (add_to_answer(entry->d_name, strlen(entry->d_name)) < 0 || add_to_answer("/", 1) < 0)
            return -ENOMEM;
    }
}

int64_t cinch_os_list_directory(int64_t, int64_t, const char *text, int64_t length) {
    char path[PATH_MAX];
    DIR *directory = terminate(path, text, length) ? opendir(path) : nullptr;
    if (!directory) return -errno;
    int64_t result = answer_names(directory);
    closedir(directory);
    return result;
}

int64_t cinch_os_current_directory(int64_t, int64_t, const char *, int64_t) {
    char path[PATH_MAX];
    return getcwd(path, sizeof path) ? answer_with(path, strlen(path)) : -errno;
}

// The process

int64_t cinch_os_environment(int64_t, int64_t, const char *text, int64_t length) {
    char name[PATH_MAX];
    const char *value = terminate(name, text, length) ? getenv(name) : nullptr;
    return value ? answer_with(value, strlen(value)) : -ENOENT;
}

int64_t cinch_os_clock(int64_t, int64_t number, const char *, int64_t) {
    struct timespec now = {};
    clock_gettime(number == 0 ? CLOCK_REALTIME : CLOCK_MONOTONIC, &now);
    return nanoseconds_of(now);
}

int64_t cinch_os_sleep(int64_t, int64_t number, const char *, int64_t) {
    cinch_os_started();
    struct timespec left = {.tv_sec = number / NANOSECONDS, .tv_nsec = number % NANOSECONDS};
    while (nanosleep(&left, &left) != 0)
        if (errno != EINTR) return -errno;
    return 0;
}

int64_t cinch_os_entropy(int64_t, int64_t, const char *, int64_t) {
    char bytes[ENTROPY_SIZE];
    return getentropy(bytes, sizeof bytes) == 0 ? answer_with(bytes, sizeof bytes) : -errno;
}

int64_t cinch_os_explain(int64_t, int64_t number, const char *, int64_t) {
    // In the order of `kinds` in std/IOError.cinch.
    static const int KINDS[] = {ENOENT,  EACCES,    EPERM, EEXIST, EISDIR,
                                ENOTDIR, ENOTEMPTY, EPIPE, ENOSPC, EDQUOT};
    const char *reason = strerror((int)-number);
    answer_with(reason, strlen(reason));
    size_t kind = 0;
    while (kind < sizeof KINDS / sizeof *KINDS && KINDS[kind] != -number)
        kind++;
    return (int64_t)kind;
}
