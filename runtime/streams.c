// The system calls on open files. A stream is a FILE of C's, whose buffer foreign code shares, or
// else a connection.
//
// A read that fails puts back what it had taken, and one that meets the end does not stop the next.
#include "answer.h"
#include "connection.h"
#include "output.h"

#include <fcntl.h>
#include <poll.h>
#include <stdio_ext.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

// Set in a stream that waits for input even where its descriptor does not block.
enum { WAITS = 1, WAITING_INPUT = 3 };

static FILE *file_of(int64_t stream) {
    return (FILE *)(intptr_t)(stream & ~(int64_t)WAITS);
}

#ifdef __wasi__

static Bytes read_ahead(FILE *file) {
    size_t length = 0;
    const char *bytes = __freadptr(file, &length);
    return (Bytes){bytes, (int64_t)length};
}

static void skip(FILE *file, size_t length) {
    __freadptrinc(file, length);
}

static bool may_bypass_buffer(FILE *) {
    return true;
}

static ssize_t read_past_buffer(FILE *file, char *room, size_t size) {
    return read(fileno(file), room, size);
}

static void put_back(FILE *file, const char *bytes, size_t length) {
    if (length && fseeko(file, -(off_t)length, SEEK_CUR) == 0) return;
    while (length && ungetc((unsigned char)bytes[length - 1], file) != EOF)
        length--;
}

static FILE *enter(int64_t stream) {
    return file_of(stream);
}

static int64_t leave(FILE *, int64_t result) {
    return result;
}

#else

static Bytes read_ahead(FILE *file) {
    return (Bytes){file->_IO_read_ptr, file->_IO_read_end - file->_IO_read_ptr};
}

static void skip(FILE *file, size_t length) {
    file->_IO_read_ptr += length;
}

// What was put back lies in a second buffer.
static bool may_bypass_buffer(FILE *file) {
    return !file->_IO_save_base;
}

static ssize_t read_past_buffer(FILE *file, char *room, size_t size) {
    file->_offset = -1; // libc must ask for the position again.
    return read(fileno(file), room, size);
}

static void put_back(FILE *file, const char *bytes, size_t length) {
    while (length && ungetc((unsigned char)bytes[length - 1], file) != EOF)
        length--;
}

static FILE *enter(int64_t stream) {
    if (has_threads()) flockfile(file_of(stream));
    return file_of(stream);
}

static int64_t leave(FILE *file, int64_t result) {
    if (has_threads()) funlockfile(file);
    return result;
}

#endif

// Opening and closing

int64_t cinch_os_standard(int64_t, int64_t number, const char *, int64_t) {
    if (number == WAITING_INPUT) return (intptr_t)stdin | WAITS;
    return (intptr_t)(number == STDIN_FILENO ? stdin : number == STDOUT_FILENO ? stdout : stderr);
}

