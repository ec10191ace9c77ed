// The command line: what was asked, and the commands that answer.
#pragma once

#include "base/diag.h"
#include "driver/pipeline.h"

enum { STATUS_OK, STATUS_ERRORS, STATUS_USAGE };

// Each flag belongs to one group, and each command takes some groups.
typedef enum {
    FLAGS_COMPILE = 1 << 0,
    FLAGS_OUTPUT = 1 << 1,
    FLAGS_RUN = 1 << 2,
    FLAGS_REPORT = 1 << 3,
    FLAGS_AIF = 1 << 4,
    FLAGS_PROVE = 1 << 5,
} FlagGroup;

typedef struct {
    Options options;
    StringList arguments; // For the program that is run.
    bool help, verbose, json_messages, evaluate;
    bool json, summary, manifest, checks;
    const char *why; // Null unless it was given.
} Request;

typedef struct {
    const char *name, *operands, *summary;
    unsigned groups;
    // Returns the exit status. Diagnostics that it has not shown itself are shown afterwards.
    int (*run)(Compilation *compilation, const Request *request);
} Command;

// The commands that compile a file, in order, then null.
const Command *command_at(size_t index);

// Fills `request` from the words after the command's name, which is `argv[0]`. False if it printed a
// complaint.
bool request_parse(Arena *arena, const Command *command, int argc, char **argv, Request *request);

void print_flags(const Command *command);

// Prints the diagnostics so far, and forgets them.
void show_diagnostics(Context *context, const Request *request);

// Prints `cinch: MESSAGE` on standard error, and returns false.
DIAG_FORMAT(2) bool complain(Arena *arena, const char *format, ...);
