// Child processes, for supervisors.
//
// Between a supervisor and each child stands a keeper: a process that adopts whatever the child starts, and
// kills all of it when the child or the supervisor ends, in any way. It reports through a pipe, so SIGCHLD
// and the program's other children are left alone.
//
// A signal's handler writes to a pipe that the supervisor polls, so none is lost between a test and a wait,
// whichever thread it reaches.
#include "output.h"
#include "system.h"
#include "thread.h"

#include <dirent.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { TIMED_OUT, STOP_REQUESTED };
enum { NANOSECONDS = 1000000000, NOT_STARTED_STATUS = 71, LAST_WATCHED = SIGXFSZ };

// Tells a keeper to kill its child. It gets the same when the supervisor dies.
enum { KILL_REQUEST = SIGPWR };

// The first supervisor of a program hears its signals.
static struct {
    const void *listener;
    bool is_watched[LAST_WATCHED + 1];
    struct sigaction before[LAST_WATCHED + 1];
    sigset_t mask;
    int wake[2];
    volatile sig_atomic_t stop_requested, fatal;
} signals;

// `reports` has one more, for the pipe that wakes the supervisor.
static thread_local struct {
    pid_t *keepers;
    struct pollfd *reports;
    size_t count;
} children;

// In a child that has yet to wait for anything: the pipe whose end tells its supervisor that it has started.
static int starting = -1;

void cinch_os_started(void) {
    if (starting < 0) return;
    close(starting);
    starting = -1;
}

// Signals

static bool is_listening(void) {
    return signals.listener == &children;
}

static bool asks_to_return(int number) {
    return number == SIGTERM || number == SIGINT;
}

static void on_signal(int number) {
    KEEP_ERRNO;
    if (!asks_to_return(number)) signals.fatal = number;
    signals.stop_requested = true;
    // If the pipe is full, it will wake the supervisor anyway.
    [[maybe_unused]] ssize_t written = write(signals.wake[1], "", 1);
}

// A signal that was ignored, as SIGHUP is under `nohup`, or that C handles, would not have ended the program.
static int start_listening(void) {
    HOLD_LOCK;
    if (!cinch_owns_process || signals.listener) return 0;
    if (pipe2(signals.wake, O_CLOEXEC | O_NONBLOCK) != 0) return errno;
    signals.listener = &children;
    sigset_t needed;
    sigemptyset(&needed);
    for (int number = 1; number <= LAST_WATCHED; number++) {
        if (asks_to_return(number)) sigaddset(&needed, number);
        signals.is_watched[number] =
            asks_to_return(number) || (cinch_signal_is_request(number) && cinch_signal_is_fatal(number));
        if (signals.is_watched[number])
            sigaction(number, &(struct sigaction){.sa_handler = on_signal, .sa_flags = SA_RESTART},
                      &signals.before[number]);
    }
    pthread_sigmask(SIG_UNBLOCK, &needed, &signals.mask);
    return 0;
}

static void stop_listening(void) {
    for (int number = 1; number <= LAST_WATCHED; number++)
        if (signals.is_watched[number]) sigaction(number, &signals.before[number], nullptr);
    close(signals.wake[0]);
    close(signals.wake[1]);
    signals.stop_requested = false;
    signals.fatal = 0;
    signals.listener = nullptr;
}

static void forget_children(void) {
    for (size_t i = 0; i < children.count; i++)
        close(children.reports[i].fd);
    free(children.keepers);
    free(children.reports);
    children = (typeof(children)){};
}

// Without the pipe, the next fork fails too, and that is reported.
int64_t cinch_os_watch(int64_t, int64_t number, const char *, int64_t) {
    KEEP_ERRNO;
    if (number) return -start_listening();
    forget_children();
    if (!is_listening()) return 0;
    int fatal = signals.fatal;
    pthread_sigmask(SIG_SETMASK, &signals.mask, nullptr);
    stop_listening();
    if (fatal) raise(fatal);
    return 0;
}

// The keeper. It has all signals blocked, and takes them one at a time.

