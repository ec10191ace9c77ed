// The table of flags, and the reading of a command's words into a Request.
#include "cli/cli.h"

#include "base/suggest.h"
#include "driver/artifact.h"
#include "driver/link/link.h"
#include "driver/system/files.h"
#include "opt/profile.h"

#include <errno.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// FLAG(NAME, group, letter or 0, long name, its value, help)
// clang-format off
#define FLAGS(FLAG) \
    FLAG(OUTPUT,       WRITING, 'o', "output",         "FILE",   "where to write; `-` is standard output") \
    FLAG(EMIT,         OUTPUT,  0,   "emit",           "KIND",   "exe, obj, staticlib, sharedlib, module, header, core, llvm, asm, bin or hex") \
    FLAG(DEPFILE,      OUTPUT,  0,   "depfile",        "FILE",   "also write the files that were read, as a rule for Make") \
    FLAG(TIMINGS,      OUTPUT,  0,   "timings",        nullptr,  "show where the time went, by stage and by function") \
    FLAG(EVAL,         RUN,     0,   "eval",           nullptr,  "use the reference evaluator") \
    FLAG(JSON,         REPORT,  0,   "json",           nullptr,  "print the report as JSON") \
    FLAG(SUMMARY,      AIF,     0,   "summary",        nullptr,  "count the sites in each tier") \
    FLAG(MANIFEST,     AIF,     0,   "manifest",       nullptr,  "one stable row for each site") \
    FLAG(WHY,          AIF,     0,   "why",            "SITE",   "explain one site's tier") \
    FLAG(CHECKS,       PROVE,   0,   "checks",         nullptr,  "list the run-time checks that remain, and why") \
    FLAG(CERTIFICATE,  PROVE,   0,   "certificate",    "FILE",   "write every query there, as SMT-LIB") \
    FLAG(RECHECK,      PROVE,   0,   "recheck",        nullptr,  "put every query to cvc5 as well") \
    FLAG(HASH,         IFACE,   0,   "hash",           nullptr,  "print only the interface's hash") \
    FLAG(COMPARE,      IFACE,   0,   "compare",        "FILE",   "show what has changed since that source or saved interface") \
    FLAG(STANDARD,     SURVEY,  0,   "standard",       nullptr,  "also cover the whole standard library") \
    FLAG(CHECK,        FMT,     0,   "check",          nullptr,  "change nothing, and list the files that would change") \
    FLAG(LIB,          NEW,     0,   "lib",            nullptr,  "start a library, whose module is named after the folder") \
    FLAG(TOP,          PROFILE, 0,   "top",            "N",      "how many functions to list (10)") \
    FLAG(STACK,        SAFETY,  0,   "stack",          nullptr,  "give the most bytes of stack that each entry point takes") \
    FLAG(SARIF,        SAFETY,  0,   "sarif",          nullptr,  "print the facts and the failures as SARIF") \
    FLAG(TIMEOUT,      TEST,    0,   "timeout",        "SECONDS", "fail a test that runs longer (60); 0 is no limit") \
    FLAG(FILTER,       DRAW,    0,   "filter",         "KIND",   "draw only fsm, sup or app") \
    FLAG(DIAGRAM,      DRAW,    0,   "format",         "FORMAT", "text (the default) or mermaid") \
    FLAG(ONLY,         BINDGEN, 0,   "only",           "PREFIX", "take the names that start so, from any header that it includes") \
    FLAG(CHECKED,      BINDGEN, 0,   "checked",        nullptr,  "name the header in each import, so that every build checks it") \
    FLAG(GIT,          ADD,     0,   "git",            "URL",    "the package's repository") \
    FLAG(BRANCH,       ADD,     0,   "branch",         "NAME",   "follow that branch, and not the repository's default") \
    FLAG(TAG,          ADD,     0,   "tag",            "NAME",   "take that tag") \
    FLAG(REV,          ADD,     0,   "rev",            "HASH",   "take that commit") \
    FLAG(PATH,         ADD,     0,   "path",           "FOLDER", "the package's folder") \
    FLAG(STDIO,        LSP,     0,   "stdio",          nullptr,  "use standard input and output, as it always does") \
    FLAG(OPTIMISE,     COMPILE, 'O', "optimise",       "LEVEL",  "0, 2 (the default), or s for size") \
    FLAG(DEBUG,        COMPILE, 'g', "debug",          nullptr,  "add debugging information") \
    FLAG(VERIFY,       COMPILE, 0,   "verify",         nullptr,  "account for every allocation as the program runs") \
    FLAG(TARGET,       TARGETED, 0,   "target",         "NAME",   "the target to build for") \
    FLAG(BOARD,        BOARD,   0,   "board",          "NAME",   "a microcontroller: mps2-an385, mps2-an386 or riscv-virt") \
    FLAG(SEMIHOSTING,  COMPILE, 0,   "semihosting",    nullptr,  "let an image print and exit through a debugger") \
    FLAG(SCRIPT,       COMPILE, 0,   "linker-script",  "FILE",   "lay out an image by that script") \
    FLAG(WORLD,        DEPLOY,  0,   "world",          "FILE",   "the WIT world of a component") \
    FLAG(FREESTANDING, COMPILE, 0,   "freestanding",   nullptr,  "make an object that needs no C library") \
    FLAG(RECORD,       COMPILE, 0,   "record-profile", nullptr,  "make a program that records its profile as it runs") \
    FLAG(PGO,          COMPILE, 0,   "pgo",            nullptr,  "optimise by the recorded profile") \
    FLAG(THRESHOLD,    ANY,     0,   "pgo-threshold",  "SHARE",  "the share of the cost that counts as hot (0.8)") \
    FLAG(BUDGET,       COMPILE, 0,   "monomorph-budget", "N",    "how many clones a generic function may have (16)") \
    FLAG(SHARE_ALL,    COMPILE, 0,   "no-monomorphise", nullptr, "share the code of every generic function") \
    FLAG(LIBRARY,      COMPILE, 'l', "library",        "NAME",   "link a C library") \
    FLAG(LIBRARY_PATH, COMPILE, 'L', "library-path",   "FOLDER", "look for libraries there too") \
    FLAG(INCLUDE_PATH, HEADERS, 'I', "include-path",   "FOLDER", "look for C headers there too") \
    FLAG(DEFINE,       HEADERS, 'D', "define",         "MACRO",  "define a macro in C files and headers") \
    FLAG(WARN,         COMPILE, 0,   "warn",           "CODE",   "turn on an optional warning: could-pack") \
    FLAG(FORMAT,       ANY,     0,   "message-format", "FORMAT", "diagnostics as text (the default) or json") \
    FLAG(VERBOSE,      COMPILE, 'v', "verbose",        nullptr,  "name each module as it is checked") \
    FLAG(HELP,         ALWAYS,  'h', "help",           nullptr,  "print this")
