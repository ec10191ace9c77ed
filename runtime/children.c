// Child processes, for supervisors.
//
// A signal's handler writes to a pipe that the supervisor polls, so none is lost between a test and a wait,
// whichever thread it reaches.
#include "system.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { TIMED_OUT, STOP_REQUESTED };
enum { NANOSECONDS = 1000000000, WATCHED_COUNT = 3, NOT_STARTED_STATUS = 71 };

static const int WATCHED[WATCHED_COUNT] = {SIGCHLD, SIGTERM, SIGINT};

static struct {
    bool is_watching;
    struct sigaction before[WATCHED_COUNT];
    int wake[2];
    volatile sig_atomic_t stop_requested;
} supervisor;

// In a child that has yet to wait for anything: the pipe whose end tells its supervisor that it has started.
static int starting = -1;

void cinch_os_started(void) {
    if (starting >= 0) close(starting);
    starting = -1;
}

static void on_signal(int number) {
    int saved = errno;
    if (number != SIGCHLD) supervisor.stop_requested = true;
    // If the pipe is full, it will wake the supervisor anyway.
    [[maybe_unused]] ssize_t written = write(supervisor.wake[1], "", 1);
    errno = saved;
}

static void stop_watching(void) {
    if (!supervisor.is_watching) return;
    for (int i = 0; i < WATCHED_COUNT; i++)
        sigaction(WATCHED[i], &supervisor.before[i], nullptr);
    close(supervisor.wake[0]);
    close(supervisor.wake[1]);
    supervisor.is_watching = false;
    supervisor.stop_requested = false;
}

// Without the pipe, the next fork fails too, and that is reported.
int64_t cinch_os_watch(int64_t, int64_t number, const char *, int64_t) {
    stop_watching();
    if (!number) return 0;
    if (pipe2(supervisor.wake, O_CLOEXEC | O_NONBLOCK) != 0) return -errno;
    struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_RESTART | SA_NOCLDSTOP};
    for (int i = 0; i < WATCHED_COUNT; i++)
        sigaction(WATCHED[i], &action, &supervisor.before[i]);
    supervisor.is_watching = true;
    return 0;
}

static int64_t now(void) {
    return cinch_os_clock(0, 1, "", 0);
}

static int64_t deadline_after(int64_t limit) {
    return limit < 0 ? INT64_MAX : now() + limit;
}

// False once the deadline has passed.
static bool wait_until_readable(int descriptor, int64_t deadline) {
    for (;;) {
        int64_t left = deadline - now();
        if (left < 0) return false;
        struct timespec limit = {left / NANOSECONDS, left % NANOSECONDS};
        int ready = ppoll(&(struct pollfd){descriptor, POLLIN}, 1, &limit, nullptr);
        if (ready >= 0 || errno != EINTR) return ready > 0;
    }
}

// A process group gathers whatever the child starts, but would cut it off from a terminal.
static void become_child(pid_t parent, int started) {
    if (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != parent) _exit(NOT_STARTED_STATUS);
    if (!isatty(STDIN_FILENO) && !isatty(STDOUT_FILENO)) setpgid(0, 0);
    stop_watching();
    signal(SIGTERM, SIG_DFL);
    signal(SIGINT, SIG_IGN); // The supervisor hears it too, and stops its children in order.
    cinch_os_started();
    starting = started;
    static char line[BUFSIZ];
    setvbuf(stdout, line, _IOLBF, sizeof line); // A child that is stopped has no time to flush.
}

// glibc exports its list of streams, and has no function that walks it.
extern FILE *open_streams __asm__("_IO_list_all");

// A child's `exit` moves each file back over what was read ahead, and the position is shared. So the streams
// that are read are flushed too, those of C code included, which `fflush(nullptr)` leaves out.
static void flush_streams(void) {
    for (FILE *stream = open_streams; stream; stream = stream->_chain)
        fflush(stream);
}

// Signals wait until the child has handlers of its own.
int64_t cinch_os_fork(int64_t, int64_t number, const char *, int64_t) {
    int started[2];
    if (pipe2(started, O_CLOEXEC) != 0) return -errno;
    flush_streams();
    sigset_t all, before;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &before);
    pid_t parent = getpid(), child = fork();
    int64_t result = child < 0 ? -errno : child;
    if (child == 0) become_child(parent, started[1]);
    sigprocmask(SIG_SETMASK, &before, nullptr);
    if (child != 0) close(started[1]);
    if (child > 0 && !supervisor.stop_requested) wait_until_readable(started[0], deadline_after(number));
    close(started[0]);
    return result;
}

// Its group is killed while the child still holds the number, which so cannot have been given to another.
static int64_t reap(const siginfo_t *ended) {
    kill(-ended->si_pid, SIGKILL);
    waitpid(ended->si_pid, nullptr, 0);
    return (int64_t)ended->si_pid << 1 | (ended->si_code != CLD_EXITED || ended->si_status != 0);
}

int64_t cinch_os_await(int64_t stream, int64_t number, const char *, int64_t) {
    cinch_os_started();
    int64_t deadline = deadline_after(number);
    do {
        char bytes[64];
        while (read(supervisor.wake[0], bytes, sizeof bytes) > 0) {
        }
        if (stream < 0 && supervisor.stop_requested) return STOP_REQUESTED;
        siginfo_t ended = {};
        if (waitid(stream < 0 ? P_ALL : P_PID, (id_t)stream, &ended, WEXITED | WNOHANG | WNOWAIT) != 0)
            return -errno;
        if (ended.si_pid) return reap(&ended);
    } while (wait_until_readable(supervisor.wake[0], deadline));
    return TIMED_OUT;
}

int64_t cinch_os_signal(int64_t stream, int64_t number, const char *, int64_t) {
    return kill((pid_t)stream, number ? SIGKILL : SIGTERM) == 0 ? 0 : -errno;
}
