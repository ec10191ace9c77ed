#include "lsp/worker.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { PATIENCE_MILLISECONDS = 20000 };

[[noreturn]] static void work(Job *job, const Task *task, pid_t server, int output) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != server) _exit(1);
    // Only the server may write to the client.
    dup2(STDERR_FILENO, STDOUT_FILENO);
    _exit(channel_send(output, job(task)) ? 0 : 1);
}

Worker worker_start(Job *job, Task task) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0) return (Worker){};
    pid_t server = getpid(), process = fork();
    if (process == 0) work(job, &task, server, ends[1]);
    close(ends[1]);
    if (process > 0) return (Worker){process, channel_open(ends[0])};
    close(ends[0]);
    return (Worker){};
}

bool worker_read(Worker *worker, json_t **result) {
    *result = nullptr;
    if (channel_fill(&worker->output) && !channel_take(&worker->output, result)) return false;
    worker_stop(worker);
    return true;
}

void worker_stop(Worker *worker) {
    if (!worker->process) return;
    kill(worker->process, SIGKILL);
    waitpid(worker->process, nullptr, 0);
    channel_close(&worker->output);
    *worker = (Worker){};
}

json_t *worker_run(Job *job, Task task) {
    Worker worker = worker_start(job, task);
    json_t *result = nullptr;
    while (worker.process) {
        if (poll(&(struct pollfd){worker.output.descriptor, POLLIN}, 1, PATIENCE_MILLISECONDS) == 0)
            worker_stop(&worker);
        else
            worker_read(&worker, &result);
    }
    return result;
}
