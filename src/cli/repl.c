// `cinch repl`. Each expression runs in a process of its own, which a trap or an interrupt ends alone.
#include "cli/cli.h"

#include "base/suggest.h"
#include "cli/prompt.h"
#include "driver/session.h"
#include "driver/system/child.h"
#include "driver/system/files.h"
#include "report/printable.h"
#include "types/editor/probe.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

// A file that the session has read, as it then was.
typedef struct {
    const char *path;
    uint64_t stamp;
} Watched;

typedef struct {
    Arena *arena;
    const Request *request;
    Prompt *prompt;
    Session session;
    Vec(Watched) watched;
    bool has_failed, is_over;
} Repl;

// One compilation of the session.
typedef struct {
    Options options;
    Compilation compilation;
    SessionSources sources;
} Attempt;

typedef enum { OUTCOME_DONE, OUTCOME_FAILED, OUTCOME_UNFINISHED } Outcome;

// Files

static uint64_t stamp_of(const char *path) {
    struct stat status;
    if (stat(path, &status) != 0) return 0;
    uint64_t time = hash_combine((uint64_t)status.st_mtim.tv_sec, (uint64_t)status.st_mtim.tv_nsec);
    return hash_combine(hash_combine(time, status.st_ino), (uint64_t)status.st_size);
}

static void watch(Repl *repl, const char *path) {
    VEC_EACH (file, repl->watched)
        if (strcmp(file->path, path) == 0) return;
    VEC_PUSH(repl->arena, &repl->watched, (Watched){arena_format(repl->arena, "%s", path), stamp_of(path)});
}

static const Watched *find_saved(const Repl *repl) {
    VEC_EACH (file, repl->watched)
        if (stamp_of(file->path) != file->stamp) return file;
    return nullptr;
}

// Compiling

// False if it printed a complaint, or the project has errors.
static bool attempt_open(Attempt *attempt, const Repl *repl, const Input *input, const char *sink) {
    *attempt = (Attempt){repl->request->options, {context_create(), &attempt->options}};
    Compilation *compilation = &attempt->compilation;
    attempt->options.path = "repl";
    attempt->options.artifact = ARTIFACT_EXECUTABLE;
    int error = session_open(compilation, &repl->session, input, sink, &attempt->sources);
    if (error) refuse_unreadable(compilation->context->arena, repl->session.file, error);
    project_apply(compilation->context->arena, &compilation->loader.project, &attempt->options);
    return !error && !compilation->loader.project.is_broken;
}

static void attempt_close(Attempt *attempt, Repl *repl) {
    show_diagnostics(attempt->compilation.context, repl->request);
    VEC_EACH (path, attempt->compilation.loader.paths)
        watch(repl, *path);
    context_destroy(attempt->compilation.context);
}

// A warning is shown once, when its text is new. Errors in the compiler's own text are dropped, and counted.
static uint32_t keep_relevant(const Attempt *attempt) {
    Diags *diags = attempt->compilation.context->diags;
    uint32_t kept = 0, in_root = 0;
    VEC_EACH (diag, diags->items) {
        SourceId source = (*diag)->primary.span.source;
        bool is_error = (*diag)->severity == SEVERITY_ERROR;
        bool is_news = source == attempt->sources.input && strcmp((*diag)->code, "propagate-no-return") != 0;
        in_root += is_error && source == attempt->sources.root;
        if (source != attempt->sources.root && (is_error || is_news)) diags->items.items[kept++] = *diag;
    }
    diags->items.len = kept;
    return in_root;
}

static bool lacks_only_equations(const Attempt *attempt) {
    VEC_EACH (diag, attempt->compilation.context->diags->items) {
        Span span = (*diag)->primary.span;
        bool lacks = strcmp((*diag)->code, "non-exhaustive") == 0 && span.source == attempt->sources.input;
        if ((*diag)->severity == SEVERITY_ERROR && !lacks) return false;
    }
    return true;
}

typedef struct {
    const Repl *repl;
    const Input *input;
    const char *sink;
} Expression;

static int rehearse(void *user) {
    const Expression *expression = user;
    Attempt attempt;
    if (attempt_open(&attempt, expression->repl, expression->input, ""))
        compile(&attempt.compilation, GOAL_VERDICTS);
    _exit(STATUS_OK);
}

// On a terminal the REPL survives Ctrl-C. So the solver first works in a child, which does not, and leaves
// its answers in the cache.
static bool is_interrupted(const Repl *repl, const Input *input) {
    if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO)) return false;
    ChildEnd end = child_run(repl->arena, (Child){rehearse, &(Expression){repl, input}, .is_captured = true});
    if (!WIFSIGNALED(end.status) || WTERMSIG(end.status) != SIGINT) return false;
    complain(repl->arena, "it was stopped: %s", strsignal(SIGINT));
    return true;
}

