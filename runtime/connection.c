#include "connection.h"

#include "answer.h"
#include "output.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <unistd.h>

enum { NANOSECONDS = 1000000000, LEAST_READ = 4096, PIPE_SIZE = 65536 };

typedef struct {
    const ConnectionCalls *calls;
    int descriptor;
    ConnectionKind kind;
    _Atomic int64_t limit;
    pthread_mutex_t reading, writing;
    bool has_ended_writing;
    char *ahead; // From `start` to `end`: what has been received, and not yet read.
    size_t start, end, capacity;
} Connection;

static Connection *connection_of(int64_t stream) {
    return (Connection *)(intptr_t)(stream & ~(int64_t)CONNECTED);
}

static void unlock(pthread_mutex_t **held) {
    pthread_mutex_unlock(*held);
}

static pthread_mutex_t *locked(pthread_mutex_t *mutex) {
    pthread_mutex_lock(mutex);
    return mutex;
}

#define HOLD(name, mutex) [[gnu::cleanup(unlock), maybe_unused]] pthread_mutex_t *name = locked(mutex)

// Waiting

int64_t cinch_deadline(int64_t limit) {
    int64_t deadline;
    if (limit == NO_DEADLINE) return NO_DEADLINE;
    return __builtin_add_overflow(cinch_os_clock(0, 1, "", 0), MAX(limit, 0), &deadline) ? NO_DEADLINE
                                                                                         : deadline;
}

int64_t cinch_deadline_of(int64_t stream) {
    return cinch_deadline(connection_of(stream)->limit);
}

int64_t cinch_await_any(struct pollfd *watched, size_t count, int64_t deadline) {
    cinch_os_started();
    cinch_pause();
    watched[count] = (struct pollfd){cinch_cancel_descriptor(), POLLIN};
    for (;;) {
        int64_t left = deadline == NO_DEADLINE ? 0 : deadline - cinch_os_clock(0, 1, "", 0);
        struct timespec limit = {MAX(left, 0) / NANOSECONDS, MAX(left, 0) % NANOSECONDS};
        int ready = ppoll(watched, count + 1, deadline == NO_DEADLINE ? nullptr : &limit, nullptr);
        // There was no descriptor left for cancelling.
        if (ready > 0 && watched[count].revents & POLLNVAL) return -EMFILE;
        if (ready >= 0) return watched[count].revents ? -ECANCELED : ready ? 0 : -ETIMEDOUT;
        if (errno != EINTR) return -errno;
    }
}

int64_t cinch_await(int descriptor, short events, int64_t deadline) {
    return cinch_await_any((struct pollfd[2]){{descriptor, events}}, 1, deadline);
}

// Reading

// It waits first, so that a peer that never pauses cannot keep a cancelled thread at work.
static int64_t receive(const Connection *connection, char *room, size_t size, int64_t deadline) {
    if (connection->kind == PIPE_OUT) return -EBADF;
    for (;;) {
        int64_t failure = cinch_await(connection->descriptor, POLLIN, deadline);
        if (failure) return failure;
        int64_t count = outcome(connection->kind == SOCKET ? recv(connection->descriptor, room, size, 0)
                                                           : read(connection->descriptor, room, size));
        if (count != -EAGAIN && count != -EINTR) return count;
    }
}

static size_t count_ahead(const Connection *connection) {
    return connection->end - connection->start;
}

// Leaves that much room before what is ahead, and at least that much after it.
static bool make_room(Connection *connection, size_t before, size_t after) {
    size_t held = count_ahead(connection), needed = before + held + after;
    if (needed > connection->capacity) {
        char *grown = realloc(connection->ahead, 2 * needed);
        if (!grown) return false;
        connection->ahead = grown;
        connection->capacity = 2 * needed;
    }
    if (held && connection->start != before)
        memmove(connection->ahead + before, connection->ahead + connection->start, held);
    connection->start = before;
    connection->end = before + held;
    return true;
}