static pid_t parent_of(int processes, const char *name) {
    char text[256];
    snprintf(text, sizeof text, "%.20s/stat", name);
    int file = openat(processes, text, O_RDONLY);
    if (file < 0) return 0;
    ssize_t length = read(file, text, sizeof text - 1);
    close(file);
    text[length > 0 ? length : 0] = '\0';
    // It reads `PID (NAME) STATE PARENT`.
    const char *name_end = strrchr(text, ')');
    return name_end && strlen(name_end) > 4 ? (pid_t)strtol(name_end + 4, nullptr, 10) : 0;
}

static bool kill_own_children(void) {
    DIR *processes = opendir("/proc");
    if (!processes) return false;
    bool has_killed = false;
    for (const struct dirent *entry; (entry = readdir(processes));) {
        pid_t process = (pid_t)strtol(entry->d_name, nullptr, 10);
        if (process > 0 && parent_of(dirfd(processes), entry->d_name) == getpid())
            has_killed |= kill(process, SIGKILL) == 0;
    }
    closedir(processes);
    return has_killed;
}

// The children of each one that dies become the keeper's.
static void kill_descendants(void) {
    for (pid_t ended; (ended = waitpid(-1, nullptr, WNOHANG)) >= 0;) {
        if (ended > 0) continue;
        if (!kill_own_children()) return;
        waitpid(-1, nullptr, 0);
    }
}

// The child takes its keeper for its supervisor, and others take it for the child, so signals are passed on.
static bool child_succeeds(pid_t supervisor, pid_t child) {
    sigset_t all;
    sigfillset(&all);
    for (;;) {
        int status;
        for (pid_t ended; (ended = waitpid(-1, &status, WNOHANG)) > 0;)
            if (ended == child) return status == 0;
        siginfo_t sent;
        int number = sigwaitinfo(&all, &sent);
        if (number == KILL_REQUEST)
            kill(child, SIGKILL);
        else if (number > 0 && number != SIGCHLD && sent.si_code == SI_USER && getppid() == supervisor)
            kill(sent.si_pid == child ? supervisor : child, number);
    }
}

// It holds no file but its report open, so that a pipe ends when the child closes it.
[[noreturn]] static void keep(pid_t supervisor, pid_t child, int report) {
    dup2(report, 0);
    closefrom(1);
    char failed = child < 0 || !child_succeeds(supervisor, child) ? 1 : 0;
    kill_descendants();
    _exit(write(0, &failed, 1) == 1 ? 0 : 1);
}

static void die_with(pid_t parent, int number) {
    if (prctl(PR_SET_PDEATHSIG, number) != 0 || getppid() != parent) _exit(NOT_STARTED_STATUS);
}

// Returns in the child alone. A process group of its own would cut it off from a terminal.
static void fork_from_keeper(pid_t supervisor, int report) {
    die_with(supervisor, KILL_REQUEST);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    if (!isatty(STDIN_FILENO) && !isatty(STDOUT_FILENO)) setpgid(0, 0);
    struct sigaction inherited;
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &inherited);
    pid_t keeper = getpid(), child = fork();
    if (child != 0) keep(supervisor, child, report);
    die_with(keeper, SIGKILL);
    if (inherited.sa_handler != SIG_IGN) sigaction(SIGCHLD, &inherited, nullptr);
    close(report);
}

static void become_child(int started) {
    if (signals.listener) stop_listening();
    forget_children();
    cinch_forget_input();
    cinch_own_process();
    cinch_save_on_signal(SIGTERM);
    signal(SIGINT, SIG_IGN); // The supervisor hears it too, and stops its children in order.
    cinch_os_started();
    starting = started;
    static char line[BUFSIZ];
    setvbuf(stdout, line, _IOLBF, sizeof line); // The lines of several children must not mix.
}

// The supervisor

static int64_t now(void) {
    return cinch_os_clock(0, 1, "", 0);
}

static int64_t deadline_after(int64_t limit) {
    return limit < 0 ? INT64_MAX : now() + limit;
}

// False once the deadline has passed.
static bool wait_until_readable(struct pollfd *pipes, size_t count, int64_t deadline) {
    for (;;) {
        int64_t left = deadline - now();
        struct timespec limit = {left / NANOSECONDS, left % NANOSECONDS};
        int ready = ppoll(pipes, count, left > 0 ? &limit : &(struct timespec){}, nullptr);
        if (ready >= 0 || errno != EINTR) return ready > 0;
    }
}

