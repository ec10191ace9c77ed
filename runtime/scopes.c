// `threads` blocks, their threads and their cancelling, and the monitors behind `Mutex` and `Channel`.
#include "scopes.h"

#include "system.h"
#include "thread.h"

#include <limits.h>
#include <semaphore.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/param.h>
#include <sys/queue.h>
#include <sys/resource.h>
#include <unistd.h>

enum { USUAL_STACK = 8 << 20, LARGEST_STACK = 1 << 30, UNLOCKS_PER_GLANCE = 32 };

// A thread that waits in a monitor.
typedef struct Waiter {
    TAILQ_ENTRY(Waiter) in_queue;
    bool is_queued;
    sem_t alarm;
} Waiter;

typedef TAILQ_HEAD(Waiters, Waiter) Waiters;

// A thread's part in the block that started it, or that it opened.
typedef struct Member {
    LIST_ENTRY(Member) link;
    struct Scope *scope;
    struct Member *outer;
    Waiter *waiter;
} Member;

typedef struct Scope {
    Member opener;
    LIST_HEAD(, Member) members;
    LIST_HEAD(, Scope) inner;
    LIST_ENTRY(Scope) link;
    size_t running;
    pthread_cond_t all_ended;
    pthread_t last_ended; // Each thread joins the one that ended before it, so that none waits long for that.
    bool has_ended_thread, is_cancelled;
    int descriptor; // Made at the start, before its threads can use them all up. -1 if there was none.
} Scope;

typedef struct {
    Member member;
    void (*run)(void *packet);
    void *packet;
} Spawned;

// Guards every Scope.
static pthread_mutex_t scopes_lock = PTHREAD_MUTEX_INITIALIZER;

static thread_local Member *membership;
static thread_local Waiter waiter;

static Waiter *own_waiter(void) {
    static thread_local bool is_ready;
    if (!is_ready) sem_init(&waiter.alarm, 0, 0);
    is_ready = true;
    return &waiter;
}

static bool is_cancelled(void) {
    return membership && __atomic_load_n(&membership->scope->is_cancelled, __ATOMIC_ACQUIRE);
}

static void enter(Member *member) {
    member->waiter = own_waiter();
    member->outer = membership;
    membership = member;
    LIST_INSERT_HEAD(&member->scope->members, member, link);
}

static void cancel(Scope *scope) {
    if (scope->is_cancelled) return;
    __atomic_store_n(&scope->is_cancelled, true, __ATOMIC_RELEASE);
    if (scope->descriptor >= 0) eventfd_write(scope->descriptor, 1);
    for (Member *member = LIST_FIRST(&scope->members); member; member = LIST_NEXT(member, link))
        sem_post(&member->waiter->alarm);
    for (Scope *inner = LIST_FIRST(&scope->inner); inner; inner = LIST_NEXT(inner, link))
        cancel(inner);
}

int cinch_threads_begin(void) {
    KEEP_ERRNO;
    Scope *scope = malloc(sizeof *scope);
    if (!scope) return ENOMEM;
    int descriptor = eventfd(0, EFD_CLOEXEC);
    pthread_mutex_lock(&scopes_lock);
    *scope = (Scope){{.scope = scope}, .all_ended = PTHREAD_COND_INITIALIZER, .descriptor = descriptor};
    if (is_cancelled()) cancel(scope);
    if (membership) LIST_INSERT_HEAD(&membership->scope->inner, scope, link);
    enter(&scope->opener);
    pthread_mutex_unlock(&scopes_lock);
    return 0;
}

void cinch_threads_end(int cancels) {
    KEEP_ERRNO;
    Scope *scope = membership->scope;
    pthread_mutex_lock(&scopes_lock);
    if (cancels) cancel(scope);
    while (scope->running > 0)
        pthread_cond_wait(&scope->all_ended, &scopes_lock);
    membership = scope->opener.outer;
    if (membership) LIST_REMOVE(scope, link);
    pthread_mutex_unlock(&scopes_lock);
    if (scope->has_ended_thread) pthread_join(scope->last_ended, nullptr);
    if (scope->descriptor >= 0) close(scope->descriptor);
    pthread_cond_destroy(&scope->all_ended);
    free(scope);
    if (cinch_hand_back) cinch_hand_back(false);
}

static void *run_thread(void *argument) {
    Spawned *spawned = argument;
    Scope *scope = spawned->member.scope;
    pthread_mutex_lock(&scopes_lock);
    enter(&spawned->member);
    pthread_mutex_unlock(&scopes_lock);

    spawned->run(spawned->packet);
    if (cinch_hand_back) cinch_hand_back(true);

    pthread_mutex_lock(&scopes_lock);
    LIST_REMOVE(&spawned->member, link);
    membership = nullptr;
    pthread_t earlier = scope->last_ended;
    bool has_earlier = scope->has_ended_thread;
    scope->last_ended = pthread_self();
    scope->has_ended_thread = true;
    if (--scope->running == 0) pthread_cond_signal(&scope->all_ended);
    pthread_mutex_unlock(&scopes_lock);
    free(spawned);
    if (has_earlier) pthread_join(earlier, nullptr);
    return nullptr;
}

int cinch_start_thread(pthread_t *thread, void *(*run)(void *), void *argument) {
    struct rlimit limit = {USUAL_STACK};
    getrlimit(RLIMIT_STACK, &limit);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, limit.rlim_cur > LARGEST_STACK ? USUAL_STACK : limit.rlim_cur);
    int failure = pthread_create(thread, &attributes, run, argument);
    pthread_attr_destroy(&attributes);
    return failure;
}

