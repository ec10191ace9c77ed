// The life of a process: its start, its standard streams, and each way in which it ends.
#include "output.h"
#include "runtime.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { ENDING_SECONDS = 10 }; // How long a second trap waits for the first to be reported.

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

// Nobody is reading a closed pipe, so that ends the process quietly, as it does other tools.
[[gnu::cold, gnu::noinline, noreturn]] static void fail_output(int failure, Trap cause) {
    if (failure == EPIPE && cause != TRAP_UNSAVED) cinch_end_on_closed_pipe();
    cinch_fail(cause);
}

static void check_output(int failure, Trap cause) {
    if (failure) fail_output(failure, cause);
}

static void flush_all(void) {
    cinch_flush();
    check_output(cinch_drain_all(), TRAP_UNSAVED);
}

int cinch_finish(int64_t status) {
    flush_all();
    report(false);
    return exit_status(status);
}

void cinch_exit(int64_t status) {
    flush_all();
    report(true);
    exit(exit_status(status));
}

// Of several threads that trap, the first ends the process.
static void be_the_one_to_end(void) {
    if (!has_threads()) return;
    static bool is_ending;
    static thread_local bool is_the_one;
    is_the_one |= !__atomic_exchange_n(&is_ending, true, __ATOMIC_RELAXED);
    if (is_the_one) return;
    sleep(ENDING_SECONDS);
    _exit(TRAP_STATUS);
}

static void say(const char *bytes, size_t length) {
    cinch_write_all(STDERR_FILENO, bytes, length, nullptr);
}

// It takes no lock that another thread may hold for long.
[[gnu::noinline]] void cinch_panic(const char *message, int64_t length, const char *file, uint32_t line,
                                   uint32_t column) {
    be_the_one_to_end();
    cinch_rescue_streams();
    say("trap: ", strlen("trap: "));
    say(message, (size_t)length);
    char place[32] = "\n";
    if (file) {
        say(" at ", strlen(" at "));
        say(file, strlen(file));
        snprintf(place, sizeof place, ":%u:%u\n", line, column);
    }
    say(place, strlen(place));
    cinch_explain_trap();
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
    check_output(cinch_put(stdout, bytes, (size_t)length, false), TRAP_OUTPUT);
}

void cinch_write_line(const char *bytes, int64_t length) {
    check_output(cinch_put(stdout, bytes, (size_t)length, true), TRAP_OUTPUT);
}

void cinch_write_err(const char *bytes, int64_t length) {
    cinch_flush();
    check_output(cinch_put(stderr, bytes, (size_t)length, false), TRAP_ERROR_OUTPUT);
}

void cinch_flush(void) {
    check_output(cinch_drain(stdout), TRAP_OUTPUT);
}

int64_t cinch_arg_count(void) {
    return argument_count;
}

Bytes cinch_arg(int64_t index) {
    const char *argument = index >= 0 && index < argument_count ? arguments[index] : "";
    return (Bytes){argument, (int64_t)strlen(argument)};
}
