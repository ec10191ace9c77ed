// What start-up needs of each processor, and what the compiler and the linker tell it of the image.
#pragma once

#include "runtime.h"

// The compiler defines these in each image: see src/llvm/foreign/firmware.c.
extern const bool cinch_semihosting;
extern void (*const cinch_on_trap)(void);
void cinch_dispatch(uint32_t cause); // For RISC-V alone.
int main(int argc, char **argv);

// The linker script defines these.
extern char stack_start[] __asm__("__stack_start"), stack_end[] __asm__("__stack_end");
extern char heap_start[] __asm__("__heap_start"), heap_end[] __asm__("__heap_end");
extern uint32_t data_start[] __asm__("__data_start"), data_end[] __asm__("__data_end");
extern const uint32_t data_source[] __asm__("__data_source");
extern uint32_t bss_start[] __asm__("__bss_start"), bss_end[] __asm__("__bss_end");

// start.c

[[noreturn]] void cinch_boot(void);
[[noreturn]] void cinch_report_fault(uintptr_t stack_pointer);

// cortex_m.c or riscv.c

void cinch_reset(void);
void cinch_fault(void); // Where a processor's fault goes, and an interrupt that has no handler.
void cinch_prepare_processor(void);
void cinch_mask_for_good(void);
uintptr_t cinch_semihost(uintptr_t operation, const void *arguments);

// Abandons the stack, and runs `function` from its top.
[[noreturn]] void cinch_on_new_stack(uintptr_t argument, void (*function)(uintptr_t));

// An image whose stack has no bound starts by making the memory below it read-only. The linker chooses
// between the two, as `cinch_guard`.
void cinch_guard(void);
void cinch_guard_stack(void);
void cinch_guard_nothing(void);

// The most that can be guarded: a power of two, of which the stack's address is a multiple.
static inline uintptr_t guard_size(void) {
    enum { LARGEST_GUARD = 1 << 20 };
    uintptr_t start = (uintptr_t)stack_start | LARGEST_GUARD;
    return start & -start;
}
