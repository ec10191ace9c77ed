// The command line: what was asked, and the commands that answer.
#pragma once

#include "base/diag.h"
#include "driver/artifact.h"
#include "report/diagram.h"

#include <jansson.h>

enum { STATUS_OK, STATUS_ERRORS, STATUS_USAGE };

// Each flag belongs to a group, and each command takes some groups.
typedef enum {
    FLAGS_ALWAYS = 0,
    FLAGS_COMPILE = 1 << 0,
    FLAGS_OUTPUT = 1 << 1,
    FLAGS_RUN = 1 << 2,
    FLAGS_REPORT = 1 << 3,
    FLAGS_AIF = 1 << 4,
    FLAGS_PROVE = 1 << 5,
    FLAGS_IFACE = 1 << 6,
    FLAGS_PROFILE = 1 << 7,
    FLAGS_SAFETY = 1 << 8,
    FLAGS_FMT = 1 << 9,
    FLAGS_TEST = 1 << 10,
    FLAGS_ADMIT = 1 << 11,
    FLAGS_DRAW = 1 << 12,
    FLAGS_DOC = 1 << 13,
    FLAGS_NEW = 1 << 14,
    FLAGS_LSP = 1 << 15,
    FLAGS_BINDGEN = 1 << 16,
    FLAGS_ADD = 1 << 17,
    // For a flag that belongs to two.
    FLAGS_WRITING = FLAGS_OUTPUT | FLAGS_DOC | FLAGS_BINDGEN,
    FLAGS_SURVEY = FLAGS_PROVE | FLAGS_DOC,
    FLAGS_DEPLOY = FLAGS_COMPILE | FLAGS_ADMIT,
    FLAGS_TARGETED = FLAGS_DEPLOY | FLAGS_BINDGEN,
    FLAGS_HEADERS = FLAGS_COMPILE | FLAGS_BINDGEN,
    FLAGS_BOARD = FLAGS_COMPILE | FLAGS_NEW,
    FLAGS_ANY = FLAGS_COMPILE | FLAGS_PROFILE,
} FlagGroup;

typedef struct {
    FlagGroup group;
    char letter;
    const char *name, *value, *help;
} Flag;

// What a command takes besides flags.
typedef enum {
    TAKES_PROGRAM,     // A root file, which is opened for it, and C inputs.
    TAKES_ANY_PROGRAM, // The same, but the file may be missing, and the command opens it.
    TAKES_NOTHING,
    TAKES_WORD,
    TAKES_WORDS, // Any number.
} Takes;

typedef struct {
    Options options;
    StringList words;     // The operands of a command that takes no program.
    StringList arguments; // For the program that is run.
    bool help, verbose, json_messages, evaluate, timings;
    bool shows_unused;
    bool stack, sarif;
    bool json, summary, manifest, checks;
    bool hash, recheck;
    const char *why, *compare, *certificate; // Null unless they were given.
    bool check, library;
    uint32_t top, timeout;
    DiagramOptions diagram;
    StringList prefixes;
    bool is_checked;
    GitSource git;
    uint32_t git_choices; // How many were given.
    const char *package_path;
} Request;

typedef struct {
    const char *name, *operands, *summary;
    unsigned groups;
    // Returns the exit status. Diagnostics that it has not shown itself are shown afterwards.
    int (*run)(Compilation *compilation, const Request *request);
    Takes takes;
} Command;

static inline int status_of(bool succeeded) {
    return succeeded ? STATUS_OK : STATUS_ERRORS;
}

// dispatch.c

// Does what the command line asks, and returns the exit status. It needs a large stack.
int cli_run(int argc, char **argv);

// Prints the diagnostics so far, and forgets them.
void show_diagnostics(Context *context, const Request *request);

// Diagnostics come first, so that the report is what stays on the screen. Returns STATUS_OK.
int print_report(const Compilation *compilation, const Request *request, const Buffer *report);

// Whether standard error is a terminal that takes escape sequences.
bool on_terminal(void);

// Prints `cinch: MESSAGE` on standard error, and returns false.
DIAG_FORMAT(2) bool complain(Arena *arena, const char *format, ...);

// Complains that a file named in the command cannot be read, and returns STATUS_USAGE.
int refuse_unreadable(Arena *arena, const char *path, int error);

// commands.c

// The commands in order, then null.
const Command *command_at(size_t index);

// flags.c

// Fills `request` from the words after the command's name, which is `argv[0]`. False if it printed a
// complaint.
bool request_parse(Arena *arena, const Command *command, int argc, char **argv, Request *request);

// The next flag that the command takes, or with a null command the next of all. It starts and ends with null.
const Flag *flag_after(const Flag *flag, const Command *command);

// The values that a flag takes, in order, then null.
const char *flag_choice(const Flag *flag, size_t index);

void print_flags(const Command *command);

// board.c

typedef enum { USE_BUILD, USE_EXAMINE, USE_RUN, USE_TEST } ProgramUse;

// Settles the target and the board, from the flags and the project. False if it printed a complaint.
bool choose_board(Arena *arena, const Project *project, ProgramUse use, Options *options);

// build.c

int run_check(Compilation *compilation, const Request *request);
int run_build(Compilation *compilation, const Request *request);
int run_program(Compilation *compilation, const Request *request);

// Replaces this process with the executable. Returns the exit status, and only on failure.
int start_product(const Compilation *compilation, const Request *request, Product product);

// reports.c

int run_layout(Compilation *compilation, const Request *request);
int run_weights(Compilation *compilation, const Request *request);
int run_draw(Compilation *compilation, const Request *request);
int run_expand(Compilation *compilation, const Request *request);
int run_safety(Compilation *compilation, const Request *request);
int run_aif(Compilation *compilation, const Request *request);
int run_iface(Compilation *compilation, const Request *request);
int run_clones(Compilation *compilation, const Request *request);

// Each of these has a file of its name.
int run_bindgen(Compilation *compilation, const Request *request);
int run_debug(Compilation *compilation, const Request *request);
int run_doc(Compilation *compilation, const Request *request);
int run_explain(Compilation *compilation, const Request *request);
int run_fmt(Compilation *compilation, const Request *request);
int run_new(Compilation *compilation, const Request *request);
int run_profile(Compilation *compilation, const Request *request);
int run_repl(Compilation *compilation, const Request *request);
int run_test(Compilation *compilation, const Request *request);

// packages.c

int run_add(Compilation *compilation, const Request *request);
int run_update(Compilation *compilation, const Request *request);

// Fetches and locks what the request's project lacks. False if it printed an error.
bool fetch_packages(const Request *request);

// manual.c

int run_man(Compilation *compilation, const Request *request);
int run_completions(Compilation *compilation, const Request *request);

// habits.c

// What to do instead of another tool's command or flag, such as `--release`. Null for any other word.
const char *habit_advice(const char *word);

// targets.c

int run_targets(Compilation *compilation, const Request *request);
int run_admit(Compilation *compilation, const Request *request);

// Null if it printed a complaint.
const Target *find_target(Arena *arena, const char *name);

// prove.c

int run_prove(Compilation *compilation, const Request *request);
int run_recheck(Compilation *compilation, const Request *request);
int run_manifest(Compilation *compilation, const Request *request);

// Appends those of an artifact to the array, or complains. Returns the exit status.
int read_manifests(Arena *arena, const char *path, json_t *manifests);