static Outcome define(Repl *repl, const Input *input, bool may_go_on) {
    if (is_interrupted(repl, input)) return OUTCOME_FAILED;
    Attempt attempt;
    Outcome outcome = OUTCOME_FAILED;
    if (attempt_open(&attempt, repl, input, "")) {
        if (compile(&attempt.compilation, GOAL_VERDICTS))
            outcome = OUTCOME_DONE;
        else if (may_go_on && lacks_only_equations(&attempt))
            outcome = OUTCOME_UNFINISHED;
    }
    keep_relevant(&attempt);
    if (outcome == OUTCOME_UNFINISHED) attempt.compilation.context->diags->items.len = 0;
    attempt_close(&attempt, repl);
    if (outcome == OUTCOME_DONE && input) VEC_PUSH(repl->arena, &repl->session.definitions, input->text);
    return outcome;
}

typedef struct {
    const char *type;                         // Null if the expression has errors, which have been shown.
    const char *value_type, *unwritable_part; // Without the effect. The part may be null.
    bool is_unit, is_generic, has_show;
} Typing;

static Typing describe_type(Arena *arena, const Compilation *compilation) {
    Scheme scheme = session_expression_type(compilation);
    const Type *part = session_unwritable_part(compilation->program, scheme.type);
    return (Typing){scheme_show(arena, scheme), type_show(arena, scheme.type, scheme.params),
                    part ? type_show(arena, part, scheme.params) : nullptr,
                    scheme.type == types_builtin(compilation->program->types)->unit, scheme.type->has_param};
}

static Typing find_type(Repl *repl, const Input *input) {
    Attempt attempt;
    Typing typing = {};
    if (attempt_open(&attempt, repl, input, "print")) {
        compile(&attempt.compilation, GOAL_TYPES);
        uint32_t in_root = keep_relevant(&attempt);
        if (attempt.compilation.context->diags->errors == in_root) {
            typing = describe_type(repl->arena, &attempt.compilation);
            typing.has_show = !in_root;
        }
    }
    attempt_close(&attempt, repl);
    return typing;
}

// Running

// Its warnings were shown when it was typed.
static void drop_warnings(Diags *diags) {
    uint32_t kept = 0;
    VEC_EACH (diag, diags->items)
        if ((*diag)->severity == SEVERITY_ERROR) diags->items.items[kept++] = *diag;
    diags->items.len = kept;
}

static int become_expression(void *user) {
    const Expression *expression = user;
    const Repl *repl = expression->repl;
    Attempt attempt;
    Compilation *compilation = &attempt.compilation;
    Product product;
    bool is_built = attempt_open(&attempt, repl, expression->input, expression->sink)
                    && artifact_make(compilation, &product);
    drop_warnings(compilation->context->diags);
    show_diagnostics(compilation->context, repl->request);
    _exit(is_built ? start_product(compilation, repl->request, product) : STATUS_ERRORS);
}

static Outcome execute(const Repl *repl, const Input *input, const char *sink) {
    fflush(nullptr);
    ChildEnd end = child_run(repl->arena, (Child){become_expression, &(Expression){repl, input, sink}});
    int status = end.status;
    if (end.error) {
        complain(repl->arena, "cannot run it: %s", strerror(end.error));
        return OUTCOME_FAILED;
    }
    if (WIFSIGNALED(status)) complain(repl->arena, "it was stopped: %s", strsignal(WTERMSIG(status)));
    return status == 0 ? OUTCOME_DONE : OUTCOME_FAILED;
}

// The value leaves its process as text, and comes back as a constant. So the action runs only once.
static Outcome run_and_keep(Repl *repl, const Input *input, const char *type) {
    Arena *arena = repl->arena;
    int file = memfd_create("value", 0);
    const char *path = arena_format(arena, "/proc/self/fd/%d", file);
    Outcome outcome =
        execute(repl, input,
                arena_format(arena, "(\\value -> Result.orExit (File.append \"%s\" (show value)))", path));
    Text value = {};
    if (outcome == OUTCOME_DONE && file_read(arena, path, SOURCE_MAX_BYTES / 2, &value) == 0 && value.len) {
        const char *text =
            arena_format(arena, "%s :: %s\n%s = %s", input->bound, type, input->bound, value.bytes);
        outcome = define(repl, &(Input){INPUT_DEFINITIONS, text}, false);
    } else {
        outcome = OUTCOME_FAILED;
    }
    close(file);
    if (outcome == OUTCOME_FAILED) complain(arena, "no value was kept for `%s`", input->bound);
    return outcome;
}