// clang-format on

typedef enum {
#define FLAG(NAME, ...) FLAG_##NAME,
    FLAGS(FLAG)
#undef FLAG
} FlagId;

static const Flag ALL_FLAGS[] = {
#define FLAG(NAME, group, ...) {FLAGS_##group, __VA_ARGS__},
    FLAGS(FLAG)
#undef FLAG
};

// getopt_long returns OPERAND for a word that is no flag, and FIRST_LONG plus its id for a long flag.
enum { FLAG_COUNT = sizeof ALL_FLAGS / sizeof ALL_FLAGS[0], OPERAND = 1, FIRST_LONG = 256 };

enum { DEFAULT_TOP = 10, DEFAULT_TIMEOUT = 60 };

typedef struct {
    Arena *arena;
    const Command *command;
    Request *request;
} Parser;

static bool is_for(const Flag *flag, const Command *command) {
    return flag->group == FLAGS_ALWAYS || flag->group & command->groups;
}

const Flag *flag_after(const Flag *flag, const Command *command) {
    for (flag = flag ? flag + 1 : ALL_FLAGS; flag < ALL_FLAGS + FLAG_COUNT; flag++)
        if (!command || is_for(flag, command)) return flag;
    return nullptr;
}

void print_flags(const Command *command) {
    for (const Flag *flag = nullptr; (flag = flag_after(flag, command));) {
        int width = flag->letter ? printf("  -%c, ", flag->letter) : printf("      ");
        width += printf("--%s %s", flag->name, flag->value ? flag->value : "");
        printf("%*s%s\n", 31 - width, "", flag->help);
    }
}

