#include "target/target.h"

#include <string.h>

enum { COLD_THRESHOLD = 1000 };

static const Target targets[] = {
    {"x86-64", ARCH_X86_64, "x86_64-pc-linux-gnu", "x86-64", "", 8, COLD_THRESHOLD, true},
    {"aarch64", ARCH_AARCH64, "aarch64-unknown-linux-gnu", "generic", "", 8, COLD_THRESHOLD, false},
    {"wasm32", ARCH_WASM32, "wasm32-unknown-wasip1", "generic", "", 4, COLD_THRESHOLD, false},
    {"jpl", ARCH_X86_64, "x86_64-pc-linux-gnu", "x86-64", "", 8, COLD_THRESHOLD, true, .is_jpl = true},
};

const Target *target_default(void) {
    return &targets[0];
}

const Target *target_find(const char *name) {
    for (size_t i = 0; target_at(i); i++)
        if (strcmp(targets[i].name, name) == 0) return &targets[i];
    return nullptr;
}

const Target *target_at(size_t index) {
    return index < sizeof targets / sizeof targets[0] ? &targets[index] : nullptr;
}
