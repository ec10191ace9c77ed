// The pool that runs tasks, and the lazy values that threads share.
//
// A thread offers the upper half of its pieces in a short queue of its own, and goes on with the lower. An
// idle worker steals the oldest offer. With the queue full a thread just runs its pieces, so most splits take
// no lock. One that waits for a stolen half steals only from the thief, whose offers are parts of that same
// half: so nothing on its stack waits for work that has nothing to do with it.
#include "output.h"
#include "runtime.h"
#include "scopes.h"

#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/queue.h>

enum { QUEUE_ROOM = 4, RUNS_PER_CORE = 128, SPINS = 1 << 12 };

// A lazy value that is being computed, and the one whose computation needs it.
typedef struct Computation {
    const uint8_t *state;
    const struct Computation *outer;
} Computation;

typedef struct {
    PieceRunner *run;
    void *packet;
    int64_t grain; // So many pieces are run at a time.
    const Computation *computing;
} Split;

typedef struct {
    const Split *split;
    int64_t first, end;
    struct Queue *thief;
    bool is_done;
} Job;

typedef struct Queue {
    TAILQ_ENTRY(Queue) link;
    Job *jobs[QUEUE_ROOM]; // The oldest first.
    unsigned length;
} Queue;

typedef struct {
    pthread_mutex_t lock; // Guards the rest, and every queue and job.
    pthread_cond_t offered, changed;
    TAILQ_HEAD(, Queue) queues; // Those that hold a job.
    unsigned changes;           // It grows with each offer and each job that is done.
    unsigned idle, waiting;     // Asleep on `offered`, and on `changed`.
    unsigned cores;             // 0 until the pool has started.
    unsigned worker_count;
    pthread_t *workers;
    bool is_stopping;
} Pool;

#define FRESH_POOL                                                                              \
    {PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP, PTHREAD_COND_INITIALIZER, PTHREAD_COND_INITIALIZER, \
     TAILQ_HEAD_INITIALIZER(pool.queues)}

static Pool pool = FRESH_POOL;
static thread_local Queue queue;
static thread_local const Computation *computing;

static void set_length(Queue *of, unsigned length) {
    if (of->length == 0) TAILQ_INSERT_TAIL(&pool.queues, of, link);
    if (length == 0) TAILQ_REMOVE(&pool.queues, of, link);
    __atomic_store_n(&of->length, length, __ATOMIC_RELAXED);
}

static void note_change(void) {
    __atomic_store_n(&pool.changes, pool.changes + 1, __ATOMIC_RELAXED);
    if (pool.waiting) pthread_cond_broadcast(&pool.changed);
}

// Work often comes sooner than a sleeping thread could be woken.
static void await_change(pthread_cond_t *condition, unsigned *sleepers) {
    unsigned seen = pool.changes;
    pthread_mutex_unlock(&pool.lock);
    for (int i = 0; i < SPINS && __atomic_load_n(&pool.changes, __ATOMIC_RELAXED) == seen; i++) {
#ifdef __x86_64__
        __builtin_ia32_pause();
#else
        __builtin_arm_yield();
#endif
    }
    pthread_mutex_lock(&pool.lock);
    if (pool.changes != seen) return;
    ++*sleepers;
    pthread_cond_wait(condition, &pool.lock);
    --*sleepers;
}

static void run_pieces(const Split *split, int64_t first, int64_t end);

// The lock is held, but for the time that the job runs.
static void steal_from(Queue *victim) {
    Job *job = victim->jobs[0];
    memmove((void *)victim->jobs, (void *)(victim->jobs + 1), (QUEUE_ROOM - 1) * sizeof(Job *));
    set_length(victim, victim->length - 1);
    job->thief = &queue;
    pthread_mutex_unlock(&pool.lock);
    const Computation *own = computing;
    computing = job->split->computing;
    run_pieces(job->split, job->first, job->end);
    computing = own;
    if (cinch_hand_back) cinch_hand_back(false);
    pthread_mutex_lock(&pool.lock);
    job->is_done = true;
    note_change();
}

static void offer(Job *job) {
    pthread_mutex_lock(&pool.lock);
    queue.jobs[queue.length] = job;
    set_length(&queue, queue.length + 1);
    note_change();
    if (pool.idle) pthread_cond_signal(&pool.offered);
    pthread_mutex_unlock(&pool.lock);
}

// Gives whether the job is still to do. Otherwise it has been done.
static bool take_back(Job *job) {
    pthread_mutex_lock(&pool.lock);
    if (!job->thief) set_length(&queue, queue.length - 1);
    while (job->thief && !job->is_done) {
        if (job->thief->length)
            steal_from(job->thief);
        else
            await_change(&pool.changed, &pool.waiting);
    }
    pthread_mutex_unlock(&pool.lock);
    return !job->thief;
}

static void run_pieces(const Split *split, int64_t first, int64_t end) {
    while (end - first > split->grain) {
        if (__atomic_load_n(&queue.length, __ATOMIC_RELAXED) == QUEUE_ROOM) {
            split->run(split->packet, first, first + split->grain);
            first += split->grain;
            continue;
        }
        Job upper = {split, first + (end - first) / 2, end};
        offer(&upper);
        run_pieces(split, first, upper.first);
        if (!take_back(&upper)) return;
        first = upper.first;
    }
    split->run(split->packet, first, end);
}