// Finds the value among the flag's choices.
static bool choose(const Parser *parser, FlagId flag, const char *value, size_t *index) {
    Buffer choices = {.arena = parser->arena};
    for (*index = 0; flag_choice(&ALL_FLAGS[flag], *index); ++*index) {
        if (strcmp(flag_choice(&ALL_FLAGS[flag], *index), value) == 0) return true;
        buffer_format(&choices, "%s%s",
                      *index == 0                                 ? ""
                      : flag_choice(&ALL_FLAGS[flag], *index + 1) ? ", "
                                                                  : " or ",
                      flag_choice(&ALL_FLAGS[flag], *index));
    }
    return complain(parser->arena, "`--%s` takes %s, not `%s`", ALL_FLAGS[flag].name,
                    buffer_text(&choices).bytes, value);
}

static const char *artifact_choice(size_t index) {
    return artifact_name((Artifact)(ARTIFACT_EXECUTABLE + index));
}

static const char *target_choice(size_t index) {
    if (target_at(index)) return target_at(index)->name;
    return target_at(index - 1) ? "native" : nullptr;
}

static const char *level_choice(size_t index) {
    return (const char *[]){"0", "2", "s", nullptr}[index];
}

static const char *board_choice(size_t index) {
    return board_at(index).name;
}

static const char *format_choice(size_t index) {
    return (const char *[]){"text", "json", nullptr}[index];
}

static const char *filter_choice(size_t index) {
    return index <= CONTAINER_APP ? container_keyword((ContainerKind)index) : nullptr;
}

static const char *diagram_choice(size_t index) {
    return (const char *[]){"text", "mermaid", nullptr}[index];
}

static const char *warning_choice(size_t index) {
    return (const char *[]){"could-pack", nullptr}[index];
}

const char *flag_choice(const Flag *flag, size_t index) {
    static const char *(*const CHOICES[FLAG_COUNT])(size_t) = {
        [FLAG_EMIT] = artifact_choice, [FLAG_OPTIMISE] = level_choice, [FLAG_TARGET] = target_choice,
        [FLAG_WARN] = warning_choice,  [FLAG_FILTER] = filter_choice,  [FLAG_DIAGRAM] = diagram_choice,
        [FLAG_FORMAT] = format_choice, [FLAG_BOARD] = board_choice};
    return CHOICES[flag - ALL_FLAGS] ? CHOICES[flag - ALL_FLAGS](index) : nullptr;
}

static bool pass_to_cc(const Parser *parser, StringList *list, FlagId flag, const char *value) {
    VEC_PUSH(parser->arena, list, arena_format(parser->arena, "-%c%s", ALL_FLAGS[flag].letter, value));
    return true;
}

static bool read_count(const Parser *parser, FlagId flag, const char *value, uint32_t *count) {
    unsigned long long number = strtoull(value, nullptr, 10);
    *count = (uint32_t)number;
    return (value[strspn(value, "0123456789")] == 0 && number <= UINT32_MAX)
           || complain(parser->arena, "`--%s` takes a whole number from 0 to %u, not `%s`",
                       ALL_FLAGS[flag].name, UINT32_MAX, value);
}

static bool read_share(const Parser *parser, FlagId flag, const char *value, double *share) {
    char *end = nullptr;
    *share = strtod(value, &end);
    return (*end == 0 && *share >= 0 && *share <= 1)
           || complain(parser->arena, "`--%s` takes a share from 0 to 1, such as 0.9, not `%s`",
                       ALL_FLAGS[flag].name, value);
}

