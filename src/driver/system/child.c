#include "driver/system/child.h"

#include "driver/system/files.h"
#include "driver/system/signals.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

// What tells the keeper to stop. Nobody sends it to a whole group.
#define STOP_SIGNAL SIGRTMIN

enum { CANNOT_START = 127, ROUND_MICROSECONDS = 5000, POLITE_ROUNDS = 40, MOST_ROUNDS = 1000 };

// The keeper

static pid_t parent_of(Arena *arena, pid_t process) {
    Text status;
    file_read(arena, arena_format(arena, "/proc/%d/stat", process), SIZE_MAX, &status);
    const char *name_end = strrchr(status.bytes, ')');
    return name_end ? (pid_t)strtol(name_end + strlen(") S"), nullptr, 10) : 0;
}

static void signal_children(Arena *arena, int number) {
    DIR *processes = opendir("/proc");
    if (!processes) return;
    for (const struct dirent *entry; (entry = readdir(processes));) {
        pid_t process = (pid_t)strtol(entry->d_name, nullptr, 10);
        if (process > 0 && parent_of(arena, process) == getpid()) kill(process, number);
    }
    closedir(processes);
}

static bool has_children(void) {
    pid_t ended;
    while ((ended = waitpid(-1, nullptr, WNOHANG)) > 0)
        continue;
    return ended == 0;
}

// Each death makes the keeper the parent of the next generation. SIGTERM lets a tool remove its files.
static void stop_descendants(Arena *arena) {
    for (int round = 0; round < MOST_ROUNDS && has_children(); round++) {
        signal_children(arena, round < POLITE_ROUNDS ? SIGTERM : SIGKILL);
        usleep(ROUND_MICROSECONDS);
    }
}

static bool redirect(int output) {
    int input = open("/dev/null", O_RDONLY | O_CLOEXEC);
    return input >= 0 && dup2(input, STDIN_FILENO) >= 0 && dup2(output, STDOUT_FILENO) >= 0
           && dup2(output, STDERR_FILENO) >= 0;
}

[[noreturn]] static void start(Child child, int output, ChildEnd *end) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    signals_reset();
    end->error = !child.is_captured || redirect(output) ? child.start(child.user) : errno;
    _exit(CANNOT_START);
}

// True if it ended by itself.
static bool await(pid_t process, uint32_t seconds, ChildEnd *end) {
    sigset_t awaited;
    sigemptyset(&awaited);
    sigaddset(&awaited, SIGCHLD);
    sigaddset(&awaited, SIGALRM);
    sigaddset(&awaited, STOP_SIGNAL);
    alarm(seconds);
    for (int number; sigwait(&awaited, &number) == 0 && number != STOP_SIGNAL;) {
        int status;
        for (pid_t ended; (ended = waitpid(-1, &status, WNOHANG)) > 0;) {
            if (ended != process) continue;
            end->status = status;
            return true;
        }
        end->is_late = number == SIGALRM && seconds;
        if (end->is_late) break;
    }
    return false;
}

[[noreturn]] static void keep(Arena *arena, Child child, pid_t compiler, int output, ChildEnd *end) {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, nullptr);
    prctl(PR_SET_PDEATHSIG, STOP_SIGNAL);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    if (getppid() != compiler) _exit(0);
    pid_t process = fork();
    if (process == 0) start(child, output, end);
    if (process < 0)
        end->error = errno;
    else if (!await(process, child.seconds, end) || child.is_swept)
        stop_descendants(arena);
    _exit(0);
}

// The compiler's side

// Until the pipe ends or a signal comes. The signal is not read, so it stays pending.
static Text collect(Arena *arena, int descriptor, int signals, size_t kept) {
    Buffer output = {.arena = arena};
    struct pollfd watched[] = {{signals, POLLIN}, {descriptor, POLLIN}};
    for (;;) {
        if (poll(watched, 2, -1) < 0 && errno == EINTR) continue;
        char chunk[1 << 14];
        ssize_t size = watched[0].revents ? 0 : read(descriptor, chunk, sizeof chunk);
        if (size <= 0) return buffer_text(&output);
        buffer_append(&output, (Text){chunk, (size_t)size});
        if (kept && output.len > 2 * kept) {
            memmove(output.bytes, output.bytes + output.len - kept, kept);
            output.len = kept;
            output.bytes[kept] = '\0';
        }
    }
}

static Text run_keeper(Arena *arena, Child child, int signals, ChildEnd *end) {
    int ends[2];
    if (signals < 0 || pipe2(ends, O_CLOEXEC) != 0) {
        end->error = errno;
        return text_of("");
    }
    pid_t compiler = getpid(), keeper = fork();
    if (keeper == 0) keep(arena, child, compiler, ends[1], end);
    if (keeper < 0) end->error = errno;
    close(ends[1]);
    // The keeper holds the pipe open for as long as it lives.
    Text output = collect(arena, ends[0], signals, child.kept);
    if (keeper > 0) {
        kill(keeper, STOP_SIGNAL);
        waitpid(keeper, nullptr, 0);
    }
    close(ends[0]);
    return output;
}

ChildEnd child_run(Arena *arena, Child child) {
    ChildEnd *shared =
        mmap(nullptr, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (shared == MAP_FAILED) return (ChildEnd){errno, .output = text_of("")};
    shared->status = W_EXITCODE(0, SIGKILL);
    sigset_t before, fatal = signals_fatal();
    signals_hold(&before);
    int signals = signalfd(-1, &fatal, SFD_CLOEXEC);
    Text output = run_keeper(arena, child, signals, shared);
    if (signals >= 0) close(signals);
    signals_release(&before);
    ChildEnd end = *shared;
    end.output = output;
    munmap(shared, sizeof *shared);
    return end;
}
