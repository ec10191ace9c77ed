#include "target/target.h"

#include "cpu.h"

#include <string.h>

enum { COLD_THRESHOLD = 1000 };

#define X86_64                                                                                 \
    .architecture = ARCH_X86_64, .abi = "System V AMD64", .memory_model = "total store order", \
    .triple = "x86_64-pc-linux-gnu", .features = "", .pointer_size = 8, .cold_threshold = COLD_THRESHOLD
#define AARCH64                                                                       \
    .architecture = ARCH_AARCH64, .abi = "AAPCS64", .memory_model = "weakly ordered", \
    .triple = "aarch64-unknown-linux-gnu", .cpu = "generic", .pointer_size = 8,       \
    .cold_threshold = COLD_THRESHOLD
#define WASM32                                                                                        \
    .architecture = ARCH_WASM32, .abi = "Basic C ABI, WASI preview 1",                                \
    .memory_model = "one thread, linear memory", .triple = "wasm32-unknown-wasip1", .cpu = "generic", \
    .pointer_size = 4, .cold_threshold = COLD_THRESHOLD
#define BARE                                                                                          \
    .memory_model = "one core, with interrupts", .pointer_size = 4, .cold_threshold = COLD_THRESHOLD, \
    .is_bare = true

// clang-format off
static const Target targets[] = {
    {"x86-64",      1, X86_64,  .level = 0, .instruction_set = "x86-64 psABI, level 1", .cpu = "x86-64"},
    {"x86-64-v3",   1, X86_64,  .level = 1, .instruction_set = "x86-64 psABI, level 3", .cpu = "x86-64-v3", .vectors = {32}},
    {"x86-64-v4",   1, X86_64,  .level = 2, .instruction_set = "x86-64 psABI, level 4", .cpu = "x86-64-v4", .vectors = {64}},
    {"aarch64",     1, AARCH64, .level = 0, .instruction_set = "Armv8.0-A", .features = "+neon", .vectors = {16}},
    {"aarch64-sve", 1, AARCH64, .level = 1, .instruction_set = "Armv8.0-A with SVE", .features = "+neon,+sve", .vectors = {16, true}},
    {"wasm32",      1, WASM32,  .level = 0, .instruction_set = "WebAssembly 2.0 with tail calls, without SIMD", .features = "+tail-call"},
    {"wasm32-simd", 1, WASM32,  .level = 1, .instruction_set = "WebAssembly 2.0 with tail calls", .features = "+tail-call,+simd128", .vectors = {16}},
    {"jpl",         1, X86_64,  .level = 0, .instruction_set = "x86-64 psABI, level 1", .cpu = "x86-64", .is_jpl = true},
    {"cortex-m3",   1, ARCH_ARMV7M,  BARE, .instruction_set = "Armv7-M", .abi = "AAPCS32", .triple = "thumbv7m-unknown-none-eabi", .cpu = "cortex-m3", .features = ""},
    {"cortex-m4f",  1, ARCH_ARMV7EM, BARE, .instruction_set = "Armv7E-M with FPv4-SP", .abi = "AAPCS32, VFP variant", .triple = "thumbv7em-unknown-none-eabihf", .cpu = "cortex-m4", .features = ""},
    {"riscv32",     1, ARCH_RISCV32, BARE, .instruction_set = "RV32IMAC", .abi = "ILP32", .triple = "riscv32-unknown-none-elf", .cpu = "generic-rv32", .features = "+m,+a,+c,+zicsr,+relax"},
};
// clang-format on

static const struct {
    Architecture architecture;
    uint32_t level;
    const char *name;
} FEATURES[] = {
#define FEATURE(architecture, level, name, word, bits) {ARCH_##architecture, level, name},
#include "target/features.def"
#undef FEATURE
};

const Target *target_default(void) {
    return &targets[0];
}

const Target *target_native(void) {
    return target_at_level(target_default(), cinch_machine_level());
}

const Target *target_find(const char *name) {
    if (strcmp(name, "native") == 0) return target_native();
    for (size_t i = 0; target_at(i); i++)
        if (strcmp(targets[i].name, name) == 0) return &targets[i];
    return nullptr;
}

const Target *target_at(size_t index) {
    return index < sizeof targets / sizeof targets[0] ? &targets[index] : nullptr;
}

const Target *target_at_level(const Target *target, uint32_t level) {
    for (size_t i = 0; target_at(i); i++)
        if (targets[i].architecture == target->architecture && targets[i].level == level) return &targets[i];
    return nullptr;
}

bool target_dispatches_to(const Target *target, const Target *candidate) {
    return candidate->vectors.bytes && candidate->architecture == target->architecture
           && (target->architecture != ARCH_WASM32 || candidate == target);
}

const char *target_feature(const Target *target, size_t index) {
    for (size_t i = 0; i < sizeof FEATURES / sizeof FEATURES[0]; i++)
        if (FEATURES[i].architecture == target->architecture && FEATURES[i].level <= target->level
            && index-- == 0)
            return FEATURES[i].name;
    return nullptr;
}

const char *architecture_name(Architecture architecture) {
    static const char *const NAMES[] = {[ARCH_X86_64] = "x86-64",    [ARCH_AARCH64] = "aarch64",
                                        [ARCH_WASM32] = "wasm32",    [ARCH_ARMV7M] = "armv7-m",
                                        [ARCH_ARMV7EM] = "armv7e-m", [ARCH_RISCV32] = "riscv32"};
    return NAMES[architecture];
}
