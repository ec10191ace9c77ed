#include "driver/project/project.h"

#include "base/suggest.h"
#include "driver/project/git.h"
#include "driver/project/packages.h"
#include "driver/project/toml_source.h"
#include "driver/system/files.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const char CODE[] = "project-file", DEPENDENCY[] = "dependencies.NAME";
enum { PROJECT_MAX_BYTES = 1 << 20 };

typedef struct {
    Context *context;
    Arena *arena;
    SourceId source;
    const char *fence; // Null, or the folder that no path may leave.
    ProjectFile file;
    Dependency dependency; // The one that is being read, unless its name is null.
    uint32_t errors_before_it;
    Span board, flash, ram, stack, heap; // Where each is given.
} Reader;

static Span span_of(const Reader *reader, TomlPlace start, TomlPlace end) {
    return toml_span(reader->context->sources, reader->source, start, end);
}

DIAG_FORMAT(3)
static Diag *refuse_value(const Reader *reader, const TomlEntry *entry, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const char *message = arena_vformat(reader->arena, format, arguments);
    va_end(arguments);
    return diag_error(reader->context->diags, CODE, span_of(reader, entry->value_start, entry->value_end),
                      "%s", message);
}

// Values

// No path that it gives can be taken for a flag.
static const char *path_in(const Reader *reader, const char *written) {
    const char *folder = written[0] == '/' ? "" : reader->file.project.folder;
    return arena_format(reader->arena, "%s%s", !*folder && written[0] == '-' ? "./" : folder, written);
}

static void require_within_fence(const Reader *reader, const TomlEntry *entry, const char *path) {
    if (reader->fence && !path_stays_within(path, reader->fence))
        refuse_value(reader, entry, "a package from git can name only its own files");
}

static const char *existing_file(const Reader *reader, const TomlEntry *entry) {
    const char *path = path_in(reader, entry->string);
    if (!file_exists(path))
        refuse_value(reader, entry, "there is no file `%s`", path);
    else
        require_within_fence(reader, entry, path);
    return path;
}

static const char *existing_folder(const Reader *reader, const TomlEntry *entry) {
    const char *path = path_in(reader, strcmp(entry->string, ".") == 0 ? "" : entry->string);
    if (!folder_exists(path))
        refuse_value(reader, entry, "there is no folder `%s`", path);
    else
        require_within_fence(reader, entry, path);
    return !*path || path_ends_with(path, "/") ? path : arena_format(reader->arena, "%s/", path);
}

static void read_format(Reader *reader, const TomlEntry *entry) {
    if (entry->integer == 1) return;
    diag_help(refuse_value(reader, entry, "this compiler reads only `format = 1`"), "use a later compiler");
}

bool project_name_is_valid(const char *name) {
    return name[0] && name[0] != '.' && name[0] != '-' && !strchr(name, '/');
}

static void read_name(Reader *reader, const TomlEntry *entry) {
    reader->file.project.name = arena_format(reader->arena, "%s", entry->string);
    if (!project_name_is_valid(entry->string))
        refuse_value(reader, entry,
                     "the name is a file's: it has no `/`, and starts with neither `.` nor `-`");
}

static void read_version(Reader *reader, const TomlEntry *entry) {
    reader->file.project.version = arena_format(reader->arena, "%s", entry->string);
}

static void read_root(Reader *reader, const TomlEntry *entry) {
    reader->file.project.root = existing_file(reader, entry);
}

static void read_source_folder(Reader *reader, const TomlEntry *entry) {
    VEC_PUSH(reader->arena, &reader->file.project.sources, existing_folder(reader, entry));
}

static void read_tests(Reader *reader, const TomlEntry *entry) {
    reader->file.project.tests = existing_folder(reader, entry);
}

static void read_dependency(Reader *reader, const TomlEntry *entry) {
    uint32_t errors = reader->context->diags->errors;
    const char *folder = existing_folder(reader, entry);
    reader->dependency.folder = folder;
    if (!file_exists(arena_format(reader->arena, "%s" PROJECT_FILE, folder))
        && reader->context->diags->errors == errors)
        diag_help(refuse_value(reader, entry, "`%s` has no " PROJECT_FILE, folder),
                  "for a plain folder of modules, use `sources` under `[package]`");
}

