// TCP and UDP, over IPv4 and IPv6. Every socket is a connection, so it has a time limit and can be cancelled.
#include "answer.h"
#include "connection.h"

#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <sys/socket.h>
#include <unistd.h>

enum { SOCKET_FLAGS = SOCK_CLOEXEC | SOCK_NONBLOCK, LONGEST_HOST = 256, LONGEST_DATAGRAM = 65536 };

typedef struct {
    union {
        struct sockaddr any;
        struct sockaddr_in6 largest;
    };
    socklen_t size;
} Address;

static Address no_address(void) {
    return (Address){.size = sizeof(struct sockaddr_in6)};
}

static int64_t add_address(const Address *address) {
    char host[LONGEST_HOST], port[sizeof "65535"], text[sizeof host + sizeof port + sizeof "[]:"];
    if (getnameinfo(&address->any, address->size, host, sizeof host, port, sizeof port,
                    NI_NUMERICHOST | NI_NUMERICSERV))
        return -EAFNOSUPPORT;
    return add_to_answer(
        text, (size_t)snprintf(text, sizeof text, strchr(host, ':') ? "[%s]:%s" : "%s:%s", host, port));
}

static int64_t look_up(Bytes name, int64_t port, struct addrinfo wanted, struct addrinfo **found) {
    char host[LONGEST_HOST], service[sizeof "65535"];
    if (port < 0 || port > UINT16_MAX) return -EINVAL;
    if (name.length == 0 || name.length >= LONGEST_HOST || memchr(name.bytes, '\0', (size_t)name.length))
        return -UNKNOWN_HOST;
    *(char *)mempcpy(host, name.bytes, (size_t)name.length) = '\0';
    snprintf(service, sizeof service, "%u", (uint16_t)port);
    wanted.ai_flags |= AI_NUMERICSERV;
    errno = 0;
    int failure = getaddrinfo(host, service, &wanted, found);
    if (failure == 0) return 0;
    // Without a descriptor to read its tables with, libc says that there is no such host.
    if (errno == EMFILE || errno == ENFILE || (failure == EAI_SYSTEM && errno)) return -errno;
    return failure == EAI_MEMORY                         ? -ENOMEM
           : failure == EAI_AGAIN || failure == EAI_FAIL ? -NO_NAME_SERVICE
                                                         : -UNKNOWN_HOST;
}

static void turn_on(int descriptor, int level, int option) {
    setsockopt(descriptor, level, option, &(int){1}, sizeof(int));
}

// Readies a new socket for that address, and gives 0 or a failure.
typedef int64_t Opener(int descriptor, const struct addrinfo *address, int64_t deadline);

// Tries each of the host's addresses. One of a family that the machine lacks hides no better failure.
static int64_t open_socket(Bytes host, int64_t port, int type, Opener *open_at, int64_t deadline) {
    struct addrinfo *found;
    int64_t result = look_up(host, port, (struct addrinfo){.ai_socktype = type}, &found);
    if (result) return result;
    for (const struct addrinfo *address = found; address; address = address->ai_next) {
        int descriptor = socket(address->ai_family, type | SOCKET_FLAGS, 0);
        int64_t failure = descriptor < 0 ? -errno : open_at(descriptor, address, deadline);
        if (!failure) {
            result = cinch_connection(descriptor, SOCKET);
            break;
        }
        if (descriptor >= 0) close(descriptor);
        if (!result || (failure != -EAFNOSUPPORT && failure != -EADDRNOTAVAIL)) result = failure;
        if (failure == -ECANCELED || failure == -EADDRINUSE) break;
    }
    freeaddrinfo(found);
    return result;
}

// A server may start again at once. Each write is sent as it is made, also on the connections that it
// accepts.
static int64_t bind_at(int descriptor, const struct addrinfo *address, int64_t) {
    bool listens = address->ai_socktype == SOCK_STREAM;
    if (listens) turn_on(descriptor, SOL_SOCKET, SO_REUSEADDR);
    if (listens) turn_on(descriptor, IPPROTO_TCP, TCP_NODELAY);
    if (bind(descriptor, address->ai_addr, address->ai_addrlen) != 0) return -errno;
    return listens ? outcome(listen(descriptor, SOMAXCONN)) : 0;
}

int64_t cinch_os_bind(int64_t stream, int64_t number, const char *text, int64_t length) {
    KEEP_ERRNO;
    return open_socket((Bytes){text, length}, number, stream ? SOCK_DGRAM : SOCK_STREAM, bind_at,
                       NO_DEADLINE);
}

