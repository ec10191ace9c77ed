// The table of commands, from which the help, the manual and the completions are made too.
#include "cli/cli.h"

#include "lsp/server.h"

static int run_lsp(Compilation *compilation, const Request *) {
    return lsp_serve(compilation->options);
}

static const Command COMMANDS[] = {
    {"run", "FILE [C INPUTS] [FLAGS] [-- ARGUMENTS]", "build a program and run it", FLAGS_COMPILE | FLAGS_RUN,
     run_program},
    {"build", "FILE [C INPUTS] [FLAGS]", "make an executable, a library or a header",
     FLAGS_COMPILE | FLAGS_OUTPUT, run_build},
    {"check", "FILE [FLAGS]", "report every error, and make nothing", FLAGS_COMPILE, run_check},
    {"new", "FOLDER [--lib | --board NAME]", "start a project", FLAGS_NEW, run_new, TAKES_WORD},
    {"add", "NAME (--git URL | --path FOLDER) [FLAGS]", "add a dependency to the project", FLAGS_ADD, run_add,
     TAKES_WORD},
    {"update", "[NAME...]", "move the project's git dependencies to their latest commits", FLAGS_ALWAYS,
     run_update, TAKES_WORDS},
    {"test", "[FILE...] [WORD...] [FLAGS]", "run the tests, or those whose names contain a word",
     FLAGS_COMPILE | FLAGS_REPORT | FLAGS_TEST, run_test, TAKES_WORDS},
    {"debug", "FILE [C INPUTS] [FLAGS] [-- ARGUMENTS]",
     "build a program with -g and -O0, and start gdb on it", FLAGS_COMPILE | FLAGS_RUN, run_debug},
    {"layout", "FILE [FLAGS]", "show the size, offsets and padding of each type",
     FLAGS_COMPILE | FLAGS_REPORT, run_layout},
    {"weights", "FILE [FLAGS]", "show how likely each branch is taken to be, and why",
     FLAGS_COMPILE | FLAGS_REPORT, run_weights},
    {"clones", "FILE [FLAGS]", "show the clones of each generic function, and their size",
     FLAGS_COMPILE | FLAGS_REPORT, run_clones},
    {"profile", "show | merge PATH... | clear [FLAGS]", "show, add to or remove the recorded profile",
     FLAGS_PROFILE | FLAGS_REPORT, run_profile, TAKES_WORDS},
    {"prove", "FILE [FLAGS]", "show what was proved, and what was not",
     FLAGS_COMPILE | FLAGS_REPORT | FLAGS_PROVE, run_prove},
    {"recheck", "CERTIFICATE [FLAGS]", "put a certificate's queries to a second solver", FLAGS_REPORT,
     run_recheck, TAKES_WORD},
    {"manifest", "ARTIFACT", "show what a built file proved, assumed and trusts", FLAGS_REPORT, run_manifest,
     TAKES_WORD},
    {"admit", "ARTIFACT [FLAGS]", "say whether a built file may run here, or on another target",
     FLAGS_ADMIT | FLAGS_REPORT, run_admit, TAKES_WORD},
    {"targets", "[TARGET] [FLAGS]", "list the targets, or show one", FLAGS_REPORT, run_targets, TAKES_WORDS},
    {"safety", "FILE [FLAGS]", "show each safety assertion that holds, and how it was established",
     FLAGS_COMPILE | FLAGS_REPORT | FLAGS_SAFETY, run_safety},
    {"draw", "FILE [FLAGS]", "draw its state machines, supervisors and applications",
     FLAGS_COMPILE | FLAGS_DRAW, run_draw},
    {"expand", "FILE [FLAGS]", "show the file with its macros expanded", FLAGS_COMPILE, run_expand},
    {"aif", "FILE [FLAGS]", "show where each allocation lives, and why",
     FLAGS_COMPILE | FLAGS_REPORT | FLAGS_AIF, run_aif},
    {"iface", "FILE [FLAGS]", "show what other modules can rely on",
     FLAGS_COMPILE | FLAGS_REPORT | FLAGS_IFACE, run_iface},
    {"repl", "[FILE] [C INPUTS] [FLAGS]", "try expressions and definitions", FLAGS_COMPILE, run_repl,
     TAKES_ANY_PROGRAM},
    {"doc", "[FILE] [FLAGS]", "write the documentation, as HTML", FLAGS_COMPILE | FLAGS_DOC, run_doc,
     TAKES_ANY_PROGRAM},
    {"bindgen", "HEADER [-o FILE] [FLAGS]", "write a module for a C header", FLAGS_BINDGEN, run_bindgen,
     TAKES_WORD},
    {"explain", "[CODE...]", "explain a diagnostic, with a wrong and a right example", FLAGS_ALWAYS,
     run_explain, TAKES_WORDS},
    {"lsp", "", "serve an editor, by the Language Server Protocol", FLAGS_ALWAYS | FLAGS_LSP, run_lsp,
     TAKES_NOTHING},
    {"fmt", "[FILE | FOLDER | -]... [--check]", "put source files in the standard style", FLAGS_FMT, run_fmt,
     TAKES_WORDS},
    {"completions", "bash | zsh | fish", "print a shell's completions", FLAGS_ALWAYS, run_completions,
     TAKES_WORD},
    {"man", "", "print the manual page, in roff", FLAGS_ALWAYS, run_man, TAKES_NOTHING},
};

const Command *command_at(size_t index) {
    return index < sizeof COMMANDS / sizeof COMMANDS[0] ? &COMMANDS[index] : nullptr;
}