static bool apply_flag(const Parser *parser, FlagId flag, const char *value) {
    Request *request = parser->request;
    Options *options = &request->options;
    size_t index = 0;
    bool valid = true;
    // clang-format off
    switch (flag) {
    case FLAG_OUTPUT:       options->output = value; break;
    case FLAG_WORLD:        options->world = value; break;
    case FLAG_SEMIHOSTING:  options->semihosting = true; break;
    case FLAG_SCRIPT:       options->linker_script = value; break;
    case FLAG_DEPFILE:      options->depfile = value; break;
    case FLAG_TIMINGS:      request->timings = true; break;
    case FLAG_EVAL:         request->evaluate = true; break;
    case FLAG_JSON:         request->json = true; break;
    case FLAG_SUMMARY:      request->summary = true; break;
    case FLAG_MANIFEST:     request->manifest = true; break;
    case FLAG_CHECKS:       request->checks = true; break;
    case FLAG_STANDARD:     options->examines_standard = true; break;
    case FLAG_STACK:        request->stack = true; break;
    case FLAG_SARIF:        request->sarif = true; break;
    case FLAG_WHY:          request->why = value; break;
    case FLAG_CERTIFICATE:  request->certificate = value; break;
    case FLAG_RECHECK:      request->recheck = true; break;
    case FLAG_CHECK:        request->check = true; break;
    case FLAG_ONLY:         VEC_PUSH(parser->arena, &request->prefixes, value); break;
    case FLAG_CHECKED:      request->is_checked = true; break;
    case FLAG_GIT:          request->git.url = value; break;
    case FLAG_PATH:         request->package_path = value; break;
    case FLAG_STDIO:        break;
    case FLAG_LIB:          request->library = true; break;
    case FLAG_HASH:         request->hash = true; break;
    case FLAG_COMPARE:      request->compare = value; break;
    case FLAG_DEBUG:        options->debug_info = true; break;
    case FLAG_VERIFY:       options->verify = true; break;
    case FLAG_FREESTANDING: options->freestanding = true; break;
    case FLAG_RECORD:       options->record_profile = true; break;
    case FLAG_PGO:          options->pgo = true; break;
    case FLAG_SHARE_ALL:    options->no_monomorphise = true; break;
    case FLAG_VERBOSE:      request->verbose = true; break;
    case FLAG_HELP:         request->help = true; break;
    // clang-format on
    case FLAG_LIBRARY:
    case FLAG_LIBRARY_PATH:
        return pass_to_cc(parser, &options->link_inputs, flag, value);
    case FLAG_INCLUDE_PATH:
    case FLAG_DEFINE:
        return pass_to_cc(parser, &options->c_flags, flag, value);
    case FLAG_BRANCH:
    case FLAG_TAG:
    case FLAG_REV:
        request->git.choice = flag == FLAG_BRANCH ? GIT_BRANCH : flag == FLAG_TAG ? GIT_TAG : GIT_REV;
        request->git.reference = value;
        request->git_choices++;
        break;
    case FLAG_TIMEOUT:
        return read_count(parser, flag, value, &request->timeout);
    case FLAG_TOP:
        return read_count(parser, flag, value, &request->top);
    case FLAG_BUDGET:
        return options->has_monomorph_budget = read_count(parser, flag, value, &options->monomorph_budget);
    case FLAG_THRESHOLD:
        return read_share(parser, flag, value, &options->hot_threshold);
    case FLAG_EMIT:
        valid = choose(parser, flag, value, &index);
        options->artifact = (Artifact)(ARTIFACT_EXECUTABLE + index);
        break;
    case FLAG_OPTIMISE:
        valid = choose(parser, flag, value, &index);
        options->optimisation = index ? 2 : 0;
        options->for_size = index == 2;
        break;
    case FLAG_BOARD:
        valid = choose(parser, flag, value, &index);
        options->board = board_at(index);
        break;
    case FLAG_TARGET:
        options->target = find_target(parser->arena, value);
        valid = options->names_target = options->target != nullptr;
        break;
    case FLAG_FILTER:
        valid = request->diagram.is_filtered = choose(parser, flag, value, &index);
        request->diagram.only = (ContainerKind)index;
        break;
    case FLAG_DIAGRAM:
        valid = choose(parser, flag, value, &index);
        request->diagram.mermaid = index == 1;
        break;
    case FLAG_WARN:
        valid = options->warn_could_pack = choose(parser, flag, value, &index);
        break;
    case FLAG_FORMAT:
        valid = choose(parser, flag, value, &index);
        request->json_messages = index == 1;
        break;
    }
    return valid;
}

