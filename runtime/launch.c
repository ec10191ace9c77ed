// Other programs, started by argument vector and never through a shell.
//
// A process is reaped only when the program forgets it, so until then its number can name no other.
#include "answer.h"
#include "connection.h"
#include "output.h"

#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum { PIPES = 3, SIGNALLED_STATUS = 128, GLANCE_NANOSECONDS = 10000000 };
enum { WAIT, ASK_TO_STOP, KILL, FORGET };

typedef struct {
    const char *directory;
    char **arguments, **environment; // Both lie in one block.
} Command;

static bool is_set(char *const *variables, const char *variable) {
    size_t name = strcspn(variable, "=") + 1;
    while (*variables && strncmp(*variables, variable, name) != 0)
        variables++;
    return *variables;
}

// Of two values for one variable, the first counts.
static Command read_command(Bytes text, size_t argument_count) {
    size_t count = 0, inherited = 0;
    for (int64_t i = 0; i < text.length; i++)
        count += text.bytes[i] == '\0';
    char *const *own = environ;
    while (own && own[inherited])
        inherited++;
    // The directory's place serves for the null that ends the arguments.
    char **words = count > argument_count ? (char **)calloc(count + inherited + 1, sizeof *words) : nullptr;
    if (!words) return (Command){};
    char **variables = words + argument_count + 1, *word = (char *)text.bytes;
    size_t set = 0;
    for (size_t i = 0; i + 1 < count; i++) {
        word += strlen(word) + 1;
        if (i < argument_count)
            words[i] = word;
        else if (!is_set(variables, word))
            variables[set++] = word;
    }
    for (size_t i = 0; i < inherited; i++)
        if (!is_set(variables, own[i])) variables[set++] = own[i];
    return (Command){text.bytes, words, variables};
}

// Gives our end as a stream, or a failure. The child's end blocks.
static int64_t open_pipe(bool is_input, int *theirs) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0) return -errno;
    fcntl(ends[is_input], F_SETFL, O_NONBLOCK);
    *theirs = cinch_set_apart(ends[!is_input]);
    if (*theirs >= 0) return cinch_connection(ends[is_input], is_input ? PIPE_OUT : PIPE_IN);
    close(ends[is_input]);
    return -EMFILE;
}

// The child gets no other descriptor, not even one that C opened, and no blocked signal. `ends` may be null.
static int64_t spawn(const Command *command, const int ends[PIPES]) {
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    int failure = 0;
    for (int i = 0; ends && i < PIPES && !failure; i++)
        failure = posix_spawn_file_actions_adddup2(&actions, ends[i], i);
    if (!failure) failure = posix_spawn_file_actions_addclosefrom_np(&actions, PIPES);
    if (!failure && *command->directory)
        failure = posix_spawn_file_actions_addchdir_np(&actions, command->directory);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    sigset_t signals;
    sigemptyset(&signals);
    posix_spawnattr_setsigmask(&attributes, &signals);
    sigaddset(&signals, SIGPIPE);
    sigaddset(&signals, SIGTERM);
    posix_spawnattr_setsigdefault(&attributes, &signals);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
    pid_t process = 0;
    if (!failure)
        failure = posix_spawnp(&process, command->arguments[0], &actions, &attributes, command->arguments,
                               command->environment);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return failure ? -failure : process;
}

// While SIGCHLD is ignored, as it may have been inherited, the system keeps no status.
static void keep_statuses(void) {
    struct sigaction current;
    if (cinch_owns_process && sigaction(SIGCHLD, nullptr, &current) == 0 && current.sa_handler == SIG_IGN)
        signal(SIGCHLD, SIG_DFL);
}

int64_t cinch_os_launch(int64_t stream, int64_t number, const char *text, int64_t length) {
    KEEP_ERRNO;
    if (number < 1) return -EINVAL;
    Command command = read_command((Bytes){text, length}, (size_t)number);
    int64_t ours[PIPES] = {}, result = command.arguments && cinch_make_room(sizeof ours + 1) ? 0 : -ENOMEM;
    int theirs[PIPES] = {-1, -1, -1};
    for (int i = 0; i < PIPES && result >= 0; i++)
        result = ours[i] = open_pipe(i == STDIN_FILENO, &theirs[i]);
    keep_statuses();
    if (result >= 0) result = spawn(&command, stream ? nullptr : theirs);
    for (int i = 0; i < PIPES; i++) {
        if (theirs[i] >= 0) close(theirs[i]);
        if (result < 0 && ours[i] > 0) calls_of(ours[i])->close(ours[i], 0, "", 0);
    }
    free((void *)command.arguments);
    cinch_answer.length = 0;
    if (result >= 0) add_to_answer(ours, sizeof ours);
    return result;
}

// It needs no descriptor: without one that tells of the process's end, it looks now and then.
static int64_t await_status(pid_t process) {
    cinch_os_started();
    bool blocks = cinch_cancel_descriptor() < 0;
    int ending = blocks ? -1 : (int)syscall(SYS_pidfd_open, process, 0);
    siginfo_t end = {};
    int64_t failure = 0;
    while (!end.si_pid && (!failure || failure == -EINTR || failure == -ETIMEDOUT)) {
        failure = outcome(waitid(P_PID, (id_t)process, &end, WEXITED | WNOWAIT | (blocks ? 0 : WNOHANG)));
        if (!failure && !end.si_pid)
            failure =
                cinch_await(ending, POLLIN, ending < 0 ? cinch_deadline(GLANCE_NANOSECONDS) : NO_DEADLINE);
    }
    if (ending >= 0) close(ending);
    return failure ? failure : end.si_status + (end.si_code == CLD_EXITED ? 0 : SIGNALLED_STATUS);
}

int64_t cinch_os_process(int64_t stream, int64_t number, const char *, int64_t) {
    KEEP_ERRNO;
    pid_t process = (pid_t)stream;
    if (number == WAIT) return await_status(process);
    // C may have reaped it, or this may be a supervisor's child with a copy of the value.
    if (waitid(P_PID, (id_t)process, &(siginfo_t){}, WEXITED | WNOWAIT | WNOHANG) != 0) return -errno;
    int64_t failure = outcome(kill(process, number == ASK_TO_STOP ? SIGTERM : SIGKILL));
    while (number == FORGET && waitpid(process, nullptr, failure ? WNOHANG : 0) < 0 && errno == EINTR) {
    }
    return failure;
}
