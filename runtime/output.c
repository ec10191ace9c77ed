#include "output.h"

#include "thread.h"

#include <poll.h>
#include <stdio_ext.h>
#include <string.h>
#include <unistd.h>

static int write_patiently(int descriptor, const char *bytes, size_t length, size_t *written) {
    while (*written < length) {
        ssize_t count = cinch_write_some(descriptor, bytes + *written, length - *written);
        if (count >= 0)
            *written += (size_t)count;
        else if (errno == EAGAIN)
            poll(&(struct pollfd){descriptor, POLLOUT}, 1, -1);
        else if (errno != EINTR)
            return errno;
    }
    return 0;
}

[[gnu::noinline]] int cinch_write_all(int descriptor, const char *bytes, size_t length, size_t *written) {
    KEEP_ERRNO;
    return write_patiently(descriptor, bytes, length, written ? written : &(size_t){0});
}

// Each failure is reported once, so that a later call can try again.
static int failure_of(FILE *file) {
    clearerr_unlocked(file);
    return errno ? errno : EIO;
}

static int put_by_libc(FILE *file, const char *bytes, size_t length, bool ends_line) {
    errno = EBADF; // For a stream that is only read, where wasi-libc sets none.
    bool whole = fwrite_unlocked(bytes, 1, length, file) == length;
    return whole && (!ends_line || putc_unlocked('\n', file) != EOF) ? 0 : failure_of(file);
}

#ifdef __wasi__

// As a shell reports a process that SIGPIPE ended.
enum { CLOSED_PIPE_STATUS = 128 + 13 };

ssize_t cinch_write_some(int descriptor, const char *bytes, size_t length) {
    return write(descriptor, bytes, length);
}

int cinch_put(FILE *file, const char *bytes, size_t length, bool ends_line) {
    KEEP_ERRNO;
    return put_by_libc(file, bytes, length, ends_line);
}

int cinch_drain(FILE *file) {
    KEEP_ERRNO;
    return __fpending(file) == 0 || fflush(file) == 0 ? 0 : failure_of(file);
}

int cinch_drain_all(void) {
    KEEP_ERRNO;
    return fflush(nullptr) == 0 ? 0 : errno;
}

void cinch_rescue_streams(void) {
    cinch_drain_all();
}

void cinch_end_on_closed_pipe(void) {
    cinch_drain_all();
    _exit(CLOSED_PIPE_STATUS);
}

#else

#include <fcntl.h>
#include <signal.h>
#include <stdint.h>
#include <time.h>
#include <ucontext.h>

// How long an ending process waits for a stream that is busy, in steps of a tenth of a millisecond.
enum { PATIENCE = 5000, STEP_NANOSECONDS = 100000, STEPS_PER_MILLISECOND = 10 };

// glibc's list of streams, which no header declares.
extern FILE *first_stream(void) __asm__("_IO_iter_begin");
extern void lock_streams(void) __asm__("_IO_list_lock");
extern void unlock_streams(void) __asm__("_IO_list_unlock");

bool cinch_owns_process;
static pid_t owner; // A process that C forks must not save its copy of the buffers.

// For the signal handler: what this thread is in the middle of.
static thread_local volatile sig_atomic_t is_writing;
static thread_local FILE *volatile draining;

// With no handler of ours to hear it, SIGPIPE is blocked meanwhile, and taken back if the write raised it.
static ssize_t write_as_guest(int descriptor, const char *bytes, size_t length) {
    sigset_t pipe_only, before, pending;
    sigemptyset(&pipe_only);
    sigaddset(&pipe_only, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &pipe_only, &before);
    bool was_blocked = sigismember(&before, SIGPIPE);
    bool was_pending = was_blocked && sigpending(&pending) == 0 && sigismember(&pending, SIGPIPE);
    ssize_t count = write(descriptor, bytes, length);
    KEEP_ERRNO;
    // A pipe that closes during the write raises it too, and gives a short count.
    if (count < (ssize_t)length && !was_pending) sigtimedwait(&pipe_only, nullptr, &(struct timespec){});
    pthread_sigmask(SIG_SETMASK, &before, nullptr);
    return count;
}

ssize_t cinch_write_some(int descriptor, const char *bytes, size_t length) {
    is_writing = true;
    ssize_t count =
        cinch_owns_process ? write(descriptor, bytes, length) : write_as_guest(descriptor, bytes, length);
    is_writing = false;
    return count;
}

static size_t pending_in(const FILE *file) {
    return (size_t)(file->_IO_write_ptr - file->_IO_write_base);
}

// Left to libc: a stream in memory, one of wide characters, and one that is both read and written.
static bool is_plain(FILE *file) {
    return file->_fileno >= 0 && file->_mode <= 0 && !__freadable(file);
}

static int write_past_buffer(FILE *file, const char *bytes, size_t length) {
    file->_offset = -1; // libc must ask for the position again.
    return cinch_write_all(file->_fileno, bytes, length, nullptr);
}

[[gnu::noinline]] static int drain_locked(FILE *file) {
    if (__fpending(file) == 0) return 0;
    KEEP_ERRNO;
    if (!is_plain(file)) return fflush_unlocked(file) == 0 ? 0 : failure_of(file);
    draining = file;
    int failure = write_past_buffer(file, file->_IO_write_base, pending_in(file));
    file->_IO_write_ptr = file->_IO_write_base;
    draining = nullptr;
    return failure;
}

static void add_to_buffer(FILE *file, const char *bytes, size_t length, bool ends_line) {
    char *at = mempcpy(file->_IO_write_ptr, bytes, length);
    if (ends_line) *at++ = '\n';
    __atomic_signal_fence(__ATOMIC_RELEASE);
    file->_IO_write_ptr = at;
}

