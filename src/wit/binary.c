#include "wit/binary.h"

void put_number(Buffer *out, uint32_t number) {
    for (; number >= 0x80; number >>= 7)
        BYTES(out, (uint8_t)(number | 0x80));
    BYTES(out, (uint8_t)number);
}

void put_sized(Buffer *out, Text bytes) {
    put_number(out, (uint32_t)bytes.len);
    buffer_append(out, bytes);
}

void put_name(Buffer *out, const char *name) {
    put_sized(out, text_of(name));
}

void put_section(Buffer *out, uint8_t id, uint32_t count, const Buffer *items) {
    Buffer body = {.arena = out->arena};
    put_number(&body, count);
    buffer_append(&body, buffer_text(items));
    BYTES(out, id);
    put_sized(out, buffer_text(&body));
}
