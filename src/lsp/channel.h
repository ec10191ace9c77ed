// The protocol's framing: each message is JSON, after a header that gives its length.
#pragma once

#include "base/text.h"

#include <jansson.h>

// What has been read from a descriptor and not yet used.
typedef struct {
    int descriptor;
    Buffer bytes; // In an arena of its own.
    size_t taken;
    size_t skipping;   // What is still to come of a message that is too large.
    bool has_replaced; // It has met a lone surrogate, which it reads as U+FFFD: one code unit too.
} Channel;

Channel channel_open(int descriptor);
void channel_close(Channel *channel);

// Reads once, and waits if there is nothing. False at the end of the input.
bool channel_fill(Channel *channel);

// False if no whole message has arrived. One that is malformed gives null.
bool channel_take(Channel *channel, json_t **message);

// Releases the message. False if it could not be written.
bool channel_send(int descriptor, json_t *message);