static Outcome evaluate(Repl *repl, const Input *input) {
    Typing typing = find_type(repl, input);
    if (!typing.type) return OUTCOME_FAILED;
    if (input->bound && typing.unwritable_part)
        complain(repl->arena,
                 "a value cannot be kept if it holds `%s`: take from it what you need, as `Result.orExit` "
                 "does, or use it within one `do` block",
                 typing.unwritable_part);
    else if (input->bound && typing.is_generic)
        complain(repl->arena, "this has the type `%s`: say which type to keep, as in `:: Int`", typing.type);
    else if (!typing.has_show)
        complain(repl->arena, "this has the type `%s`, which has no instance of `Show`", typing.type);
    else if (input->bound)
        return run_and_keep(repl, input, typing.value_type);
    else
        return execute(repl, input, typing.is_unit ? "" : "print");
    return OUTCOME_FAILED;
}

static Outcome enter(Repl *repl, const char *text, bool may_go_on) {
    Input input = input_read(repl->arena, text);
    if (input.is_unfinished && may_go_on) return OUTCOME_UNFINISHED;
    Outcome outcome = OUTCOME_FAILED;
    if (input.kind == INPUT_DEFINITIONS)
        outcome = define(repl, &input, may_go_on);
    else if (input.kind == INPUT_EXPRESSION)
        outcome = evaluate(repl, &input);
    else
        complain(repl->arena, "only `name = ...` and `name <- ...` last from one input to the next: use this "
                              "within one `do` block");
    repl->has_failed |= outcome == OUTCOME_FAILED;
    return outcome;
}

// Commands

static bool load_again(Repl *repl) {
    repl->watched.len = 0;
    if (repl->session.file) watch(repl, repl->session.file);
    bool is_loaded = define(repl, nullptr, false) == OUTCOME_DONE;
    if (!is_loaded && repl->session.definitions.len)
        complain(repl->arena, "if the errors are in what you entered, define it again, or `:clear` it");
    repl->has_failed |= !is_loaded;
    return is_loaded;
}

static void load(Repl *repl, const char *path) {
    if (*path && access(path, R_OK) != 0) {
        refuse_unreadable(repl->arena, path, errno);
        repl->has_failed = true;
        return;
    }
    if (*path) repl->session = (Session){path};
    if (load_again(repl) && repl->session.file)
        printf("loaded %s\n", printable(repl->arena, repl->session.file));
}

static bool has_saved_file(void *user) {
    return find_saved(user);
}

static void reload_saved(void *user) {
    Repl *repl = user;
    const Watched *saved = find_saved(repl);
    const char *path = saved ? saved->path : nullptr;
    if (path && load_again(repl)) printf("reloaded %s\n", printable(repl->arena, path));
    fflush(stdout);
}

static void show_type(Repl *repl, const char *text) {
    Typing typing = find_type(repl, &(Input){INPUT_EXPRESSION, text});
    if (typing.type) printf("%s :: %s\n", printable(repl->arena, text), typing.type);
    repl->has_failed |= !typing.type;
}

static void clear(Repl *repl, const char *) {
    repl->session.definitions.len = 0;
}

static void quit(Repl *repl, const char *) {
    repl->is_over = true;
}

static void enter_block(Repl *repl, const char *) {
    Buffer block = {.arena = repl->arena};
    const char *line;
    LineStatus status;
    while ((status = prompt_read(repl->prompt, "| ", &line)) == LINE_READ && strcmp(line, ":}") != 0)
        buffer_format(&block, "%s\n", line);
    if (status != LINE_INTERRUPTED) enter(repl, buffer_text(&block).bytes, false);
}

static void help(Repl *, const char *);

static const struct {
    const char *name, *operand, *summary;
    void (*run)(Repl *repl, const char *operand);
} COMMANDS[] = {
    {":type", "EXPRESSION", "show its type", show_type},
    {":load", "FILE", "start again from a file, and follow it as it is saved", load},
    {":reload", "", "check the loaded files again", load},
    {":clear", "", "forget the definitions that were entered", clear},
    {":{", "", "enter several lines as one, up to `:}`", enter_block},
    {":help", "", "list these", help},
    {":quit", "", "leave, as Ctrl-D does", quit},
};
enum { COMMAND_COUNT = sizeof COMMANDS / sizeof COMMANDS[0] };

static void help(Repl *, const char *) {
    puts("Enter an expression to print its value, or a definition to keep it. An empty line ends a block.");
    for (size_t i = 0; i < COMMAND_COUNT; i++)
        printf("  %-8s%-12s%s\n", COMMANDS[i].name, COMMANDS[i].operand, COMMANDS[i].summary);
}

