#include "lsp/channel.h"

#include "base/source.h"
#include "driver/system/files.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

// A message may hold the largest source with every byte escaped once.
enum { LONGEST_HEADER = 4096, LARGEST_MESSAGE = 3 * SOURCE_MAX_BYTES };

Channel channel_open(int descriptor) {
    return (Channel){descriptor, {.arena = arena_create()}};
}

void channel_close(Channel *channel) {
    arena_destroy(channel->bytes.arena);
    close(channel->descriptor);
}

bool channel_fill(Channel *channel) {
    Buffer *bytes = &channel->bytes;
    if (channel->taken) {
        memmove(bytes->bytes, bytes->bytes + channel->taken, bytes->len - channel->taken);
        bytes->len -= channel->taken;
        channel->taken = 0;
    }
    char chunk[1 << 16];
    ssize_t size = read(channel->descriptor, chunk, sizeof chunk);
    if (size <= 0) return size < 0 && (errno == EINTR || errno == EAGAIN);
    size_t skipped = MIN(channel->skipping, (size_t)size);
    channel->skipping -= skipped;
    buffer_append(bytes, (Text){chunk + skipped, (size_t)size - skipped});
    return true;
}

// The field is sought anywhere, so that the server finds its feet again after a message of the wrong length.
static bool find_length(Text header, size_t *length) {
    static const char FIELD[] = "Content-Length:";
    for (size_t i = 0; i + strlen(FIELD) <= header.len; i++) {
        if (strncasecmp(header.bytes + i, FIELD, strlen(FIELD)) != 0) continue;
        const char *digits = header.bytes + i + strlen(FIELD);
        digits += strspn(digits, " \t");
        *length = strtoull(digits, nullptr, 10);
        return *digits >= '0' && *digits <= '9';
    }
    return false;
}

enum { ESCAPE_LENGTH = 6, FIRST_LOW_SURROGATE = 0xDC00 };

// The code unit of the `\uXXXX` here, or else 0.
static long escaped_unit(const char *at, const char *end) {
    if (end - at < ESCAPE_LENGTH || at[0] != '\\' || at[1] != 'u') return 0;
    return strtol((char[]){at[2], at[3], at[4], at[5], '\0'}, nullptr, 16);
}

// An editor's text may hold half of a pair, and jansson would refuse the whole message.
static bool replace_lone_surrogates(char *at, const char *end) {
    static const char REPLACEMENT[ESCAPE_LENGTH] = {'\\', 'u', 'F', 'F', 'F', 'D'};
    bool replaced = false;
    for (; end - at >= ESCAPE_LENGTH; at += *at == '\\' ? 2 : 1) {
        long unit = escaped_unit(at, end);
        if (unit < FIRST_SURROGATE || unit > LAST_SURROGATE) continue;
        long next = escaped_unit(at + ESCAPE_LENGTH, end);
        if (unit < FIRST_LOW_SURROGATE && next >= FIRST_LOW_SURROGATE && next <= LAST_SURROGATE) {
            at += ESCAPE_LENGTH;
        } else {
            memcpy(at, REPLACEMENT, sizeof REPLACEMENT);
            replaced = true;
        }
    }
    return replaced;
}

bool channel_take(Channel *channel, json_t **message) {
    static const char BLANK_LINE[] = "\r\n\r\n";
    size_t available = channel->bytes.len - channel->taken, length;
    if (!available) return false;
    char *start = channel->bytes.bytes + channel->taken;
    const char *end = memmem(start, available, BLANK_LINE, strlen(BLANK_LINE));
    if (!end) {
        if (available > LONGEST_HEADER) channel->taken += available - LONGEST_HEADER;
        return false;
    }
    size_t header = (size_t)(end - start) + strlen(BLANK_LINE), arrived = available - header;
    *message = nullptr;
    if (!find_length((Text){start, header}, &length)) {
        length = 0;
    } else if (length > LARGEST_MESSAGE) {
        channel->skipping = length - MIN(length, arrived);
    } else if (length > arrived) {
        return false;
    } else {
        channel->has_replaced |= replace_lone_surrogates(start + header, start + header + length);
        *message = json_loadb(start + header, length, JSON_ALLOW_NUL | JSON_DECODE_ANY, nullptr);
    }
    channel->taken += header + MIN(length, arrived);
    return true;
}

bool channel_send(int descriptor, json_t *message) {
    char *body = json_dumps(message, JSON_COMPACT | JSON_ENCODE_ANY);
    json_decref(message);
    if (!body) return false;
    char header[64];
    snprintf(header, sizeof header, "Content-Length: %zu\r\n\r\n", strlen(body));
    bool sent = file_write_descriptor(descriptor, text_of(header)) == 0
                && file_write_descriptor(descriptor, text_of(body)) == 0;
    free(body);
    return sent;
}