static void read_git(Reader *reader, const TomlEntry *entry) {
    const char *fault = git_url_fault(entry->string);
    if (!fault && reader->fence && git_url_is_relative(entry->string))
        fault = "a package from git has no folders beside it";
    if (fault) refuse_value(reader, entry, "this cannot be a repository's URL: %s", fault);
    reader->dependency.git.url = arena_format(reader->arena, "%s", entry->string);
}

static void read_git_choice(Reader *reader, const TomlEntry *entry) {
    GitSource *git = &reader->dependency.git;
    if (git->reference)
        refuse_value(reader, entry, "a dependency has at most one of `branch`, `tag` and `rev`");
    for (git->choice = GIT_BRANCH; strcmp(git_choice_key(git->choice), entry->key) != 0;)
        git->choice++;
    git->reference = arena_format(reader->arena, "%s", entry->string);
    const char *fault = git_reference_fault(git->choice, git->reference);
    if (fault) refuse_value(reader, entry, "this cannot be a %s: %s", entry->key, fault);
}

static void read_c_source(Reader *reader, const TomlEntry *entry) {
    VEC_PUSH(reader->arena, &reader->file.project.c_sources, existing_file(reader, entry));
}

static void add_flag(const Reader *reader, StringList *flags, const char *flag, const char *value) {
    VEC_PUSH(reader->arena, flags, arena_format(reader->arena, "%s%s", flag, *value ? value : "."));
}

static void read_include_path(Reader *reader, const TomlEntry *entry) {
    add_flag(reader, &reader->file.project.c_flags, "-I", existing_folder(reader, entry));
}

static void read_define(Reader *reader, const TomlEntry *entry) {
    add_flag(reader, &reader->file.project.c_flags, "-D", entry->string);
}

static void read_library(Reader *reader, const TomlEntry *entry) {
    add_flag(reader, &reader->file.project.libraries, "-l", entry->string);
}

static void read_library_path(Reader *reader, const TomlEntry *entry) {
    add_flag(reader, &reader->file.project.libraries, "-L", existing_folder(reader, entry));
}

static void read_monomorph_budget(Reader *reader, const TomlEntry *entry) {
    reader->file.project.has_monomorph_budget = true;
    reader->file.project.monomorph_budget = (uint32_t)entry->integer;
    if (entry->integer < 0 || entry->integer > UINT32_MAX)
        refuse_value(reader, entry, "`monomorph_budget` takes a whole number from 0 to %u", UINT32_MAX);
}

// The board

enum : uint64_t {
    ADDRESS_SPACE = 1ULL << 32,
    MEMORY_STEP = 8,
    VECTOR_TABLE_ALIGNMENT = 128,
    DEFAULT_STACK = 4096
};

static void read_board_target(Reader *reader, const TomlEntry *entry) {
    const Target *target = reader->file.project.board.target = target_find(entry->string);
    if (!target || !target->is_bare)
        refuse_value(reader, entry, "a board's target is `cortex-m3`, `cortex-m4f` or `riscv32`");
}

static void read_board_number(Reader *reader, const TomlEntry *entry) {
    Board *board = &reader->file.project.board;
    Span span = span_of(reader, entry->value_start, entry->value_end);
    uint64_t number = (uint64_t)entry->integer;
    if (number >= ADDRESS_SPACE || number % MEMORY_STEP)
        refuse_value(reader, entry, "`%s` takes a multiple of 8, from 0 to 0xFFFFFFF8", entry->key);
    if (strcmp(entry->table, "board") == 0) {
        bool is_stack = strcmp(entry->key, "stack") == 0;
        *(is_stack ? &board->stack : &board->heap) = number;
        *(is_stack ? &reader->stack : &reader->heap) = span;
        return;
    }
    bool is_flash = strcmp(entry->table, "board.flash") == 0, is_origin = strcmp(entry->key, "origin") == 0;
    Memory *memory = is_flash ? &board->flash : &board->ram;
    *(is_origin ? &memory->origin : &memory->size) = number;
    if (is_origin) *(is_flash ? &reader->flash : &reader->ram) = span;
}

