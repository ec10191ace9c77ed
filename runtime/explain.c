// What follows the line of a trap.
#include "output.h"
#include "runtime.h"

#include <stdio.h>
#include <unistd.h>

void (*cinch_print_backtrace)(void);

static thread_local struct {
    const char *format;
    long long numbers[3];
} bounds;

void cinch_note_index(int64_t index, int64_t length) {
    bounds = (typeof(bounds)){TRAP_INDEX_DETAIL, {index, length}};
}

void cinch_note_cut(int64_t start, int64_t end, int64_t length) {
    bounds = (typeof(bounds)){TRAP_CUT_DETAIL, {start, end, length}};
}

// Either part may itself run out of stack, and then is not tried again.
void cinch_explain_trap(void) {
    const char *format = bounds.format;
    void (*print_backtrace)(void) = cinch_print_backtrace;
    bounds.format = nullptr;
    cinch_print_backtrace = nullptr;
    char line[128];
    int length =
        format ? snprintf(line, sizeof line, format, bounds.numbers[0], bounds.numbers[1], bounds.numbers[2])
               : 0;
    if (length > 0) cinch_write_all(STDERR_FILENO, line, (size_t)length, nullptr);
    if (print_backtrace) print_backtrace();
}