static struct pollfd request_to_stop(void) {
    return (struct pollfd){is_listening() ? signals.wake[0] : -1, POLLIN};
}

static bool make_room_for_child(void) {
    pid_t *keepers = reallocarray(children.keepers, children.count + 1, sizeof *keepers);
    if (keepers) children.keepers = keepers;
    struct pollfd *reports = reallocarray(children.reports, children.count + 2, sizeof *reports);
    if (reports) children.reports = reports;
    return keepers && reports;
}

// Signals wait until the child has handlers of its own.
static int64_t start_child(const int started[2], const int report[2]) {
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    pid_t supervisor = getpid(), keeper = fork();
    int64_t result = keeper < 0 ? -errno : keeper;
    if (keeper == 0) {
        fork_from_keeper(supervisor, report[1]);
        become_child(started[1]);
        sigdelset(&before, SIGTERM);
    } else {
        close(started[1]);
        close(report[1]);
    }
    pthread_sigmask(SIG_SETMASK, &before, nullptr);
    return result;
}

int64_t cinch_os_fork(int64_t, int64_t number, const char *, int64_t) {
    KEEP_ERRNO;
    int started[2], report[2], failure = cinch_drain_all();
    if (failure == EPIPE) cinch_end_on_closed_pipe();
    if (failure) return -failure;
    if (!make_room_for_child() || pipe2(started, O_CLOEXEC) != 0) return -errno;
    if (pipe2(report, O_CLOEXEC) != 0) {
        failure = errno;
        close(started[0]);
        close(started[1]);
        return -failure;
    }
    cinch_prepare_streams_for_fork();
    int64_t keeper = start_child(started, report);
    if (keeper > 0) {
        children.keepers[children.count] = (pid_t)keeper;
        children.reports[children.count++] = (struct pollfd){report[0], POLLIN};
        wait_until_readable((struct pollfd[]){{started[0], POLLIN}, request_to_stop()}, 2,
                            deadline_after(number));
    } else {
        close(report[0]);
    }
    close(started[0]);
    return keeper;
}

// A keeper that was killed has reported nothing, and has left its group behind. It still holds that number.
static int64_t reap(size_t index) {
    pid_t keeper = children.keepers[index];
    char failed = 1;
    if (read(children.reports[index].fd, &failed, 1) != 1) kill(-keeper, SIGKILL);
    close(children.reports[index].fd);
    while (waitpid(keeper, nullptr, 0) < 0 && errno == EINTR) {
    }
    children.count--;
    children.keepers[index] = children.keepers[children.count];
    children.reports[index] = children.reports[children.count];
    return (int64_t)keeper << 1 | failed;
}

static int64_t await_any(int64_t deadline) {
    if (children.count == 0) return -ECHILD;
    children.reports[children.count] = request_to_stop();
    if (!wait_until_readable(children.reports, children.count + 1, deadline)) return TIMED_OUT;
    if (is_listening() && signals.stop_requested) return STOP_REQUESTED;
    for (size_t i = 0; i < children.count; i++)
        if (children.reports[i].revents) return reap(i);
    return STOP_REQUESTED;
}

int64_t cinch_os_await(int64_t stream, int64_t number, const char *, int64_t) {
    KEEP_ERRNO;
    cinch_os_started();
    cinch_pause();
    if (stream < 0) return await_any(deadline_after(number));
    for (size_t i = 0; i < children.count; i++)
        if (children.keepers[i] == stream)
            return wait_until_readable(&children.reports[i], 1, deadline_after(number)) ? reap(i) : TIMED_OUT;
    return -ECHILD;
}

int64_t cinch_os_signal(int64_t stream, int64_t number, const char *, int64_t) {
    KEEP_ERRNO;
    if (kill((pid_t)stream, number ? KILL_REQUEST : SIGTERM) != 0) return -errno;
    kill((pid_t)stream, SIGCONT); // It may have been stopped.
    return 0;
}
