// From the command line to a command, and from its findings to the terminal.
#include "cli/cli.h"

#include "base/suggest.h"
#include "driver/system/files.h"
#include "report/diagnostics.h"
#include "report/printable.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

bool complain(Arena *arena, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fprintf(stderr, "cinch: %s\n", printable(arena, arena_vformat(arena, format, arguments)));
    va_end(arguments);
    return false;
}

int refuse_unreadable(Arena *arena, const char *path, int error) {
    complain(arena, "cannot read `%s`: %s", path, strerror(error));
    return STATUS_USAGE;
}

bool on_terminal(void) {
    const char *terminal = getenv("TERM");
    return isatty(STDERR_FILENO) && !(terminal && strcmp(terminal, "dumb") == 0);
}

static bool wants_colour(void) {
    const char *no_colour = getenv("NO_COLOR");
    return on_terminal() && !(no_colour && *no_colour);
}

void show_diagnostics(Context *context, const Request *request) {
    Buffer out = {.arena = context->arena};
    if (!request->shows_unused) diagnostics_forget_unused(context->diags);
    diagnostics_tidy(context);
    if (request->json_messages)
        diagnostics_json(&out, context);
    else
        diagnostics_text(&out, context, wants_colour());
    context->diags->items.len = 0;
    fputs(buffer_text(&out).bytes, request->json_messages ? stdout : stderr);
    fflush(stdout);
}

int print_report(const Compilation *compilation, const Request *request, const Buffer *report) {
    show_diagnostics(compilation->context, request);
    Text text = buffer_text(report);
    fwrite(text.bytes, 1, text.len, stdout);
    return STATUS_OK;
}

static void print_usage(FILE *stream) {
    fputs(
        "The Cinch compiler.\n\nusage: cinch COMMAND [FILE] [FLAGS]\nIn a project, FILE may be left out.\n\n",
        stream);
    for (size_t i = 0; command_at(i); i++)
        fprintf(stream, "  %-13s%s\n", command_at(i)->name, command_at(i)->summary);
    fputs("  help         list the commands, or the flags of one\n  version      print the version\n",
          stream);
}

static int print_help(const Command *command) {
    printf("usage: cinch %s %s\n\nTo %s.\n\n", command->name, command->operands, command->summary);
    print_flags(command);
    return STATUS_OK;
}

// Null if it printed a complaint.
static const Command *find_command(Arena *arena, const char *name) {
    Suggestion suggestion = {.wanted = name};
    for (size_t i = 0; command_at(i); i++) {
        if (strcmp(command_at(i)->name, name) == 0) return command_at(i);
        suggestion_offer(&suggestion, command_at(i)->name);
    }
    if (path_ends_with(name, ".cinch")) suggestion.best = arena_format(arena, "run %s", name);
    const char *advice = habit_advice(name);
    if (advice)
        complain(arena, "there is no command `%s`; %s", name, advice);
    else if (suggestion.best)
        complain(arena, "there is no command `%s`; did you mean `cinch %s`?", name, suggestion.best);
    else
        complain(arena, "there is no command `%s`; `cinch help` lists them", name);
    return nullptr;
}

static void announce(const char *action, const char *subject) {
    fprintf(stderr, "%s %s\n", action, subject);
}

// Returns the exit status.
static int choose_project_root(Context *context, const Command *command, Options *options) {
    Project project = project_read(context, "");
    if (project.is_broken) return STATUS_ERRORS;
    options->path = project.root;
    options->is_whole_project = true;
    if (project.root) return STATUS_OK;
    if (project.path)
        complain(context->arena, "which file? there is no `%sMain.cinch`, and `%s` names no `root`",
                 project.sources.items[0], project.path);
    else
        complain(context->arena, "which file? usage: cinch %s %s; or start a project with `cinch new NAME`",
                 command->name, command->operands);
    return STATUS_USAGE;
}

static int run_on_file(Compilation *compilation, const Command *command, Request *request) {
    Context *context = compilation->context;
    Options *options = &request->options;
    int status = options->path ? STATUS_OK : choose_project_root(context, command, options);
    if (status != STATUS_OK) return status;
    int error = loader_open(&compilation->loader, context, options->path);
    if (error) return refuse_unreadable(context->arena, options->path, error);
    project_apply(context->arena, &compilation->loader.project, options);
    const Project *project = &compilation->loader.project;
    if (project->is_broken) return STATUS_ERRORS;
    ProgramUse use = command->run == run_build     ? USE_BUILD
                     : command->groups & FLAGS_RUN ? USE_RUN
                                                   : USE_EXAMINE;
    // The evaluator runs here, whatever board the project is for.
    if (!request->evaluate && !choose_board(context->arena, project, use, options)) return STATUS_USAGE;
    return command->run(compilation, request);
}

static int run_command(Context *context, const Command *command, int argc, char **argv) {
    Request request;
    if (!request_parse(context->arena, command, argc, argv, &request)) return STATUS_USAGE;
    if (request.help) return print_help(command);
    if (command->groups & FLAGS_HEADERS && !fetch_packages(&request)) return STATUS_ERRORS;
    request.options.is_tried = command->groups & (FLAGS_RUN | FLAGS_TEST);
    if (command->groups & FLAGS_RUN) request.options.artifact = ARTIFACT_EXECUTABLE;

    Compilation compilation = {context, &request.options, request.verbose ? announce : nullptr};
    int status = command->takes == TAKES_PROGRAM ? run_on_file(&compilation, command, &request)
                                                 : command->run(&compilation, &request);
    request.shows_unused = command->run == run_check;
    show_diagnostics(context, &request);
    return status;
}

static bool is_word(const char *word, const char *name, const char *short_flag) {
    return strcmp(word, short_flag) == 0 || strcmp(has_prefix(word, "--") ? word + 2 : word, name) == 0;
}

static int dispatch(Context *context, int argc, char **argv) {
    bool help = argc > 1 && is_word(argv[1], "help", "-h");
    if (argc <= 1 + help) {
        print_usage(help ? stdout : stderr);
        return help ? STATUS_OK : STATUS_USAGE;
    }
    if (is_word(argv[1], "version", "-V")) {
        puts("cinch " CINCH_VERSION);
        return STATUS_OK;
    }
    const Command *command = find_command(context->arena, argv[1 + help]);
    if (!command) return STATUS_USAGE;
    return help ? print_help(command) : run_command(context, command, argc - 1, argv + 1);
}

int cli_run(int argc, char **argv) {
    Context *context = context_create();
    int status = dispatch(context, argc, argv);
    if ((fflush(stdout) != 0 || ferror(stdout)) && status == STATUS_OK) {
        complain(context->arena, "cannot write to standard output");
        status = STATUS_ERRORS;
    }
    context_destroy(context);
    return status;
}
