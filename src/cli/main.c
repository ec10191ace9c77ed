#include "cli/cli.h"

#include "driver/system/files.h"

#include <errno.h>
#include <malloc.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

// Passes recurse over programs of any length. Only the pages that are touched take memory.
static const size_t STACK_SIZE = (size_t)4 << 30, GUARD_SIZE = 1 << 20;

typedef struct {
    int argc;
    char **argv;
    sigset_t signals;
    int status;
} Invocation;

static void *compiler_thread(void *argument) {
    Invocation *invocation = argument;
    heap_expect_growth();
    signals_release(&invocation->signals);
    invocation->status = cli_run(invocation->argc, invocation->argv);
    return nullptr;
}

// The stack is mapped by hand, since the one that pthreads makes would count against the system's memory in
// full.
static int run_on_large_stack(Invocation *invocation) {
    void *stack = mmap(nullptr, STACK_SIZE, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
    if (stack == MAP_FAILED || mprotect(stack, GUARD_SIZE, PROT_NONE) != 0) return errno;
    madvise(stack, STACK_SIZE, MADV_NOHUGEPAGE);

    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstack(&attributes, stack, STACK_SIZE);
    pthread_t thread;
    int error = pthread_create(&thread, &attributes, compiler_thread, invocation);
    pthread_attr_destroy(&attributes);
    return error ? error : pthread_join(thread, nullptr);
}

int main(int argc, char **argv) {
    inheritance_settle();

    // Each of the solver's contexts has large tables, which would be mapped and cleared anew every time.
    mallopt(M_MMAP_THRESHOLD, 32 << 20);
    mallopt(M_TRIM_THRESHOLD, 256 << 20);
    mallopt(M_TOP_PAD, 16 << 20);

    // Signals go to the compiler's thread alone, which can then put them off.
    Invocation invocation = {argc, argv};
    signals_hold(&invocation.signals);
    int error = run_on_large_stack(&invocation);
    if (!error) return invocation.status;
    fprintf(stderr, "cinch: cannot reserve 4 GiB of address space for the stack: %s\n", strerror(error));
    return STATUS_ERRORS;
}