static void check_board(Reader *reader) {
    Diags *diags = reader->context->diags;
    Board *board = &reader->file.project.board;
    Memory flash = board->flash, ram = board->ram;
    if (!reader->stack.source)
        board->stack = ram.size / 2 < DEFAULT_STACK ? ram.size / 16 * 8 : DEFAULT_STACK;
    if (!board->target || !reader->flash.source || !reader->ram.source || !flash.size || !ram.size) {
        diag_help(
            diag_error(diags, CODE, reader->board, "a board needs a `target`, a `flash` and a `ram`"),
            "write them as in `target = \"cortex-m3\"` and `ram = { origin = 0x20000000, size = 65536 }`");
    } else if (flash.origin + flash.size > ADDRESS_SPACE || ram.origin + ram.size >= ADDRESS_SPACE) {
        diag_error(diags, CODE, flash.origin + flash.size > ADDRESS_SPACE ? reader->flash : reader->ram,
                   "this memory goes past the last address");
    } else if (memory_holds(flash, ram.origin) || memory_holds(ram, flash.origin)) {
        Diag *diag = diag_error(diags, CODE, reader->ram, "the RAM overlaps the flash");
        diag_label(diag, reader->flash, "the flash goes from here up to 0x%jX",
                   (uintmax_t)(flash.origin + flash.size));
        diag_help(diag, "compare each `origin` and `size` with the chip's data sheet");
    } else if (flash.origin % VECTOR_TABLE_ALIGNMENT) {
        diag_error(diags, CODE, reader->flash,
                   "the flash starts with the vector table, so at a multiple of 128");
    } else if (board->stack + board->heap > ram.size) {
        Diag *diag = diag_error(diags, CODE, board->heap > board->stack ? reader->heap : reader->stack,
                                "the stack and the heap take %ju bytes, but the RAM has %ju",
                                (uintmax_t)(board->stack + board->heap), (uintmax_t)ram.size);
        diag_help(diag, "leave room for the static variables too");
    }
}

// Keys

// An array is one of strings, and `read` is given each of them.
static const struct Key {
    const char *table, *name;
    TomlKind kind;
    void (*read)(Reader *reader, const TomlEntry *entry);
    const char *example;
} KEYS[] = {
    {"", "format", TOML_INTEGER, read_format, "1"},
    {"", "package", TOML_TABLE},
    {"", "dependencies", TOML_TABLE},
    {"", "c", TOML_TABLE},
    {"", "compiler", TOML_TABLE},
    {"", "board", TOML_TABLE},
    {"board", "target", TOML_STRING, read_board_target, "\"cortex-m3\""},
    {"board", "flash", TOML_TABLE, nullptr, "{ origin = 0x08000000, size = 65536 }"},
    {"board", "ram", TOML_TABLE, nullptr, "{ origin = 0x20000000, size = 20480 }"},
    {"board", "stack", TOML_INTEGER, read_board_number, "4096"},
    {"board", "heap", TOML_INTEGER, read_board_number, "8192"},
    {"board.flash", "origin", TOML_INTEGER, read_board_number, "0x08000000"},
    {"board.flash", "size", TOML_INTEGER, read_board_number, "65536"},
    {"board.ram", "origin", TOML_INTEGER, read_board_number, "0x20000000"},
    {"board.ram", "size", TOML_INTEGER, read_board_number, "20480"},
    {"package", "name", TOML_STRING, read_name, "\"shop\""},
    {"package", "version", TOML_STRING, read_version, "\"0.1.0\""},
    {"package", "root", TOML_STRING, read_root, "\"src/Main.cinch\""},
    {"package", "sources", TOML_ARRAY, read_source_folder, "[\"src\"]"},
    {"package", "tests", TOML_STRING, read_tests, "\"tests\""},
    {DEPENDENCY, "path", TOML_STRING, read_dependency, "\"../geometry\""},
    {DEPENDENCY, "git", TOML_STRING, read_git, "\"https://example.com/geometry.git\""},
    {DEPENDENCY, "branch", TOML_STRING, read_git_choice, "\"main\""},
    {DEPENDENCY, "tag", TOML_STRING, read_git_choice, "\"v1.0\""},
    {DEPENDENCY, "rev", TOML_STRING, read_git_choice, "\"4f2a9c1\""},
    {"c", "sources", TOML_ARRAY, read_c_source, "[\"c/clock.c\"]"},
    {"c", "include_paths", TOML_ARRAY, read_include_path, "[\"c\"]"},
    {"c", "defines", TOML_ARRAY, read_define, "[\"LEVEL=2\"]"},
    {"c", "libraries", TOML_ARRAY, read_library, "[\"z\"]"},
    {"c", "library_paths", TOML_ARRAY, read_library_path, "[\"vendor/lib\"]"},
    {"compiler", "monomorph_budget", TOML_INTEGER, read_monomorph_budget, "32"},
};

