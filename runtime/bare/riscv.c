// Start-up on RV32, in machine mode. One entry takes every trap, and `cinch_dispatch` finds the handler.
#include "bare/machine.h"

void cinch_interrupt(void);

// The C library keeps `errno` among the variables of a thread, to which `tp` points.
// The padding keeps data away from the addresses that stand for constructors, where flash starts at 0.
[[gnu::naked, gnu::section(".vectors")]] void cinch_reset(void) {
    __asm__("csrw mie, zero\n .weak __tls_start\n lui tp, %hi(__tls_start)\n addi tp, tp, %lo(__tls_start)\n"
            "la sp, __stack_end\n tail cinch_boot\n .zero 56");
}

// An interrupt has a negative cause. A fault must not touch the stack, which may be what is at fault.
[[gnu::naked, gnu::aligned(4)]] void cinch_fault(void) {
    __asm__("csrw mscratch, t0\n csrr t0, mcause\n bgez t0, 1f\n csrr t0, mscratch\n j %0\n"
            "1: mv a0, sp\n la a1, %1\n tail cinch_on_new_stack" ::"s"(cinch_interrupt),
            "s"(cinch_report_fault));
}

[[gnu::interrupt("machine"), gnu::section(".text.cinch_fault")]] void cinch_interrupt(void) {
    uint32_t cause;
    __asm__ volatile("csrr %0, mcause" : "=r"(cause));
    cinch_dispatch(cause & INT32_MAX);
}

[[gnu::naked]] void cinch_on_new_stack(uintptr_t, void (*)(uintptr_t)) {
    __asm__("la sp, __stack_end\n jr a1");
}

void cinch_prepare_processor(void) {
    __asm__ volatile("csrw mtvec, %0\n csrsi mstatus, 8" ::"r"(cinch_fault) : "memory");
}

void cinch_mask_for_good(void) {
    __asm__ volatile("csrci mstatus, 8" ::: "memory");
}

// Only a locked entry binds machine mode.
void cinch_guard_stack(void) {
    enum { LOCKED = 0x80, POWER_OF_TWO = 0x18, READ_EXECUTE = 5 };
    uintptr_t size = guard_size(), address = ((uintptr_t)stack_start - size + size / 2 - 1) >> 2;
    __asm__ volatile("csrw pmpaddr0, %0\n csrw pmpcfg0, %1" ::"r"(address),
                     "r"(LOCKED | POWER_OF_TWO | READ_EXECUTE)
                     : "memory");
}

void cinch_guard_nothing(void) {
}

// A debugger knows the call by the two instructions around it, which must lie in one page.
uintptr_t cinch_semihost(uintptr_t operation, const void *arguments) {
    register uintptr_t result __asm__("a0") = operation;
    register const void *block __asm__("a1") = arguments;
    __asm__ volatile(".balign 16\n .option push\n .option norvc\n"
                     "slli zero, zero, 31\n ebreak\n srai zero, zero, 7\n .option pop"
                     : "+r"(result)
                     : "r"(block)
                     : "memory");
    return result;
}
