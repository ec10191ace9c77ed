// Start-up on Armv7-M. The processor itself saves registers for a handler, and orders handlers by priority.
#include "bare/machine.h"

#define REGISTER(address) (*(volatile uint32_t *)(address))

enum : uint32_t {
    VTOR = 0xE000ED08,
    CPACR = 0xE000ED88,
    MPU_CTRL = 0xE000ED94,
    MPU_RBAR = 0xE000ED9C,
    MPU_RASR = 0xE000EDA0,
};

extern const char vectors[] __asm__("cinch_vectors");

// A boot loader or a debugger may have left any stack.
[[gnu::naked]] void cinch_reset(void) {
    __asm__("ldr r0, =__stack_end\n mov sp, r0\n"
#ifdef __ARM_FP
            // Before any compiled code, which may save the registers that this turns on.
            "ldr r0, =%c0\n mov r1, #0xF00000\n str r1, [r0]\n dsb\n isb\n"
#endif
            "b cinch_boot\n .ltorg" ::"i"(CPACR));
}

[[gnu::naked]] void cinch_fault(void) {
    __asm__("mov r0, sp\n ldr r1, =%c0\n b cinch_on_new_stack\n .ltorg" ::"i"(cinch_report_fault));
}

[[gnu::naked]] void cinch_on_new_stack(uintptr_t, void (*)(uintptr_t)) {
    __asm__("ldr r2, =__stack_end\n mov sp, r2\n bx r1\n .ltorg");
}

void cinch_prepare_processor(void) {
    REGISTER(VTOR) = (uintptr_t)vectors;
    __asm__ volatile("cpsie i" ::: "memory");
}

void cinch_mask_for_good(void) {
    __asm__ volatile("cpsid i" ::: "memory");
}

// A processor without the protection unit ignores these writes.
void cinch_guard_stack(void) {
    enum {
        SMALLEST = 32,
        VALID = 1 << 4,
        READ_ONLY = 6 << 24,
        CACHEABLE = 1 << 17,
        ENABLE = 1,
        DEFAULT_MAP = 4
    };
    uintptr_t size = guard_size();
    if (size < SMALLEST) return;
    REGISTER(MPU_RBAR) = ((uintptr_t)stack_start - size) | VALID;
    REGISTER(MPU_RASR) = READ_ONLY | CACHEABLE | (uint32_t)(__builtin_ctz(size) - 1) << 1 | ENABLE;
    REGISTER(MPU_CTRL) = DEFAULT_MAP | ENABLE;
    __asm__ volatile("dsb\n isb" ::: "memory");
}

void cinch_guard_nothing(void) {
}

uintptr_t cinch_semihost(uintptr_t operation, const void *arguments) {
    register uintptr_t result __asm__("r0") = operation;
    register const void *block __asm__("r1") = arguments;
    __asm__ volatile("bkpt 0xAB" : "+r"(result) : "r"(block) : "memory");
    return result;
}
