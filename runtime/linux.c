// What a process does in its own way on Linux: it learns of a stack overflow and of a closed pipe by signals.
#include "runtime.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <ucontext.h>

enum { HANDLER_STACK_SIZE = 1 << 16, STACK_REACH = 1 << 16 };

static void on_crash(int number) {
    fflush(nullptr);
#ifdef CINCH_VERIFY
    cinch_ledger_note_crash();
#endif
    raise(number);
}

// A frame touches each of its pages in order, so an overflow faults close to the stack pointer.
static void on_fault(int number, siginfo_t *fault, void *context) {
#ifdef __x86_64__
    uintptr_t stack = (uintptr_t)((ucontext_t *)context)->uc_mcontext.gregs[REG_RSP];
#else
    uintptr_t stack = ((ucontext_t *)context)->uc_mcontext.sp;
#endif
    if ((uintptr_t)fault->si_addr - (stack - STACK_REACH) < (uintptr_t)2 * STACK_REACH)
        cinch_fail(TRAP_STACK);
    on_crash(number);
}

void cinch_prepare_process(void) {
    static char handler_stack[HANDLER_STACK_SIZE];
    sigaltstack(&(stack_t){.ss_sp = handler_stack, .ss_size = sizeof handler_stack}, nullptr);
    struct sigaction action = {.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESETHAND};
    sigaction(SIGSEGV, &action, nullptr);
#ifdef CINCH_VERIFY
    sigaction(SIGABRT, &(struct sigaction){.sa_handler = on_crash, .sa_flags = SA_RESETHAND}, nullptr);
#endif
}

// Nobody is reading a closed pipe, so that ends the process quietly, as it does other tools.
void cinch_fail_output(void) {
    if (errno == EPIPE && signal(SIGPIPE, SIG_DFL) != SIG_IGN) raise(SIGPIPE);
    cinch_fail(TRAP_OUTPUT);
}
