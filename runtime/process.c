// The life of a process: its start, its standard streams, and each way in which it ends.
//
// Output goes through C's own buffer, so it interleaves with what foreign code prints.
#include "runtime.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void (*cinch_before_trap)(void);

static int argument_count;
static char **arguments;

void cinch_start(int argc, char **argv) {
    argument_count = argc > 0 ? argc - 1 : 0;
    arguments = argv + 1;
    cinch_prepare_process();
}

static void report([[maybe_unused]] bool ended_early) {
#ifdef CINCH_VERIFY
    cinch_ledger_report(ended_early);
#endif
}

static void flush_all(void) {
    cinch_flush();
    if (fflush(nullptr) != 0) cinch_fail(TRAP_UNSAVED);
}

int cinch_finish(int64_t status) {
    flush_all();
    report(false);
    return (int)status;
}

void cinch_exit(int64_t status) {
    flush_all();
    report(true);
    exit((int)status);
}

void cinch_panic(const char *message, int64_t length, const char *file, uint32_t line, uint32_t column) {
    fflush(nullptr);
    fputs_unlocked("trap: ", stderr);
    fwrite_unlocked(message, 1, (size_t)length, stderr);
    fprintf(stderr, file ? " at %s:%u:%u\n" : "\n", file, line, column);
    report(true);
    if (cinch_before_trap) cinch_before_trap();
    _exit(TRAP_STATUS);
}

void cinch_trap(const char *cause, const char *file, uint32_t line, uint32_t column) {
    cinch_panic(cause, (int64_t)strlen(cause), file, line, column);
}

[[gnu::cold]] void cinch_fail(Trap cause) {
    cinch_trap(trap_text(cause), nullptr, 0, 0);
}

void cinch_write_out(const char *bytes, int64_t length) {
    if (fwrite_unlocked(bytes, 1, (size_t)length, stdout) != (size_t)length) cinch_fail_output();
}

void cinch_write_err(const char *bytes, int64_t length) {
    cinch_flush();
    fwrite_unlocked(bytes, 1, (size_t)length, stderr);
}

void cinch_flush(void) {
    if (fflush_unlocked(stdout) != 0) cinch_fail_output();
}

int64_t cinch_arg_count(void) {
    return argument_count;
}

Bytes cinch_arg(int64_t index) {
    const char *argument = index >= 0 && index < argument_count ? arguments[index] : "";
    return (Bytes){argument, (int64_t)strlen(argument)};
}