[[gnu::noinline]] static int put_slowly(FILE *file, const char *bytes, size_t length, bool ends_line) {
    KEEP_ERRNO;
    if (!is_plain(file)) return put_by_libc(file, bytes, length, ends_line);
    // With nothing to write, this only makes the buffer ready.
    if (pending_in(file) == 0 && __overflow(file, EOF) == EOF) return failure_of(file);
    size_t total = length + ends_line, size = (size_t)(file->_IO_buf_end - file->_IO_write_base);
    if (pending_in(file) + total >= size) {
        cinch_pause();
        int failure = drain_locked(file);
        if (!failure && total >= size) failure = write_past_buffer(file, bytes, length);
        if (!failure && total >= size && ends_line) failure = write_past_buffer(file, "\n", 1);
        if (failure || total >= size) return failure;
    }
    add_to_buffer(file, bytes, length, ends_line);
    return __flbf(file) && (ends_line || memchr(bytes, '\n', length)) ? drain_locked(file) : 0;
}

int cinch_put(FILE *file, const char *bytes, size_t length, bool ends_line) {
    bool locks = has_threads();
    int failure = 0;
    if (locks) flockfile(file);
    if (file->_IO_write_end - file->_IO_write_ptr > (ptrdiff_t)length)
        add_to_buffer(file, bytes, length, ends_line);
    else if (length || ends_line)
        failure = put_slowly(file, bytes, length, ends_line);
    if (locks) funlockfile(file);
    return failure;
}

int cinch_drain(FILE *file) {
    cinch_pause();
    flockfile(file);
    int failure = drain_locked(file);
    funlockfile(file);
    return failure;
}

static bool lock_soon(FILE *file) {
    for (int step = 0; step < PATIENCE; step++) {
        if (ftrylockfile(file) == 0) return true;
        nanosleep(&(struct timespec){.tv_nsec = STEP_NANOSECONDS}, nullptr);
    }
    return false;
}

// `in_flight` is what an interrupted `write` of C's was given, which must not be written twice.
static void rescue(bool is_hurried, uintptr_t in_flight) {
    KEEP_ERRNO;
    for (FILE *file = first_stream(); file; file = file->_chain) {
        if (__fpending(file) == 0 || file == draining) continue;
        if (in_flight - (uintptr_t)file->_IO_write_base < pending_in(file)) continue;
        struct pollfd room = {file->_fileno, POLLOUT};
        if (is_hurried && poll(&room, 1, PATIENCE / STEPS_PER_MILLISECOND) == 0) continue;
        if (!lock_soon(file)) continue;
        drain_locked(file);
        funlockfile(file);
    }
}

int cinch_drain_all(void) {
    int first = 0;
    lock_streams();
    for (FILE *file = first_stream(); file; file = file->_chain) {
        int failure = __fpending(file) ? cinch_drain(file) : 0;
        if (!first) first = failure;
    }
    unlock_streams();
    return first;
}

void cinch_rescue_streams(void) {
    rescue(false, 0);
}

void cinch_end_on_closed_pipe(void) {
    cinch_rescue_streams();
    raise(SIGPIPE);
}

static uintptr_t second_argument(const ucontext_t *context) {
#ifdef __x86_64__
    return (uintptr_t)context->uc_mcontext.gregs[REG_RSI];
#else
    return context->uc_mcontext.regs[1];
#endif
}

// The same signal a second time ends the process at once.
static void save_and_end(int number, siginfo_t *, void *context) {
    if (number == SIGPIPE && is_writing) return;
    if (number != SIGPIPE) signal(number, SIG_DFL);
    if (getpid() == owner) rescue(true, second_argument(context));
    signal(number, SIG_DFL);
    raise(number);
}

void cinch_save_on_signal(int number) {
    struct sigaction action = {.sa_sigaction = save_and_end, .sa_flags = SA_SIGINFO | SA_NODEFER};
    owner = getpid();
    sigaction(number, &action, nullptr);
}

bool cinch_signal_is_fatal(int number) {
    struct sigaction current;
    return sigaction(number, nullptr, &current) == 0
           && (current.sa_handler == SIG_DFL || current.sa_sigaction == save_and_end);
}

bool cinch_signal_is_request(int number) {
    const uint32_t requests = 1 << SIGHUP | 1 << SIGINT | 1 << SIGQUIT | 1 << SIGUSR1 | 1 << SIGUSR2
                              | 1 << SIGALRM | 1 << SIGTERM | 1 << SIGXCPU | 1 << SIGXFSZ;
    return number < 32 && (requests >> number & 1);
}

// A closed descriptor is filled with one that refuses the same calls, and that no other program inherits.
void cinch_own_process(void) {
    KEEP_ERRNO;
    cinch_owns_process = true;
    for (int descriptor = STDIN_FILENO; descriptor <= STDERR_FILENO; descriptor++)
        if (fcntl(descriptor, F_GETFD) < 0) open("/", O_PATH | O_CLOEXEC);
    for (int number = 1; number <= SIGXFSZ; number++)
        if ((number == SIGPIPE || cinch_signal_is_request(number)) && cinch_signal_is_fatal(number))
            cinch_save_on_signal(number);
}

// A child's `exit` moves each file back over what was read ahead, and the position is shared. So the streams
// that are read are flushed too, those of C code included.
void cinch_prepare_streams_for_fork(void) {
    lock_streams();
    for (FILE *file = first_stream(); file; file = file->_chain) {
        if (!__freading(file) || ftrylockfile(file) != 0) continue;
        fflush_unlocked(file);
        funlockfile(file);
    }
    unlock_streams();
}

// Output that is still there is the parent's too.
void cinch_forget_input(void) {
    for (FILE *file = first_stream(); file; file = file->_chain)
        __fpurge(file);
}

#endif