enum { KEY_COUNT = sizeof KEYS / sizeof KEYS[0] };

static bool is_in_table(const struct Key *key, const TomlEntry *entry) {
    bool is_dependency = strncmp(entry->table, DEPENDENCY, strlen("dependencies.")) == 0;
    return strcmp(key->table, is_dependency ? DEPENDENCY : entry->table) == 0;
}

static void report_unknown(const Reader *reader, const TomlEntry *entry, Span span) {
    Diag *diag = *entry->table ? diag_error(reader->context->diags, CODE, span, "`[%s]` has no key `%s`",
                                            entry->table, entry->key)
                               : diag_error(reader->context->diags, CODE, span,
                                            PROJECT_FILE " has no table or key `%s`", entry->key);
    Suggestion suggestion = {.wanted = entry->key};
    Buffer known = {.arena = reader->arena};
    for (const struct Key *key = KEYS; key < KEYS + KEY_COUNT; key++) {
        if (is_in_table(key, entry)) {
            suggestion_offer(&suggestion, key->name);
            buffer_format(&known, key->example ? "%s`%s`" : "%s`[%s]`", known.len ? ", " : "", key->name);
        } else if (strcmp(key->name, entry->key) == 0 && *key->table) {
            diag_help(diag, "put it under `[%s]`", key->table);
        }
    }
    diag_note(diag, "here it may have %s", buffer_text(&known).bytes);
    diag_suggest(diag, span, suggestion.best);
}

static bool read_value(Reader *reader, const struct Key *key, const TomlEntry *entry) {
    static const char *const KINDS[] = {[TOML_TABLE] = "a table",
                                        [TOML_INTEGER] = "a whole number",
                                        [TOML_STRING] = "a string that is not empty",
                                        [TOML_ARRAY] = "a list of strings that are not empty"};
    if (entry->kind != (entry->is_item ? TOML_STRING : key->kind) || (entry->string && !*entry->string)) {
        Diag *diag = refuse_value(reader, entry, "`%s` takes %s", key->name, KINDS[key->kind]);
        if (key->example)
            diag_help(diag, "write it as in `%s = %s`", key->name, key->example);
        else
            diag_help(diag, "write `[%s]` on a line of its own", key->name);
        return false;
    }
    if (entry->kind == TOML_TABLE || entry->kind == TOML_ARRAY) return true;
    key->read(reader, entry);
    return false;
}

static void finish_dependency(Reader *reader) {
    Diags *diags = reader->context->diags;
    Dependency dependency = reader->dependency;
    reader->dependency = (Dependency){};
    if (!dependency.name) return;
    if (!dependency.folder && !dependency.git.url)
        diag_help(diag_error(diags, CODE, dependency.span, "this dependency has no `path` and no `git`"),
                  "write it as in `geometry = { path = \"../geometry\" }`");
    else if (dependency.folder && (dependency.git.url || dependency.git.reference))
        diag_error(diags, CODE, dependency.span,
                   "a dependency with a `path` has no `git`, `branch`, `tag` or `rev`");
    else if (!dependency.folder && !is_package_name(dependency.name))
        diag_error(diags, CODE, dependency.span,
                   "a git dependency's name is letters, digits, `-` and `_`, and starts with a letter");
    else if (diags->errors == reader->errors_before_it)
        VEC_PUSH(reader->arena, &reader->file.dependencies, dependency);
}

