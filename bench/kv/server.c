// The peer of examples/kv: a thread for each connection, blocking calls, and one lock around a hash table.
// It serves GET and PUT with a Content-Length, and checks far less than the example does.
#define _GNU_SOURCE
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <pthread.h>
#include <search.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

enum { ROOM = 16384, KEYS = 1 << 12 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static int respond(char *out, const char *date, char *request, const char *body, size_t length) {
    char *key = strchr(request, ' ');
    if (!key) return 0;
    key++;
    key[strcspn(key, " ")] = '\0';
    pthread_mutex_lock(&lock);
    ENTRY *entry = hsearch((ENTRY){key}, FIND);
    const char *status = entry ? "200 OK" : "404 Not Found", *value = entry ? entry->data : "";
    if (strncmp(request, "PUT ", 4) == 0) {
        if (!entry) entry = hsearch((ENTRY){strdup(key)}, ENTER);
        free(entry->data);
        entry->data = strndup(body, length);
        status = "201 Created";
        value = "";
    }
    int size = sprintf(out,
                       "HTTP/1.1 %s\r\nDate: %s\r\nContent-Type: application/octet-stream\r\n"
                       "Content-Length: %zu\r\n\r\n%s",
                       status, date, strlen(value), value);
    pthread_mutex_unlock(&lock);
    return size;
}

static void *converse(void *argument) {
    int peer = (int)(intptr_t)argument;
    char in[ROOM + 1], out[2 * ROOM], date[40];
    time_t dated = 0;
    for (size_t held = 0;;) {
        in[held] = '\0';
        char *end = strstr(in, "\r\n\r\n"), *field = end ? strcasestr(in, "\r\nContent-Length:") : NULL;
        size_t length = field && field < end ? strtoul(strchr(field, ':') + 1, NULL, 10) : 0;
        size_t total = end ? (size_t)(end + 4 - in) + length : 0;
        if (!end || total > held) {
            ssize_t count = recv(peer, in + held, ROOM - held, 0);
            if (count <= 0) break;
            held += (size_t)count;
            continue;
        }
        if (dated != time(NULL)) {
            dated = time(NULL);
            strftime(date, sizeof date, "%a, %d %b %Y %T GMT", gmtime_r(&dated, &(struct tm){0}));
        }
        if (send(peer, out, (size_t)respond(out, date, in, end + 4, length), MSG_NOSIGNAL) <= 0) break;
        memmove(in, in + total, held -= total);
    }
    close(peer);
    return NULL;
}

int main(void) {
    hcreate(KEYS);
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    int listener = socket(AF_INET, SOCK_STREAM, 0);
    setsockopt(listener, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    if (bind(listener, (struct sockaddr *)&address, sizeof address) || listen(listener, SOMAXCONN)) return 1;
    getsockname(listener, (struct sockaddr *)&address, &(socklen_t){sizeof address});
    printf("listening on 127.0.0.1:%d\n", ntohs(address.sin_port));
    fflush(stdout);
    for (;;) {
        int peer = accept(listener, NULL, NULL);
        setsockopt(peer, SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){10}, sizeof(struct timeval));
        pthread_t thread;
        if (peer >= 0 && pthread_create(&thread, NULL, converse, (void *)(intptr_t)peer) == 0)
            pthread_detach(thread);
    }
}
