// Threads in the evaluator. Each is a thread of the runtime, so that waiting and cancelling are what they are
// in compiled code, but they take turns at the one machine.
#include "core/eval/machine.h"
#include "thread.h"

#include <pthread.h>

enum { STACK_RESERVE = 1 << 18 };

// Turns are given in the order in which they are asked for.
typedef struct Turns {
    pthread_mutex_t lock;
    pthread_cond_t passed;
    uint64_t next, current;
    uint32_t threads; // Besides the first. It belongs to whoever has the turn.
} Turns;

typedef struct {
    Machine *machine;
    Value call;
    uint64_t depth;
} Start;

static void take_turn(Turns *turns) {
    pthread_mutex_lock(&turns->lock);
    for (uint64_t ticket = turns->next++; turns->current != ticket;)
        pthread_cond_wait(&turns->passed, &turns->lock);
    pthread_mutex_unlock(&turns->lock);
}

static void pass_turn(Turns *turns) {
    pthread_mutex_lock(&turns->lock);
    turns->current++;
    pthread_cond_broadcast(&turns->passed);
    pthread_mutex_unlock(&turns->lock);
}

bool machine_has_other_threads(const Machine *machine) {
    return machine->turns && machine->turns->threads > 0;
}

static bool yields(const Machine *machine) {
    return machine->turns && machine->computing == 0;
}

Machine machine_yield(Machine *machine) {
    Machine own = *machine;
    if (yields(&own)) pass_turn(own.turns);
    return own;
}

void machine_resume(Machine *machine, const Machine *own) {
    if (!yields(own)) return;
    take_turn(own->turns);
    machine->stack_limit = own->stack_limit;
    machine->depth = own->depth;
    machine->loans = own->loans;
    machine->span = own->span;
    machine->stop = own->stop;
}

static uintptr_t own_stack_limit(void) {
    pthread_attr_t attributes;
    void *lowest = nullptr;
    if (pthread_getattr_np(pthread_self(), &attributes) != 0) return 0;
    pthread_attr_getstack(&attributes, &lowest, &(size_t){0});
    pthread_attr_destroy(&attributes);
    return (uintptr_t)lowest + STACK_RESERVE;
}

static void run_thread(void *packet) {
    const Start *start = packet;
    Machine *machine = start->machine;
    jmp_buf stop;
    machine_resume(machine, &(Machine){.turns = machine->turns,
                                       .stack_limit = own_stack_limit(),
                                       .depth = start->depth,
                                       .stop = &stop});
    if (setjmp(stop)) machine->host->end_process(machine->status);
    value_release(machine, machine_run(machine, start->call));
    machine->turns->threads--;
    pass_turn(machine->turns);
}

void machine_begin_threads(Machine *machine) {
    if (machine->computing) machine_refuse(machine, "start threads while it computes a top-level value");
    if (!machine->turns)
        machine->turns =
            ARENA_NEW(machine->arena, Turns, PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, .next = 1);
    if (cinch_threads_begin() != 0) machine_trap(machine, TRAP_MEMORY);
}

void machine_spawn(Machine *machine, Value call) {
    machine->turns->threads++;
    if (cinch_spawn(run_thread, &(Start){machine, call, machine->depth}, sizeof(Start), alignof(Start)) != 0)
        machine_trap(machine, TRAP_THREAD);
}

void machine_end_threads(Machine *machine, bool cancels) {
    Machine own = machine_yield(machine);
    cinch_threads_end(cancels);
    machine_resume(machine, &own);
}