static bool is_link_input(const char *path) {
    return is_c_source(path) || path_ends_with(path, ".o") || path_ends_with(path, ".a")
           || path_ends_with(path, ".so") || strstr(basename(path), ".so.");
}

static bool add_word(const Parser *parser, const char *word) {
    const Command *command = parser->command;
    StringList *words = &parser->request->words;
    if (command->takes == TAKES_NOTHING || (command->takes == TAKES_WORD && words->len))
        return complain(parser->arena, "`%s` is one word too many; usage: cinch %s %s", word, command->name,
                        command->operands);
    VEC_PUSH(parser->arena, words, word);
    return true;
}

static bool add_operand(const Parser *parser, const char *word) {
    Takes takes = parser->command->takes;
    if (takes != TAKES_PROGRAM && takes != TAKES_ANY_PROGRAM) return add_word(parser, word);
    Options *options = &parser->request->options;
    if (!path_ends_with(word, ".cinch") && is_link_input(word)) {
        if (access(word, R_OK) != 0)
            return complain(parser->arena, "cannot read `%s`: %s", word, strerror(errno));
        VEC_PUSH(parser->arena, &options->link_inputs,
                 word[0] == '-' ? arena_format(parser->arena, "./%s", word) : word);
        return true;
    }
    if (!options->path) {
        options->path = word;
        return true;
    }
    bool is_argument = parser->command->groups & FLAGS_RUN && !path_ends_with(word, ".cinch");
    return complain(parser->arena, "`%s` is one file too many: %s", word,
                    is_argument ? "put the program's arguments after `--`"
                                : "name the root file, which imports the others");
}

static bool refuse_unknown_flag(const Parser *parser, const char *word) {
    if (optopt >= FIRST_LONG)
        return complain(parser->arena, "`--%s` takes no value", ALL_FLAGS[optopt - FIRST_LONG].name);
    if (optopt) word = arena_format(parser->arena, "-%c", optopt);
    const char *advice = habit_advice(word);
    if (advice) return complain(parser->arena, "there is no flag `%s`; %s", word, advice);
    const char *name = word + strspn(word, "-");
    Suggestion suggestion = {.wanted = arena_format(parser->arena, "%.*s", (int)strcspn(name, "="), name)};
    for (size_t i = 0; i < FLAG_COUNT; i++)
        if (is_for(&ALL_FLAGS[i], parser->command)) suggestion_offer(&suggestion, ALL_FLAGS[i].name);
    if (suggestion.best)
        return complain(parser->arena, "there is no flag `%s`; did you mean `--%s`?", word, suggestion.best);
    return complain(parser->arena, "there is no flag `%s`; `cinch help %s` lists them", word,
                    parser->command->name);
}

static bool take_flag(const Parser *parser, int code, const char *word) {
    if (code == OPERAND) return add_operand(parser, optarg);
    if (code == ':') return complain(parser->arena, "`%s` needs a value", word);
    for (FlagId id = 0; id < (FlagId)FLAG_COUNT; id++) {
        const Flag *flag = &ALL_FLAGS[id];
        if (code != flag->letter && code != FIRST_LONG + (int)id) continue;
        if (!is_for(flag, parser->command))
            return complain(parser->arena, "`cinch %s` does not take `--%s`", parser->command->name,
                            flag->name);
        if (flag->value && !optarg[0]) return complain(parser->arena, "`--%s` needs a value", flag->name);
        return apply_flag(parser, id, optarg);
    }
    return refuse_unknown_flag(parser, word);
}