static void *work(void *) {
    cinch_called_back();
    cinch_share_heap();
    pthread_mutex_lock(&pool.lock);
    while (!pool.is_stopping) {
        if (TAILQ_EMPTY(&pool.queues))
            await_change(&pool.offered, &pool.idle);
        else
            steal_from(TAILQ_FIRST(&pool.queues));
    }
    pthread_mutex_unlock(&pool.lock);
    return nullptr;
}

// Starting and stopping

// A library's code goes when it is unloaded, and its workers must not be in it then.
static void stop_workers(void) {
    pthread_mutex_lock(&pool.lock);
    pool.is_stopping = true;
    note_change();
    pthread_cond_broadcast(&pool.offered);
    pthread_mutex_unlock(&pool.lock);
    while (pool.worker_count)
        pthread_join(pool.workers[--pool.worker_count], nullptr);
    free(pool.workers);
    pool.workers = nullptr;
}

static void forget_workers(void) {
    free(pool.workers);
    pool = (Pool)FRESH_POOL;
}

// Requests from outside are for the program's own threads. The pool makes do with the workers that it gets.
static void start_workers(unsigned count) {
    sigset_t requests, before;
    sigemptyset(&requests);
    for (int number = 1; number < SIGRTMIN; number++)
        if (cinch_signal_is_request(number) || number == SIGCHLD) sigaddset(&requests, number);
    pthread_sigmask(SIG_BLOCK, &requests, &before);
    pool.workers = calloc(count, sizeof *pool.workers);
    while (pool.workers && pool.worker_count < count
           && cinch_start_thread(&pool.workers[pool.worker_count], work, nullptr) == 0)
        pool.worker_count++;
    pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

static void forget_nothing(void *) {
}

[[gnu::noinline]] static unsigned start_pool(void) {
    static bool has_handlers;
    KEEP_ERRNO;
    // So that `stop_workers` runs before the runtime's own end.
    cinch_at_thread_end(ENDS_MEMORY, forget_nothing, nullptr);
    pthread_mutex_lock(&pool.lock);
    if (!has_handlers) pthread_atfork(nullptr, nullptr, forget_workers);
    if (!has_handlers && !cinch_owns_process) atexit(stop_workers);
    has_handlers = true;
    if (pool.cores == 0) {
        unsigned wanted = (unsigned)cinch_os_cores(0, 0, "", 0);
        if (wanted > 1) start_workers(wanted - 1);
        __atomic_store_n(&pool.cores, pool.worker_count + 1, __ATOMIC_RELAXED);
    }
    unsigned cores = pool.cores;
    pthread_mutex_unlock(&pool.lock);
    return cores;
}

void cinch_split(PieceRunner *run, void *packet, int64_t length, int64_t size) {
    static thread_local unsigned depth;
    int64_t pieces = length <= size ? 1 : size == 1 ? length : (length + size - 1) / size;
    int64_t cores = __atomic_load_n(&pool.cores, __ATOMIC_RELAXED);
    if (cores == 0 && pieces > 1) cores = start_pool();
    if (cores == 1 || pieces == 1) {
        run(packet, 0, pieces);
        return;
    }
    if (!cinch_hand_back && depth == 0) cinch_share_heap();
    int64_t grain = pieces <= RUNS_PER_CORE ? 1 : MAX(pieces / (cores * RUNS_PER_CORE), 1);
    depth++;
    run_pieces(&(Split){run, packet, grain, computing}, 0, pieces);
    if (--depth == 0 && cinch_hand_back) cinch_hand_back(false);
}

// Lazy values

// A thread that waits for a value which another is computing.
typedef struct Need {
    LIST_ENTRY(Need) link;
    const Computation *by;
    const uint8_t *state;
} Need;

static pthread_mutex_t lazy_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t computed = PTHREAD_COND_INITIALIZER;
static LIST_HEAD(, Need) needs;

static bool is_within(const Computation *computation, const uint8_t *state) {
    while (computation && computation->state != state)
        computation = computation->outer;
    return computation;
}

// Whether the value cannot be finished before this thread goes on.
static bool waits_for_self(const uint8_t *state) {
    if (is_within(computing, state)) return true;
    for (const Need *need = LIST_FIRST(&needs); need; need = LIST_NEXT(need, link))
        if (is_within(need->by, state) && waits_for_self(need->state)) return true;
    return false;
}

int cinch_compute_once(uint8_t *state, void (*compute)(void)) {
    pthread_mutex_lock(&lazy_lock);
    bool is_cyclic = *state == LAZY_BEING_COMPUTED && waits_for_self(state);
    Need need = {.by = computing, .state = state};
    LIST_INSERT_HEAD(&needs, &need, link);
    while (*state == LAZY_BEING_COMPUTED && !is_cyclic)
        pthread_cond_wait(&computed, &lazy_lock);
    LIST_REMOVE(&need, link);
    bool is_first = *state == LAZY_UNTOUCHED;
    if (is_first) __atomic_store_n(state, LAZY_BEING_COMPUTED, __ATOMIC_RELAXED);
    pthread_mutex_unlock(&lazy_lock);
    if (!is_first) return is_cyclic;

    Computation own = {state, computing};
    computing = &own;
    compute();
    computing = own.outer;
    pthread_mutex_lock(&lazy_lock);
    __atomic_store_n(state, LAZY_READY, __ATOMIC_RELEASE);
    pthread_cond_broadcast(&computed);
    pthread_mutex_unlock(&lazy_lock);
    return 0;
}
