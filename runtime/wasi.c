// What a process does in its own way under WASI.
#include "runtime.h"

#include <stdlib.h>
#include <unistd.h>

extern char stack_top __asm__("__stack_high"); // The linker defines it.

// WASI has no current folder, so libc keeps one. The loader names it, and other hosts may set PWD.
void cinch_prepare_process(void) {
    const char *folder = getenv("CINCH_FOLDER");
    if (!folder) folder = getenv("PWD");
    if (folder) chdir(folder);
    unsetenv("CINCH_FOLDER");
}

// The stack pointer may have wrapped, so it starts again from the top. This function has no frame.
void cinch_stack_overflow(void) {
    __asm__ volatile(".globaltype __stack_pointer, i32\nlocal.get %0\nglobal.set __stack_pointer"
                     :
                     : "r"(&stack_top));
    [[clang::noinline]] cinch_fail(TRAP_STACK);
}

// It has no processes, and so no supervisor to tell.
void cinch_os_started(void) {
}