int cinch_spawn(void (*run)(void *packet), const void *packet, size_t size, size_t align) {
    KEEP_ERRNO;
    Scope *scope = membership->scope;
    size_t offset = roundup(sizeof(Spawned), align);
    Spawned *spawned = aligned_alloc(align, roundup(offset + size, align));
    if (!spawned) return ENOMEM;
    *spawned = (Spawned){{.scope = scope}, run, memcpy((char *)spawned + offset, packet, size)};
    pthread_mutex_lock(&scopes_lock);
    scope->running++;
    pthread_mutex_unlock(&scopes_lock);
    // A failure is a trap, so nothing is undone.
    return cinch_start_thread(&(pthread_t){}, run_thread, spawned);
}

int64_t cinch_os_cancel(int64_t, int64_t number, const char *, int64_t) {
    if (number == 0 || !membership) return is_cancelled();
    KEEP_ERRNO;
    pthread_mutex_lock(&scopes_lock);
    cancel(membership->scope);
    pthread_mutex_unlock(&scopes_lock);
    return 1;
}

int cinch_cancel_descriptor(void) {
    if (!membership) return -1;
    Scope *scope = membership->scope;
    int descriptor = __atomic_load_n(&scope->descriptor, __ATOMIC_ACQUIRE);
    if (descriptor >= 0) return descriptor;
    KEEP_ERRNO;
    pthread_mutex_lock(&scopes_lock);
    if (scope->descriptor < 0)
        __atomic_store_n(&scope->descriptor, eventfd(scope->is_cancelled, EFD_CLOEXEC), __ATOMIC_RELEASE);
    descriptor = scope->descriptor;
    pthread_mutex_unlock(&scopes_lock);
    // To poll what is no descriptor fails at once, which is better than a wait that cannot be cancelled.
    return descriptor < 0 ? INT_MAX : descriptor;
}

// Monitors

enum { QUEUES = 2, ALL_QUEUES = 3 };

typedef struct {
    pthread_mutex_t lock;
    const Waiter *holder;
    Waiters queues[QUEUES];
} Monitor;

static Monitor *monitor_of(int64_t handle) {
    return (Monitor *)(uintptr_t)handle;
}

int64_t cinch_os_monitor(int64_t, int64_t, const char *, int64_t) {
    KEEP_ERRNO;
    Monitor *monitor = malloc(sizeof *monitor);
    if (!monitor) return -ENOMEM;
    *monitor = (Monitor){PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP};
    for (int i = 0; i < QUEUES; i++)
        TAILQ_INIT(&monitor->queues[i]);
    return (int64_t)(uintptr_t)monitor;
}

int64_t cinch_os_monitor_free(int64_t stream, int64_t, const char *, int64_t) {
    pthread_mutex_destroy(&monitor_of(stream)->lock);
    free(monitor_of(stream));
    return 0;
}

static void acquire(Monitor *monitor) {
    pthread_mutex_lock(&monitor->lock);
    __atomic_store_n(&monitor->holder, &waiter, __ATOMIC_RELAXED);
}

static void release(Monitor *monitor) {
    __atomic_store_n(&monitor->holder, nullptr, __ATOMIC_RELAXED);
    pthread_mutex_unlock(&monitor->lock);
}

int64_t cinch_os_lock(int64_t stream, int64_t, const char *, int64_t) {
    if (__atomic_load_n(&monitor_of(stream)->holder, __ATOMIC_RELAXED) == &waiter) return -EDEADLK;
    acquire(monitor_of(stream));
    return 0;
}

static void leave_queue(Waiters *queue, Waiter *leaving) {
    TAILQ_REMOVE(queue, leaving, in_queue);
    leaving->is_queued = false;
}

// The waiter cannot end before it has the lock again, so its alarm is still there.
static void wake_first(Waiters *queue) {
    Waiter *first = TAILQ_FIRST(queue);
    if (!first) return;
    leave_queue(queue, first);
    sem_post(&first->alarm);
}

int64_t cinch_os_unlock(int64_t stream, int64_t number, const char *, int64_t) {
    static thread_local unsigned unlocks;
    Monitor *monitor = monitor_of(stream);
    for (int i = 0; i < QUEUES; i++) {
        if (number == i + 1) wake_first(&monitor->queues[i]);
        while (number == ALL_QUEUES && !TAILQ_EMPTY(&monitor->queues[i]))
            wake_first(&monitor->queues[i]);
    }
    release(monitor);
    if (++unlocks % UNLOCKS_PER_GLANCE == 0 && cinch_hand_back) cinch_hand_back(false);
    return 0;
}

// It may also return for no reason, so its caller looks again.
int64_t cinch_os_wait_in(int64_t stream, int64_t number, const char *, int64_t) {
    if (is_cancelled()) return -ECANCELED;
    KEEP_ERRNO;
    Monitor *monitor = monitor_of(stream);
    Waiters *queue = &monitor->queues[number - 1];
    TAILQ_INSERT_TAIL(queue, own_waiter(), in_queue);
    waiter.is_queued = true;
    release(monitor);
    cinch_os_started();
    cinch_pause();
    sem_wait(&waiter.alarm);
    acquire(monitor);
    if (waiter.is_queued) leave_queue(queue, &waiter);
    return 0;
}
