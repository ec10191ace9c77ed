// The calls that led to a trap. With libbacktrace, this is an object apart, which only some executables link.
#include "runtime.h"

#include <backtrace.h>
#include <link.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { MOST_LINES = 32, MOST_FRAMES = 1 << 21, LINE_ROOM = 1024 };

typedef struct {
    struct backtrace_state *state;
    uintptr_t address; // Of the frames that are being counted.
    size_t repeats, frames, lines;
    bool has_places, has_name, is_done;
} Trace;

static bool starts_with(const char *name, const char *prefix) {
    return strncmp(name, prefix, strlen(prefix)) == 0;
}

static void say(const char *line) {
    ssize_t written [[maybe_unused]] = write(STDERR_FILENO, line, strlen(line));
}

// The frames of the trap itself come first, and those of the program's start last.
static void show(Trace *trace, const char *symbol, const char *file, int number) {
    if (!symbol) return;
    char name[LINE_ROOM / 4];
    snprintf(name, sizeof name, "%s", symbol);
    size_t length = strlen(name), suffix = strlen(".cold");
    if (length > suffix && strcmp(name + length - suffix, ".cold") == 0) name[length - suffix] = 0;
    bool is_runtime = starts_with(name, "cinch_") || starts_with(name, "cinch.") || starts_with(name, "trap.")
                      || strcmp(name, "on_fault") == 0 || strcmp(name, "fail_output") == 0;
    trace->is_done |= strcmp(name, "main") == 0 || strcmp(name, "_start") == 0 || starts_with(name, "Cinch.");
    if (trace->is_done || (is_runtime && !trace->lines)) return;
    if (!trace->lines) say("backtrace:\n");
    if (trace->lines++ == MOST_LINES) {
        say("  ...\n");
        trace->is_done = true;
        return;
    }
    char place[LINE_ROOM / 2] = "", times[32] = "", line[LINE_ROOM];
    if (file)
        snprintf(place, sizeof place, number ? " at %.400s:%d" : " in %.400s",
                 file + (starts_with(file, "./") ? 2 : 0), number);
    if (trace->repeats > 1) snprintf(times, sizeof times, " (%zu times)", trace->repeats);
    snprintf(line, sizeof line, "  %s%s%s\n", name, place, times);
    say(line);
    trace->has_places |= file != nullptr;
}

static void ignore_error(void *, const char *, int) {
}

static void show_symbol(void *trace, uintptr_t, const char *name, uintptr_t, uintptr_t) {
    show(trace, name, nullptr, 0);
}

// It is called for each function that was inlined there, the innermost first.
static int show_source(void *user, uintptr_t, const char *file, int number, const char *name) {
    Trace *trace = user;
    trace->has_name |= name != nullptr;
    if (name) show(trace, name, file, number);
    return 0;
}

static void show_counted(Trace *trace) {
    if (!trace->repeats) return;
    trace->has_name = false;
    backtrace_pcinfo(trace->state, trace->address, show_source, ignore_error, trace);
    if (!trace->has_name) backtrace_syminfo(trace->state, trace->address, show_symbol, ignore_error, trace);
    trace->repeats = 0;
}

static int visit_frame(void *user, uintptr_t address) {
    Trace *trace = user;
    if (address != trace->address) show_counted(trace);
    trace->address = address;
    trace->repeats++;
    return trace->is_done || ++trace->frames == MOST_FRAMES;
}

static void print_backtrace(void) {
    Trace trace = {backtrace_create_state(nullptr, false, ignore_error, nullptr)};
    if (!trace.state) return;
    backtrace_simple(trace.state, 1, visit_frame, ignore_error, &trace);
    show_counted(&trace);
    if (trace.lines && !trace.has_places)
        say("  (`-g -O0` adds the lines, and the calls that were inlined)\n");
}

// libbacktrace's calls of `dl_iterate_phdr` come here. It would read the debugging information of every
// library, which takes long where that is installed, so it is shown only the first object: the program.
typedef int ObjectVisitor(struct dl_phdr_info *object, size_t size, void *user);

typedef struct {
    ObjectVisitor *visit;
    void *user;
} Visit;

static int visit_first(struct dl_phdr_info *object, size_t size, void *user) {
    const Visit *visit = user;
    visit->visit(object, size, visit->user);
    return 1;
}

int cinch_visit_program(ObjectVisitor *visit, void *user);

int cinch_visit_program(ObjectVisitor *visit, void *user) {
    return dl_iterate_phdr(visit_first, &(Visit){visit, user});
}

[[gnu::constructor]] static void install(void) {
    cinch_print_backtrace = print_backtrace;
}
