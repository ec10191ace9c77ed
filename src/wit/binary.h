// Writing the pieces of Wasm's binary format, which core modules and components share.
#pragma once

#include "base/text.h"

#define BYTES(out, ...)  \
    buffer_append((out), \
                  (Text){(const char *)(const uint8_t[]){__VA_ARGS__}, sizeof((uint8_t[]){__VA_ARGS__})})

void put_number(Buffer *out, uint32_t number);
void put_sized(Buffer *out, Text bytes);
void put_name(Buffer *out, const char *name);
void put_section(Buffer *out, uint8_t id, uint32_t count, const Buffer *items);
