// The life of an image: its start, its traps and its end, and the console that semihosting lends it.
#include "bare/machine.h"

#include <string.h>

// Arm's numbers for semihosting, which RISC-V shares.
enum { SYS_OPEN = 0x01, SYS_WRITE = 0x05, SYS_GET_CMDLINE = 0x15, SYS_EXIT_EXTENDED = 0x20 };
enum { APPLICATION_EXIT = 0x20026, MODE_OUTPUT = 4, MODE_ERRORS = 8 };

enum { COMMAND_LINE_ROOM = 1024, EXCEPTION_FRAME_ROOM = 128 };

static bool has_trapped;

[[noreturn]] static void halt(int status) {
    cinch_mask_for_good();
    if (cinch_semihosting)
        cinch_semihost(SYS_EXIT_EXTENDED, (uintptr_t[]){APPLICATION_EXIT, (uintptr_t)status});
    for (;;)
        __asm__ volatile("wfi");
}

// The stores are volatile, so that no call of `memcpy` takes their place.
void cinch_boot(void) {
    const uint32_t *from = data_source;
    for (volatile uint32_t *to = data_start; to != data_end; to++)
        *to = *from++;
    for (volatile uint32_t *to = bss_start; to != bss_end; to++)
        *to = 0;
    cinch_prepare_processor();
    cinch_guard();
    halt(main(0, nullptr));
}

int cinch_finish(int64_t status) {
    return exit_status(status);
}

void cinch_exit(int64_t status) {
    halt(exit_status(status));
}

// The console

static void put(bool is_error, const char *bytes, size_t length) {
    static uintptr_t handles[2];
    if (!handles[is_error])
        handles[is_error] = cinch_semihost(
            SYS_OPEN, (uintptr_t[]){(uintptr_t)":tt", is_error ? MODE_ERRORS : MODE_OUTPUT, 3});
    // The answer is how much was left unwritten.
    for (size_t left; length > 0; bytes += length - left, length = left) {
        left = cinch_semihost(SYS_WRITE, (uintptr_t[]){handles[is_error], (uintptr_t)bytes, length});
        if (left >= length) halt(TRAP_STATUS);
    }
}

void cinch_write_out(const char *bytes, int64_t length) {
    put(false, bytes, (size_t)length);
}

void cinch_write_line(const char *bytes, int64_t length) {
    put(false, bytes, (size_t)length);
    put(false, "\n", 1);
}

void cinch_write_err(const char *bytes, int64_t length) {
    put(true, bytes, (size_t)length);
}

void cinch_flush(void) {
}

static int hex_digit(char digit) {
    return (digit & 15) + (digit > '9' ? 9 : 0);
}

// Its words end in NULs, and the first names the program. `cinch run` writes a byte that would not survive
// the journey as `%XX`.
static char command_line[COMMAND_LINE_ROOM];
static int64_t argument_count = -1;

int64_t cinch_arg_count(void) {
    if (argument_count >= 0) return argument_count;
    argument_count = 0;
    if (cinch_semihost(SYS_GET_CMDLINE, (uintptr_t[]){(uintptr_t)command_line, sizeof command_line}))
        cinch_trap("the arguments are too long", nullptr, 0, 0);
    char *to = command_line;
    for (const char *from = command_line; *from; from++) {
        bool is_escape = from[0] == '%' && from[1] && from[2];
        argument_count += *from == ' ';
        *to++ = (char)(is_escape ? hex_digit(from[1]) << 4 | hex_digit(from[2]) : *from == ' ' ? 0 : *from);
        from += is_escape ? 2 : 0;
    }
    *to = 0;
    return argument_count;
}

Bytes cinch_arg(int64_t index) {
    if (index < 0 || index >= cinch_arg_count()) return (Bytes){"", 0};
    const char *word = command_line;
    for (; index >= 0; index--)
        word += strlen(word) + 1;
    return (Bytes){word, strlen(word)};
}

// Traps

static void say(const char *text) {
    put(true, text, strlen(text));
}

static void say_number(uint32_t number) {
    char digits[sizeof ":4294967295"], *end = digits + sizeof digits, *first = end;
    do
        *--first = (char)('0' + number % 10);
    while (number /= 10);
    *--first = ':';
    put(true, first, (size_t)(end - first));
}

static void cinch_run_on_trap(uintptr_t) {
    cinch_on_trap();
    halt(TRAP_STATUS);
}

[[gnu::noinline]] void cinch_panic(const char *message, int64_t length, const char *file, uint32_t line,
                                   uint32_t column) {
    cinch_mask_for_good();
    if (cinch_semihosting) {
        say("trap: ");
        put(true, message, (size_t)length);
        if (file) {
            say(" at ");
            say(file);
            say_number(line);
            say_number(column);
        }
        say("\n");
    }
    if (!cinch_on_trap || has_trapped) halt(TRAP_STATUS);
    has_trapped = true;
    cinch_on_new_stack(0, cinch_run_on_trap);
}

void cinch_trap(const char *cause, const char *file, uint32_t line, uint32_t column) {
    cinch_panic(cause, cinch_semihosting ? strlen(cause) : 0, file, line, column);
}

[[gnu::cold]] void cinch_fail(Trap cause) {
    cinch_trap(trap_text(cause), nullptr, 0, 0);
}

void cinch_report_fault(uintptr_t stack_pointer) {
    bool has_overflowed = stack_pointer < (uintptr_t)stack_start + EXCEPTION_FRAME_ROOM;
    cinch_trap(has_overflowed ? trap_text(TRAP_STACK) : "a processor fault, or an interrupt with no handler",
               nullptr, 0, 0);
}