static int64_t connect_to(int descriptor, const struct addrinfo *address, int64_t deadline) {
    turn_on(descriptor, IPPROTO_TCP, TCP_NODELAY);
    if (connect(descriptor, address->ai_addr, address->ai_addrlen) == 0) return 0;
    if (errno != EINPROGRESS && errno != EINTR) return -errno;
    int64_t failure = cinch_await(descriptor, POLLOUT, deadline);
    if (failure) return failure;
    int verdict = 0;
    return getsockopt(descriptor, SOL_SOCKET, SO_ERROR, &verdict, &(socklen_t){sizeof verdict}) ? -errno
                                                                                                : -verdict;
}

int64_t cinch_os_connect(int64_t stream, int64_t number, const char *text, int64_t length) {
    KEEP_ERRNO;
    return open_socket((Bytes){text, length}, number, SOCK_STREAM, connect_to, cinch_deadline(stream));
}

// Linux reports here what befell a connection while it waited. That is no failure of the listener's.
static bool is_passing(int failure) {
    return failure == EAGAIN || failure == EINTR || failure == ECONNABORTED || failure == EPROTO
           || failure == ENETDOWN || failure == ENETUNREACH || failure == EHOSTDOWN
           || failure == EHOSTUNREACH;
}

int64_t cinch_os_accept(int64_t stream, int64_t, const char *, int64_t) {
    KEEP_ERRNO;
    int listener = cinch_socket_of(stream);
    if (listener < 0) return -ENOTSOCK;
    for (int64_t deadline = cinch_deadline_of(stream);;) {
        int64_t failure = cinch_await(listener, POLLIN, deadline);
        if (failure) return failure;
        Address peer = no_address();
        int descriptor = accept4(listener, &peer.any, &peer.size, SOCKET_FLAGS);
        if (descriptor < 0 && is_passing(errno)) continue;
        if (descriptor < 0) return -errno;
        cinch_answer.length = 0;
        add_address(&peer);
        return cinch_connection(descriptor, SOCKET);
    }
}

int64_t cinch_os_address(int64_t stream, int64_t number, const char *, int64_t) {
    KEEP_ERRNO;
    int descriptor = cinch_socket_of(stream);
    if (descriptor < 0) return -ENOTSOCK;
    Address address = no_address();
    if ((number ? getpeername : getsockname)(descriptor, &address.any, &address.size) != 0) return -errno;
    cinch_answer.length = 0;
    return add_address(&address);
}

static int64_t send_to(int descriptor, const struct addrinfo *address, Bytes datagram, int64_t deadline) {
    while (sendto(descriptor, datagram.bytes, (size_t)datagram.length, MSG_NOSIGNAL, address->ai_addr,
                  address->ai_addrlen)
           < 0) {
        int64_t failure =
            errno == EAGAIN || errno == EINTR ? cinch_await(descriptor, POLLOUT, deadline) : -errno;
        if (failure) return failure;
    }
    return 0;
}

int64_t cinch_os_send(int64_t stream, int64_t number, const char *text, int64_t length) {
    KEEP_ERRNO;
    int descriptor = cinch_socket_of(stream);
    Address own = no_address();
    if (getsockname(descriptor, &own.any, &own.size) != 0) return -errno;
    struct addrinfo wanted = {.ai_flags = AI_V4MAPPED,
                              .ai_family = own.any.sa_family,
                              .ai_socktype = SOCK_DGRAM},
                    *found;
    int64_t failure = look_up(cinch_os_answer(), number, wanted, &found);
    if (failure) return failure;
    failure = send_to(descriptor, found, (Bytes){text, length}, cinch_deadline_of(stream));
    freeaddrinfo(found);
    return failure;
}

int64_t cinch_os_receive(int64_t stream, int64_t, const char *, int64_t) {
    KEEP_ERRNO;
    int descriptor = cinch_socket_of(stream);
    if (descriptor < 0) return -ENOTSOCK;
    if (!cinch_make_room(LONGEST_DATAGRAM)) return -ENOMEM;
    for (int64_t deadline = cinch_deadline_of(stream);;) {
        int64_t failure = cinch_await(descriptor, POLLIN, deadline);
        if (failure) return failure;
        Address sender = no_address();
        int64_t count =
            outcome(recvfrom(descriptor, cinch_answer.bytes, LONGEST_DATAGRAM, 0, &sender.any, &sender.size));
        if (count == -EAGAIN || count == -EINTR) continue;
        if (count < 0) return count;
        cinch_answer.length = (size_t)count;
        failure = add_address(&sender);
        return failure ? failure : count;
    }
}