static bool read_entry(void *user, const TomlEntry *entry) {
    Reader *reader = user;
    Span span = span_of(reader, entry->key_start, entry->key_end);
    if (!*entry->table && strcmp(entry->key, "board") == 0) reader->board = span;
    if (strcmp(entry->table, "dependencies") == 0) {
        finish_dependency(reader);
        reader->dependency = (Dependency){arena_format(reader->arena, "%s", entry->key), span};
        reader->errors_before_it = reader->context->diags->errors;
        return entry->kind == TOML_TABLE;
    }
    for (const struct Key *key = KEYS; key < KEYS + KEY_COUNT; key++)
        if (is_in_table(key, entry) && strcmp(key->name, entry->key) == 0)
            return read_value(reader, key, entry);
    report_unknown(reader, entry, span);
    return false;
}

static void report_syntax(void *user, TomlPlace place, const char *message) {
    const Reader *reader = user;
    Diag *diag = diag_error(reader->context->diags, CODE,
                            span_of(reader, place, (TomlPlace){place.line, place.column + 1}),
                            "this is not valid TOML");
    diag_note(diag, "%s", message);
}

// Files

const char *project_find(Arena *arena, const char *folder) {
    for (struct stat below = {}, here;; below = here, folder = folder_above(arena, folder)) {
        if (stat(*folder ? folder : ".", &here) != 0) return nullptr;
        if (here.st_dev == below.st_dev && here.st_ino == below.st_ino) return nullptr;
        if (access(arena_format(arena, "%s" PROJECT_FILE, folder), F_OK) == 0) return folder;
    }
}

static void choose_defaults(Reader *reader) {
    Project *project = &reader->file.project;
    if (!project->tests) project->tests = path_in(reader, "tests/");
    const char *usual = path_in(reader, "src/");
    if (!project->sources.len)
        VEC_PUSH(reader->arena, &project->sources, folder_exists(usual) ? usual : project->folder);
    for (int i = 0; i < 2 && !project->root; i++) {
        const char *root =
            arena_format(reader->arena, "%s%s.cinch", project->sources.items[0], i ? "Lib" : "Main");
        if (file_exists(root)) project->root = root;
    }
}

ProjectFile project_read_file(Context *context, const char *folder, const Text *draft, const char *fence) {
    Arena *arena = context->arena;
    Reader reader = {
        context, arena, .fence = fence,
        .file.project = {.path = arena_format(arena, "%s" PROJECT_FILE, folder), .folder = folder}};
    Text text = draft ? *draft : (Text){};
    int error = draft ? 0 : file_read(arena, reader.file.project.path, PROJECT_MAX_BYTES, &text);
    if (error) {
        diag_error(context->diags, CODE, (Span){}, "cannot read `%s`: %s", reader.file.project.path,
                   error == EFBIG ? "it is larger than 1 MiB" : strerror(error));
        return reader.file;
    }
    const Source *source = source_add(context->sources, reader.file.project.path, text, false);
    reader.source = source->id;
    uint32_t errors = context->diags->errors;
    toml_visit(source->text.bytes, source->text.len, (TomlVisitor){&reader, read_entry, report_syntax});
    finish_dependency(&reader);
    if (reader.board.source && context->diags->errors == errors) check_board(&reader);
    choose_defaults(&reader);
    return reader.file;
}

static void append_all(Arena *arena, StringList *list, StringList more) {
    VEC_EACH (item, more)
        VEC_PUSH(arena, list, *item);
}

StringList project_modules(Arena *arena, const Project *project) {
    StringList paths = {};
    VEC_EACH (folder, project->sources)
        modules_list(arena, *folder, &paths);
    if (project->tests) modules_list(arena, project->tests, &paths);
    return paths;
}

void project_apply(Arena *arena, const Project *project, Options *options) {
    VEC_EACH (package, project->packages)
        append_all(arena, &options->link_inputs, package->c_sources);
    append_all(arena, &options->libraries, project->libraries);
}

StringList package_c_flags(Arena *arena, const Project *project, const Options *options, uint32_t index) {
    StringList flags = {};
    append_all(arena, &flags, options->c_flags);
    if (index < project->packages.len) append_all(arena, &flags, project->packages.items[index].c_flags);
    return flags;
}

const char *project_home(Arena *arena) {
    const char *folder = project_find(arena, "");
    return folder ? folder : "";
}

const char *cache_folder(Arena *arena) {
    return arena_format(arena, "%s" BUILD_FOLDER "/cinch", project_home(arena));
}