// Any start of a command's name will do.
static void obey(Repl *repl, const char *line) {
    size_t length = strcspn(line, " \t");
    Suggestion suggestion = {.wanted = arena_format(repl->arena, "%.*s", (int)length, line), .best = nullptr};
    const char *operand = line + length + strspn(line + length, " \t");
    int operand_length = (int)strlen(operand);
    while (operand_length > 0 && strchr(" \t", operand[operand_length - 1]))
        operand_length--;
    for (size_t i = 0; i < COMMAND_COUNT; i++) {
        suggestion_offer(&suggestion, COMMANDS[i].name);
        if (length == 1 || strncmp(COMMANDS[i].name, line, length) != 0) continue;
        COMMANDS[i].run(repl, arena_format(repl->arena, "%.*s", operand_length, operand));
        return;
    }
    complain(repl->arena, "there is no command `%s`; did you mean `%s`?", suggestion.wanted,
             suggestion.best ? suggestion.best : ":help");
    repl->has_failed = true;
}

// Completion

static void offer_names(const Repl *repl, const char *word, StringList *offers) {
    Attempt attempt;
    bool is_open = attempt_open(&attempt, repl, nullptr, "");
    Context *context = attempt.compilation.context;
    const char *dot = strrchr(word, '.');
    AstName token = {dot ? symbol_intern(context->symbols, (Text){word, (size_t)(dot - word)}) : nullptr};
    MeaningList names = {};
    if (is_open)
        names = probe_names(probe_run(context, attempt.options.target, attempt.sources.merged,
                                      loader_interface(&attempt.compilation.loader), token));
    VEC_EACH (name, names)
        VEC_PUSH(repl->arena, offers,
                 arena_format(repl->arena, "%.*s%s", dot ? (int)(dot + 1 - word) : 0, word, name->name));
    context_destroy(context);
}

static StringList completions(void *user, const char *word) {
    const Repl *repl = user;
    StringList offers = {};
    for (size_t i = 0; *word == ':' && i < COMMAND_COUNT; i++)
        VEC_PUSH(repl->arena, &offers, COMMANDS[i].name);
    if (*word != ':') offer_names(repl, word, &offers);
    return offers;
}

// The loop

// Lines that wait for more. One that is indented never ends them, since the next may be too.
typedef struct {
    Buffer text;
    bool ends_indented;
} Pending;

static void submit(Repl *repl, Pending *pending, bool may_go_on) {
    if (may_go_on && pending->text.len && input_ends_within_text(pending->text.bytes)) return;
    if (pending->text.len && enter(repl, pending->text.bytes, may_go_on) != OUTCOME_UNFINISHED)
        *pending = (Pending){{repl->arena}};
}

static void take_line(Repl *repl, Pending *pending, const char *line) {
    if (pending->text.len && input_ends_within_text(pending->text.bytes)) {
        buffer_format(&pending->text, "%s\n", line);
        if (!pending->ends_indented) submit(repl, pending, true);
        return;
    }
    const char *start = line + strspn(line, " \t");
    bool is_indented = pending->text.len && start != line;
    if (!*start || (*start == ':' && !is_indented)) {
        submit(repl, pending, false);
        if (*start) obey(repl, start);
        return;
    }
    if (pending->ends_indented && !is_indented) submit(repl, pending, true);
    buffer_format(&pending->text, "%s\n", line);
    pending->ends_indented = is_indented;
    if (!is_indented) submit(repl, pending, true);
}

static void converse(Repl *repl) {
    Pending pending = {{repl->arena}};
    while (!repl->is_over) {
        fflush(stdout);
        const char *line;
        LineStatus status = prompt_read(repl->prompt, pending.text.len ? "| " : "> ", &line);
        reload_saved(repl);
        if (status == LINE_INTERRUPTED)
            pending = (Pending){{repl->arena}};
        else
            take_line(repl, &pending, status == LINE_READ ? line : ":quit");
    }
}

int run_repl(Compilation *compilation, const Request *request) {
    Repl repl = {compilation->context->arena, request};
    const char *path = request->options.path;
    if (path && access(path, R_OK) != 0) return refuse_unreadable(repl.arena, path, errno);
    if (!path) path = project_read(compilation->context, "").root;
    if (compilation->context->diags->errors) return STATUS_ERRORS;

    repl.prompt = prompt_open(repl.arena, (PromptHost){&repl, has_saved_file, reload_saved, completions});
    bool is_terminal = prompt_is_terminal(repl.prompt);
    if (is_terminal) puts("Cinch " CINCH_VERSION ". `:help` lists the commands.");
    if (path) load(&repl, path);
    converse(&repl);
    prompt_close(repl.prompt);
    return repl.has_failed && !is_terminal ? STATUS_ERRORS : STATUS_OK;
}
