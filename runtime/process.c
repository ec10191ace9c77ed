// The life of a process: its start, its standard streams, and each way in which it ends.
//
// Output goes through C's own buffer, so it interleaves with what foreign code prints.
#include "runtime.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <ucontext.h>
#include <unistd.h>

enum { HANDLER_STACK_SIZE = 1 << 16, STACK_REACH = 1 << 16 };

void (*cinch_before_trap)(void);

static int argument_count;
static char **arguments;

// A frame touches each of its pages in order, so an overflow faults close to the stack pointer.
static void on_fault(int number, siginfo_t *fault, void *context) {
    uintptr_t stack = (uintptr_t)((ucontext_t *)context)->uc_mcontext.gregs[REG_RSP];
    if ((uintptr_t)fault->si_addr - (stack - STACK_REACH) < (uintptr_t)2 * STACK_REACH)
        cinch_fail(TRAP_STACK);
    fflush(nullptr);
    raise(number);
}

void cinch_start(int argc, char **argv) {
    static char handler_stack[HANDLER_STACK_SIZE];
    argument_count = argc > 0 ? argc - 1 : 0;
    arguments = argv + 1;
    sigaltstack(&(stack_t){.ss_sp = handler_stack, .ss_size = sizeof handler_stack}, nullptr);
    struct sigaction action = {.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESETHAND};
    sigaction(SIGSEGV, &action, nullptr);
}

static void report([[maybe_unused]] bool ended_early) {
#ifdef CINCH_VERIFY
    cinch_ledger_report(ended_early);
#endif
}

// Nobody is reading a closed pipe, so that ends the process quietly, as it does other tools.
[[noreturn]] static void fail_output(void) {
    if (errno == EPIPE && signal(SIGPIPE, SIG_DFL) != SIG_IGN) raise(SIGPIPE);
    cinch_fail(TRAP_OUTPUT);
}

static void flush_all(void) {
    cinch_flush();
    if (fflush(nullptr) != 0) cinch_fail(TRAP_UNSAVED);
}

int cinch_finish(int64_t status) {
    flush_all();
    report(false);
    return (int)status;
}

void cinch_exit(int64_t status) {
    flush_all();
    report(true);
    exit((int)status);
}

void cinch_panic(const char *message, int64_t length, const char *file, uint32_t line, uint32_t column) {
    fflush(nullptr);
    fputs_unlocked("trap: ", stderr);
    fwrite_unlocked(message, 1, (size_t)length, stderr);
    fprintf(stderr, file ? " at %s:%u:%u\n" : "\n", file, line, column);
    report(true);
    if (cinch_before_trap) cinch_before_trap();
    _exit(TRAP_STATUS);
}

void cinch_trap(const char *cause, const char *file, uint32_t line, uint32_t column) {
    cinch_panic(cause, (int64_t)strlen(cause), file, line, column);
}

[[gnu::cold]] void cinch_fail(Trap cause) {
    cinch_trap(trap_text(cause), nullptr, 0, 0);
}

void cinch_write_out(const char *bytes, int64_t length) {
    if (fwrite_unlocked(bytes, 1, (size_t)length, stdout) != (size_t)length) fail_output();
}

void cinch_write_err(const char *bytes, int64_t length) {
    cinch_flush();
    fwrite_unlocked(bytes, 1, (size_t)length, stderr);
}

void cinch_flush(void) {
    if (fflush_unlocked(stdout) != 0) fail_output();
}

int64_t cinch_arg_count(void) {
    return argument_count;
}

Bytes cinch_arg(int64_t index) {
    const char *argument = index >= 0 && index < argument_count ? arguments[index] : "";
    return (Bytes){argument, (int64_t)strlen(argument)};
}