static int64_t read_ahead(Connection *connection, size_t size, int64_t deadline) {
    if (!make_room(connection, 0, size)) return -ENOMEM;
    int64_t count = receive(connection, connection->ahead + connection->end, size, deadline);
    if (count > 0) connection->end += (size_t)count;
    return count;
}

static int64_t take(Connection *connection, size_t length) {
    if (length && add_to_answer(connection->ahead + connection->start, length) < 0) return -ENOMEM;
    connection->start += length;
    return (int64_t)length;
}

static int64_t read_some(int64_t stream, int64_t number, const char *, int64_t) {
    KEEP_ERRNO;
    Connection *connection = connection_of(stream);
    HOLD(reading, &connection->reading);
    size_t wanted = (size_t)number;
    cinch_answer.length = 0;
    if (count_ahead(connection) == 0 && wanted >= LEAST_READ) {
        if (!cinch_make_room(wanted)) return -ENOMEM;
        int64_t count = receive(connection, cinch_answer.bytes, wanted, cinch_deadline_of(stream));
        cinch_answer.length = (size_t)MAX(count, 0);
        return count;
    }
    int64_t count =
        count_ahead(connection) ? 1 : read_ahead(connection, LEAST_READ, cinch_deadline_of(stream));
    return count <= 0 ? count : take(connection, MIN(wanted, count_ahead(connection)));
}

static int64_t read_line(int64_t stream, int64_t, const char *, int64_t) {
    KEEP_ERRNO;
    Connection *connection = connection_of(stream);
    HOLD(reading, &connection->reading);
    cinch_answer.length = 0;
    int64_t deadline = cinch_deadline_of(stream);
    for (size_t searched = 0;;) {
        size_t held = count_ahead(connection);
        if (held > searched) {
            const char *line = connection->ahead + connection->start;
            const char *end = memchr(line + searched, '\n', held - searched);
            if (end) return take(connection, (size_t)(end + 1 - line));
        }
        // A peer that never pauses makes no wait time out.
        if (searched && cinch_deadline(0) > deadline) return -ETIMEDOUT;
        searched = held;
        int64_t count = read_ahead(connection, LEAST_READ, deadline);
        if (count <= 0) return count < 0 ? count : take(connection, held);
    }
}

static int64_t unread(int64_t stream, int64_t, const char *text, int64_t length) {
    KEEP_ERRNO;
    Connection *connection = connection_of(stream);
    HOLD(reading, &connection->reading);
    if (length == 0) return 0;
    if (!make_room(connection, (size_t)length, 0)) return -ENOMEM;
    memcpy(connection->ahead, text, (size_t)length);
    connection->start = 0;
    return 0;
}

// Writing

// How much it took, which may be nothing, or a failure.
static int64_t offer(const Connection *connection, const char *text, int64_t length) {
    if (connection->has_ended_writing) return -EPIPE;
    int64_t count =
        outcome(connection->kind == SOCKET ? send(connection->descriptor, text, (size_t)length, MSG_NOSIGNAL)
                                           : cinch_write_some(connection->descriptor, text, (size_t)length));
    return count == -EAGAIN || count == -EINTR ? 0 : count;
}

static int64_t write_all(int64_t stream, int64_t, const char *text, int64_t length) {
    KEEP_ERRNO;
    Connection *connection = connection_of(stream);
    HOLD(writing, &connection->writing);
    for (int64_t sent = 0, deadline = 0; sent < length;) {
        int64_t count = offer(connection, text + sent, length - sent);
        if (count < 0) return count;
        sent += count;
        if (sent == length) break;
        if (!deadline) deadline = cinch_deadline_of(stream);
        int64_t failure = cinch_await(connection->descriptor, POLLOUT, deadline);
        if (failure) return failure;
    }
    return 0;
}

static int64_t stop_writing(Connection *connection) {
    if (connection->has_ended_writing) return 0;
    if (connection->kind == PIPE_IN) return -EBADF;
    connection->has_ended_writing = true;
    if (connection->kind == SOCKET) return outcome(shutdown(connection->descriptor, SHUT_WR));
    close(connection->descriptor);
    connection->descriptor = -1;
    return 0;
}