static bool check_request(const Parser *parser) {
    const Request *request = parser->request;
    const Options *options = &request->options;
    const char *name = parser->command->name;
    if (options->record_profile && (request->evaluate || options->freestanding))
        return complain(
            parser->arena,
            "`--record-profile` needs native code and an operating system, so it cannot go with `--%s`",
            request->evaluate ? "eval" : "freestanding");
    if (parser->command->takes == TAKES_WORD && !request->words.len)
        return complain(parser->arena, "usage: cinch %s %s", name, parser->command->operands);
    if (request->summary + request->manifest + (request->why != nullptr) > 1)
        return complain(parser->arena, "choose one of `--summary`, `--manifest` and `--why`");
    if (request->checks && (request->recheck || request->certificate))
        return complain(parser->arena, "`--checks` cannot go with `--recheck` or `--certificate`");
    bool stands_alone = options->verify || options->freestanding || parser->command->groups & FLAGS_RUN
                        || options->artifact == ARTIFACT_EXECUTABLE;
    if (options->world && stands_alone)
        return complain(
            parser->arena,
            "`--world` makes a component for a host to call: it cannot be run, verified or freestanding");
    bool runs_here = request->evaluate || parser->command->run == run_repl;
    if (runs_here && (options->board.target || options->target->is_bare))
        return complain(parser->arena, "the evaluator and the prompt run on this machine, not on a board");
    if (request->hash && request->compare)
        return complain(parser->arena, "choose one of `--hash` and `--compare`");
    bool hosted = options->verify || parser->command->groups & (FLAGS_RUN | FLAGS_TEST)
                  || options->artifact == ARTIFACT_EXECUTABLE || options->artifact == ARTIFACT_SHARED_LIBRARY;
    if (options->freestanding && hosted)
        return complain(
            parser->arena,
            "`--freestanding` makes an object for you to link: it cannot be run, verified or shared");
    return true;
}

bool request_parse(Arena *arena, const Command *command, int argc, char **argv, Request *request) {
    const char *verify_core = getenv("CINCH_VERIFY_CORE");
    const char *encoding = getenv("CINCH_ENCODING");
    *request = (Request){.top = DEFAULT_TOP,
                         .timeout = DEFAULT_TIMEOUT,
                         .options = {.target = target_default(),
                                     .optimisation = command->run == run_debug ? 0 : 2,
                                     .debug_info = command->run == run_debug,
                                     .hot_threshold = DEFAULT_HOT_THRESHOLD,
                                     .verify_core = verify_core && *verify_core == '1',
                                     .encoding = !encoding          ? ENCODING_ANY
                                                 : *encoding == 'b' ? ENCODING_BITS
                                                                    : ENCODING_INTEGERS,
                                     .hint_seed = getenv("CINCH_SCRAMBLE_HINTS")}};
    Parser parser = {arena, command, request};

    // The leading `-` keeps operands in their order, which matters to the linker.
    Buffer letters = {.arena = arena};
    buffer_string(&letters, "-:");
    struct option long_flags[FLAG_COUNT + 1] = {};
    for (int i = 0; i < FLAG_COUNT; i++) {
        const Flag *flag = &ALL_FLAGS[i];
        long_flags[i] = (struct option){flag->name, flag->value ? required_argument : no_argument, nullptr,
                                        FIRST_LONG + i};
        if (flag->letter) buffer_format(&letters, "%c%s", flag->letter, flag->value ? ":" : "");
    }
    optind = 0; // Forgets any earlier command line.
    for (int code; (code = getopt_long(argc, argv, letters.bytes, long_flags, nullptr)) != -1;)
        if (!take_flag(&parser, code, argv[optind - 1])) return false;

    for (int i = optind; i < argc; i++) {
        if (command->groups & FLAGS_RUN && (request->options.path || !path_ends_with(argv[i], ".cinch")))
            VEC_PUSH(arena, &request->arguments, argv[i]);
        else if (!add_operand(&parser, argv[i]))
            return false;
    }
    return request->help || check_request(&parser);
}
