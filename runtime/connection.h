// Sockets and pipes as streams. They hold back no output, one thread may read while another writes, and each
// wait ends at the stream's time limit or when the thread is cancelled.
#pragma once

#include "system.h"

#include <poll.h>
#include <stddef.h>

// Set in the number of such a stream.
enum { CONNECTED = 2 };

// A connection starts with the address of this, so a program that makes none links none of these.
typedef struct {
    SystemCall *read, *read_line, *unread, *write, *close, *set_timeout, *end_writing;
} ConnectionCalls;

static inline bool is_connection(int64_t stream) {
    return stream & CONNECTED;
}

static inline const ConnectionCalls *calls_of(int64_t stream) {
    return *(const ConnectionCalls **)(intptr_t)(stream & ~(int64_t)CONNECTED);
}

#define NO_DEADLINE INT64_MAX

typedef enum { SOCKET, PIPE_IN, PIPE_OUT } ConnectionKind;

// Takes over a descriptor that does not block, and gives a stream or a failure. -1 gives that of `errno`.
int64_t cinch_connection(int descriptor, ConnectionKind kind);

// -1 for a stream that is no socket.
int cinch_socket_of(int64_t stream);

// On the steady clock: after that many nanoseconds, or after the connection's limit.
int64_t cinch_deadline(int64_t limit);
int64_t cinch_deadline_of(int64_t stream);

// 0 once one of `count` descriptors is ready, or else a failure. `watched` has room for one more.
int64_t cinch_await_any(struct pollfd *watched, size_t count, int64_t deadline);
int64_t cinch_await(int descriptor, short events, int64_t deadline);