int cinch_set_apart(int descriptor) {
#ifndef __wasi__
    if (descriptor >= 0 && descriptor <= STDERR_FILENO) {
        int moved = fcntl(descriptor, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
        KEEP_ERRNO;
        close(descriptor);
        return moved;
    }
#endif
    return descriptor;
}

int cinch_open(const char *path, int flags, unsigned mode) {
    int descriptor;
    do
        descriptor = open(path, flags | O_CLOEXEC | O_NOCTTY, mode);
    while (descriptor < 0 && errno == EINTR);
    return cinch_set_apart(descriptor);
}

int64_t cinch_os_open(int64_t, int64_t number, const char *text, int64_t length) {
    static const int FLAGS[] = {O_RDONLY, O_WRONLY | O_CREAT | O_TRUNC, O_WRONLY | O_CREAT | O_APPEND};
    static const char MODES[][2] = {"r", "w", "a"};
    KEEP_ERRNO;
    cinch_pause();
    char path[PATH_MAX];
    int descriptor = cinch_path(path, text, length) ? cinch_open(path, FLAGS[number], NEW_FILE_MODE) : -1;
    if (descriptor < 0) return -errno;
    if (FLAGS[number] & O_APPEND) lseek(descriptor, 0, SEEK_END);
    FILE *file = fdopen(descriptor, MODES[number]);
    if (file) return (int64_t)(uintptr_t)file;
    close(descriptor);
    return -ENOMEM;
}

int64_t cinch_os_flush(int64_t stream, int64_t, const char *, int64_t) {
    if (is_connection(stream)) return 0;
    return -cinch_drain(file_of(stream));
}

int64_t cinch_os_close(int64_t stream, int64_t, const char *, int64_t) {
    if (is_connection(stream)) return calls_of(stream)->close(stream, 0, "", 0);
    KEEP_ERRNO;
    FILE *file = file_of(stream);
    if (file == stdin) return 0;
    int failure = cinch_drain(file);
    if (file != stdout && file != stderr && fclose(file) != 0 && !failure) failure = errno;
    return -failure;
}

// Reading

// A file may have grown since its end was met. The end of a terminal's input is final.
static bool may_have_more(FILE *file) {
    if (file == stdin) cinch_os_started();
    cinch_pause();
    if (feof_unlocked(file) && isatty(fileno(file))) return false;
    clearerr_unlocked(file);
    errno = EBADF; // For a stream that is only written, where wasi-libc sets none.
    return true;
}

static bool should_retry(int64_t stream) {
    if (errno != EAGAIN || !(stream & WAITS)) return errno == EINTR;
    poll(&(struct pollfd){fileno(file_of(stream)), POLLIN}, 1, -1);
    return true;
}

// 1 if something is now read ahead, 0 at the end, or a failure.
[[gnu::noinline]] static int64_t fill(int64_t stream) {
    KEEP_ERRNO;
    FILE *file = file_of(stream);
    while (may_have_more(file)) {
        int first = getc_unlocked(file);
        if (first != EOF) return ungetc(first, file) != EOF;
        if (!ferror_unlocked(file)) break;
        clearerr_unlocked(file);
        if (!should_retry(stream)) return -errno;
    }
    return 0;
}

static int64_t take(FILE *file, Bytes ahead, size_t length) {
    if (add_to_answer(ahead.bytes, length) < 0) return -ENOMEM;
    skip(file, length);
    return (int64_t)cinch_answer.length;
}

static int64_t read_through_buffer(int64_t stream, size_t wanted) {
    FILE *file = file_of(stream);
    int64_t filled = read_ahead(file).length > 0 ? 1 : fill(stream);
    return filled <= 0 ? filled : take(file, read_ahead(file), MIN(wanted, (size_t)read_ahead(file).length));
}

// A regular file gives all that is asked, and a pipe what has arrived.
[[gnu::noinline]] static int64_t read_much(int64_t stream, size_t wanted) {
    KEEP_ERRNO;
    FILE *file = file_of(stream);
    struct stat status;
    if (fstat(fileno(file), &status) != 0 || (S_ISCHR(status.st_mode) && isatty(fileno(file))))
        return read_through_buffer(stream, wanted);
    bool holds_input = read_ahead(file).length > 0 || !may_bypass_buffer(file);
    if (holds_input && !S_ISREG(status.st_mode)) return read_through_buffer(stream, wanted);
    if (!cinch_make_room(wanted)) return -ENOMEM;
    while (may_have_more(file)) {
        ssize_t count = holds_input ? (ssize_t)fread_unlocked(cinch_answer.bytes, 1, wanted, file)
                                    : read_past_buffer(file, cinch_answer.bytes, wanted);
        bool has_failed = count < 0 || (count == 0 && ferror_unlocked(file));
        clearerr_unlocked(file);
        if (!has_failed) return (int64_t)(cinch_answer.length = (size_t)count);
        if (!should_retry(stream)) return -errno;
    }
    return 0;
}

int64_t cinch_os_read(int64_t stream, int64_t number, const char *, int64_t) {
    if (is_connection(stream)) return calls_of(stream)->read(stream, number, "", 0);
    FILE *file = enter(stream);
    cinch_answer.length = 0;
    return leave(file, (number >= BUFSIZ ? read_much : read_through_buffer)(stream, (size_t)number));
}

int64_t cinch_os_read_line(int64_t stream, int64_t, const char *, int64_t) {
    if (is_connection(stream)) return calls_of(stream)->read_line(stream, 0, "", 0);
    FILE *file = enter(stream);
    cinch_answer.length = 0;
    int64_t result;
    do {
        Bytes ahead = read_ahead(file);
        const char *end = ahead.length > 0 ? memchr(ahead.bytes, '\n', (size_t)ahead.length) : nullptr;
        result = ahead.length > 0 ? take(file, ahead, (size_t)(end ? end + 1 - ahead.bytes : ahead.length))
                                  : fill(stream);
        if (end && result > 0) return leave(file, result);
    } while (result > 0);
    if (result == 0) return leave(file, (int64_t)cinch_answer.length);
    cinch_os_unread(stream, 0, cinch_answer.bytes, (int64_t)cinch_answer.length);
    return leave(file, result);
}

[[gnu::noinline]] int64_t cinch_os_unread(int64_t stream, int64_t, const char *text, int64_t length) {
    if (is_connection(stream)) return calls_of(stream)->unread(stream, 0, text, length);
    KEEP_ERRNO;
    FILE *file = enter(stream);
    put_back(file, text, (size_t)length);
    return leave(file, 0);
}

// Writing and moving

int64_t cinch_os_write(int64_t stream, int64_t, const char *text, int64_t length) {
    if (is_connection(stream)) return calls_of(stream)->write(stream, 0, text, length);
    return length ? -cinch_put(file_of(stream), text, (size_t)length, false) : 0;
}

int64_t cinch_os_seek(int64_t stream, int64_t number, const char *, int64_t) {
    if (is_connection(stream)) return -ESPIPE;
    KEEP_ERRNO;
    int failure = cinch_drain(file_of(stream));
    return failure ? -failure : outcome(fseeko(file_of(stream), number, SEEK_SET));
}

int64_t cinch_os_position(int64_t stream, int64_t, const char *, int64_t) {
    if (is_connection(stream)) return -ESPIPE;
    KEEP_ERRNO;
    return outcome(ftello(file_of(stream)));
}

// Only for connections

int64_t cinch_os_set_timeout(int64_t stream, int64_t number, const char *, int64_t) {
    return is_connection(stream) ? calls_of(stream)->set_timeout(stream, number, "", 0) : -ENOTSUP;
}

int64_t cinch_os_end_writing(int64_t stream, int64_t, const char *, int64_t) {
    return is_connection(stream) ? calls_of(stream)->end_writing(stream, 0, "", 0) : -ENOTSUP;
}
