// What a process does in its own way on Linux: how it learns of a stack overflow.
#include "output.h"
#include "runtime.h"

#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/param.h>
#include <ucontext.h>

enum { HANDLER_STACK_SIZE = 1 << 16, STACK_REACH = 1 << 16, STACK_RESERVE = 1 << 16 };

thread_local uintptr_t cinch_stack_floor = UINTPTR_MAX;

static thread_local bool has_handler_stack;

static void on_crash(int number) {
    cinch_rescue_streams();
#ifdef CINCH_VERIFY
    cinch_ledger_note_crash();
#endif
    signal(number, SIG_DFL);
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
    struct sigaction action = {.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO | SA_ONSTACK};
    sigaction(SIGSEGV, &action, nullptr);
    has_handler_stack = true;
    sigset_t faults;
    sigemptyset(&faults);
    sigaddset(&faults, SIGSEGV);
    pthread_sigmask(SIG_UNBLOCK, &faults, nullptr);
    cinch_own_process();
    if (cinch_signal_is_fatal(SIGABRT))
        sigaction(SIGABRT, &(struct sigaction){.sa_handler = on_crash, .sa_flags = SA_RESETHAND}, nullptr);
}

static void free_handler_stack(void *stack) {
    stack_t current;
    if (sigaltstack(nullptr, &current) == 0 && current.ss_sp == stack)
        sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, nullptr);
    free(stack);
}

[[gnu::noinline]] static void add_handler_stack(void) {
    KEEP_ERRNO;
    has_handler_stack = true;
    stack_t stack;
    if (!cinch_owns_process || sigaltstack(nullptr, &stack) != 0 || !(stack.ss_flags & SS_DISABLE)) return;
    stack = (stack_t){.ss_sp = malloc(HANDLER_STACK_SIZE), .ss_size = HANDLER_STACK_SIZE};
    if (!stack.ss_sp) return;
    sigaltstack(&stack, nullptr);
    cinch_at_thread_end(ENDS_MEMORY, free_handler_stack, stack.ss_sp);
}

void cinch_called_back(void) {
    if (!has_handler_stack) add_handler_stack();
}

// A host may run this on a stack of its own making, such as a coroutine's, whose end is unknown.
[[gnu::noinline]] void cinch_check_stack(uintptr_t needed) {
    static thread_local uintptr_t end, top;
    if (cinch_stack_floor == UINTPTR_MAX) {
        KEEP_ERRNO;
        pthread_attr_t attributes;
        void *lowest = nullptr;
        size_t size = 0;
        if (pthread_getattr_np(pthread_self(), &attributes) == 0) {
            pthread_attr_getstack(&attributes, &lowest, &size);
            pthread_attr_destroy(&attributes);
        }
        end = (uintptr_t)lowest;
        top = end + size;
        cinch_stack_floor = end + MIN(size / 4, (size_t)STACK_RESERVE);
    }
    uintptr_t here = (uintptr_t)__builtin_frame_address(0);
    if (here >= end && here < top && needed < cinch_stack_floor) cinch_fail(TRAP_STACK);
}
