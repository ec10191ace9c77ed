#include "driver/system/signals.h"

#include <fcntl.h>
#include <unistd.h>

static void unblock_all(void) {
    sigset_t none;
    sigemptyset(&none);
    signals_release(&none);
}

void inheritance_settle(void) {
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
        if (fcntl(stream, F_GETFD) < 0) open("/", O_PATH | O_CLOEXEC);
    signal(SIGCHLD, SIG_DFL);
    unblock_all();
}

void signals_reset(void) {
    for (int number = 1; number < NSIG; number++) {
        struct sigaction action;
        if (sigaction(number, nullptr, &action) != 0) continue;
        bool is_terminals = number == SIGHUP || number == SIGINT || number == SIGQUIT;
        if (is_terminals != (action.sa_handler == SIG_IGN)) signal(number, SIG_DFL);
    }
    unblock_all();
}

static sigset_t ending_by_default(void) {
    static const int OTHERS[] = {SIGCHLD, SIGCONT, SIGTSTP, SIGTTIN, SIGTTOU, SIGURG, SIGWINCH};
    sigset_t ending;
    sigfillset(&ending);
    for (size_t i = 0; i < sizeof OTHERS / sizeof *OTHERS; i++)
        sigdelset(&ending, OTHERS[i]);
    return ending;
}

void signals_hold(sigset_t *before) {
    sigset_t ending = ending_by_default();
    pthread_sigmask(SIG_BLOCK, &ending, before);
}

void signals_release(const sigset_t *before) {
    pthread_sigmask(SIG_SETMASK, before, nullptr);
}

sigset_t signals_fatal(void) {
    sigset_t fatal = ending_by_default();
    for (int number = 1; number < NSIG; number++) {
        struct sigaction action;
        if (sigaction(number, nullptr, &action) == 0 && action.sa_handler != SIG_DFL)
            sigdelset(&fatal, number);
    }
    return fatal;
}