static int64_t end_writing(int64_t stream, int64_t, const char *, int64_t) {
    KEEP_ERRNO;
    HOLD(writing, &connection_of(stream)->writing);
    return stop_writing(connection_of(stream));
}

// Talking to a process

// A process may end, or close its input, without reading all of it.
static int64_t feed(Connection *input, Bytes *rest) {
    int64_t count = rest->length ? offer(input, rest->bytes, rest->length) : 0;
    if (count < 0 && count != -EPIPE) return count;
    *rest = count < 0 ? (Bytes){} : count ? (Bytes){rest->bytes + count, rest->length - count} : *rest;
    return rest->length ? 0 : stop_writing(input);
}

// The caller owns the three streams, so it takes no lock.
int64_t cinch_os_converse(int64_t, int64_t, const char *text, int64_t length) {
    enum { INPUT, OUTPUT, ERRORS, PIPES };
    KEEP_ERRNO;
    int64_t streams[PIPES];
    if (cinch_answer.length != sizeof streams) return -EINVAL;
    memcpy(streams, cinch_answer.bytes, sizeof streams);
    struct pollfd watched[PIPES + 1];
    for (int i = 0; i < PIPES; i++) {
        if (!is_connection(streams[i])) return -EINVAL;
        watched[i] = (struct pollfd){connection_of(streams[i])->descriptor, i == INPUT ? POLLOUT : POLLIN};
    }
    int64_t deadline = cinch_deadline_of(streams[OUTPUT]);
    for (Bytes rest = {text, length};;) {
        int64_t failure = feed(connection_of(streams[INPUT]), &rest);
        if (!rest.length) watched[INPUT].fd = -1;
        if (failure || (watched[INPUT].fd < 0 && watched[OUTPUT].fd < 0 && watched[ERRORS].fd < 0))
            return failure;
        failure = cinch_await_any(watched, PIPES, deadline);
        if (failure) return failure;
        for (int i = OUTPUT; i < PIPES; i++) {
            int64_t count =
                watched[i].revents ? read_ahead(connection_of(streams[i]), PIPE_SIZE, deadline) : 1;
            if (count < 0) return count;
            if (count == 0) watched[i].fd = -1;
        }
        if (cinch_deadline(0) > deadline) return -ETIMEDOUT;
    }
}

// Its life

static int64_t set_timeout(int64_t stream, int64_t number, const char *, int64_t) {
    connection_of(stream)->limit = number;
    return 0;
}

// Nothing is held back, so nothing can be lost here.
static int64_t close_connection(int64_t stream, int64_t, const char *, int64_t) {
    KEEP_ERRNO;
    Connection *connection = connection_of(stream);
    if (connection->descriptor >= 0) close(connection->descriptor);
    pthread_mutex_destroy(&connection->reading);
    pthread_mutex_destroy(&connection->writing);
    free(connection->ahead);
    free(connection);
    return 0;
}

int64_t cinch_connection(int descriptor, ConnectionKind kind) {
    static const ConnectionCalls CALLS = {read_some,        read_line,   unread,     write_all,
                                          close_connection, set_timeout, end_writing};
    descriptor = cinch_set_apart(descriptor);
    if (descriptor < 0) return -errno;
    Connection *connection = malloc(sizeof *connection);
    if (!connection) {
        close(descriptor);
        return -ENOMEM;
    }
    *connection = (Connection){
        &CALLS, descriptor, kind, NO_DEADLINE, PTHREAD_MUTEX_INITIALIZER, PTHREAD_MUTEX_INITIALIZER};
    return (intptr_t)connection | CONNECTED;
}

int cinch_socket_of(int64_t stream) {
    return is_connection(stream) && connection_of(stream)->kind == SOCKET ? connection_of(stream)->descriptor
                                                                          : -1;
}
