// `cinch new`.
#include "cli/cli.h"

#include "driver/output.h"
#include "driver/standard.h"
#include "driver/system/files.h"
#include "driver/system/process.h"
#include "report/json.h"
#include "report/printable.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const char MAIN_TEXT[] = "import Greeting\n"
                                "\n"
                                "main :: IO ()\n"
                                "main = putStrLn (Greeting.greet \"world\")\n";

static const char MODULE_TEXT[] = "-- A greeting for whoever is named.\n"
                                  "pub greet :: String -> String\n"
                                  "greet name = \"Hello, \\{name}!\"\n";

// The format takes the addresses of the first UART's registers, and how to tell that it is busy and to start
// it.
#define FIRMWARE_TEXT                                       \
    "import Greeting\n"                                     \
    "\n"                                                    \
    "-- The first UART, which `cinch run` shows.\n"         \
    "%s\n"                                                  \
    "put :: U8 -> IO ()\n"                                  \
    "put byte = do\n"                                       \
    "  while %s do ()\n"                                    \
    "  uartData := %s\n"                                    \
    "\n"                                                    \
    "main :: IO ()\n"                                       \
    "main = do\n"                                           \
    "%s"                                                    \
    "  for byte in toBytes (Greeting.greet \"world\") do\n" \
    "    put byte\n"                                        \
    "  put '\\n'\n"

static const char *main_text(Arena *arena, const Board *board) {
    if (!board->target) return MAIN_TEXT;
    if (!target_is_cortex_m(board->target))
        return arena_format(arena, FIRMWARE_TEXT,
                            "register uartData  :: U8 at 0x10000000\n"
                            "register uartState :: U8 at 0x10000005\n",
                            "uartState .&. 0x20 == 0", "byte", "");
    return arena_format(arena, FIRMWARE_TEXT,
                        "register uartData    :: U32 at 0x40004000\n"
                        "register uartState   :: U32 at 0x40004004\n"
                        "register uartControl :: U32 at 0x40004008\n"
                        "register uartDivisor :: U32 at 0x40004010\n",
                        "uartState .&. 1 /= 0", "U32.from byte",
                        "  uartDivisor := 217\n  uartControl := 1\n");
}

static const char *test_text(Arena *arena, const char *module) {
    return arena_format(arena,
                        "import %s\n"
                        "\n"
                        "#[test]\n"
                        "greetsByName :: ()\n"
                        "greetsByName = Test.equal \"Hello, Ada!\" (%s.greet \"Ada\")\n",
                        module, module);
}

// `RingBuffer` for `ring-buffer`. Null if that is no name, or one that a program or the standard library
// takes.
static const char *library_module(Context *context, const char *name) {
    Buffer module = {.arena = context->arena};
    if (!isalpha((unsigned char)*name)) return nullptr;
    for (const char *at = name; *at; at++) {
        if (strchr("-_ ", *at)) continue;
        if (!isalnum((unsigned char)*at)) return nullptr;
        buffer_byte(&module, at == name || !isalnum((unsigned char)at[-1]) ? (char)toupper(*at) : *at);
    }
    const char *text = buffer_text(&module).bytes;
    return strcmp(text, "Main") == 0 || standard_source(context, text) ? nullptr : text;
}

static int add_file(Arena *arena, const char *folder, const char *name, const char *text) {
    const char *path = arena_format(arena, "%s/%s", folder, name);
    int error = folder_make(arena, arena_format(arena, "%.*s", (int)(basename(path) - path - 1), path));
    return error ? error : file_write(arena, path, text_of(text), false);
}

// A string of JSON is one of TOML too.
static const char *project_text(Arena *arena, const char *name, const char *library, const Board *board) {
    Buffer text = {.arena = arena};
    buffer_string(&text, "format = 1\n\n[package]\nname = ");
    json_write(&text, json_text(name), JSON_ENCODE_ANY);
    buffer_string(&text, "version = \"0.1.0\"\n");
    if (library) buffer_format(&text, "root = \"src/%s.cinch\"\n", library);
    if (board->target)
        buffer_format(&text,
                      "\n# The memory of %s.\n[board]\ntarget = \"%s\"\n"
                      "flash = { origin = 0x%08jX, size = %ju }\nram = { origin = 0x%08jX, size = %ju }\n"
                      "stack = 8192\nheap = 16384\n",
                      board->name, board->target->name, (uintmax_t)board->flash.origin,
                      (uintmax_t)board->flash.size, (uintmax_t)board->ram.origin, (uintmax_t)board->ram.size);
    buffer_string(&text, "\n[dependencies]\n");
    return text.bytes;
}

// `library` is the name of its module, or null for a program.
static int add_files(Arena *arena, const char *folder, const char *name, const char *library,
                     const Board *board) {
    const char *module = library ? library : "Greeting";
    const struct {
        const char *path, *text;
    } files[] = {
        {PROJECT_FILE, project_text(arena, name, library, board)},
        {".gitignore", "/" BUILD_FOLDER "/\n"},
        {arena_format(arena, "src/%s.cinch", module), MODULE_TEXT},
        {arena_format(arena, "tests/%sTest.cinch", module), test_text(arena, module)},
    };
    int error = library ? 0 : add_file(arena, folder, "src/Main.cinch", main_text(arena, board));
    for (size_t i = 0; !error && i < sizeof files / sizeof *files; i++)
        error = add_file(arena, folder, files[i].path, files[i].text);
    return error;
}

// It is made beside its place and then renamed, so it appears whole, and replaces only an empty folder.
static int make_project(Arena *arena, const char *path, const char *library, const Board *board) {
    Scratch scratch;
    int error =
        scratch_open_in(arena, arena_format(arena, "%.*s.", (int)(basename(path) - path), path), &scratch);
    if (error) return error;
    const char *draft = arena_format(arena, "%s/project", scratch.path);
    error = add_files(arena, draft, basename(path), library, board);
    if (!error && rename(draft, path) != 0) error = errno;
    scratch_close(&scratch);
    return error;
}

static bool is_taken_in_build(const char *name) {
    return strcmp(name, "cinch") == 0 || strcmp(name, "doc") == 0 || is_source_name(name);
}

int run_new(Compilation *compilation, const Request *request) {
    Arena *arena = compilation->context->arena;
    char *path = arena_format(arena, "%s", request->words.items[0]);
    while (path_ends_with(path, "/"))
        path[strlen(path) - 1] = 0;
    if (!project_name_is_valid(basename(path))) {
        complain(arena, "`%s` cannot name a project: choose a new folder, as in `cinch new shop`",
                 request->words.items[0]);
        return STATUS_USAGE;
    }
    if (request->library && request->options.board.target) {
        complain(arena, "a library serves any board: choose one of `--lib` and `--board`");
        return STATUS_USAGE;
    }
    if (!request->library && is_taken_in_build(basename(path))) {
        complain(arena,
                 "`%s` cannot name a program, since `" BUILD_FOLDER
                 "/%s` would not be free for it: choose another name",
                 basename(path), basename(path));
        return STATUS_USAGE;
    }
    const char *library = request->library ? library_module(compilation->context, basename(path)) : nullptr;
    if (request->library && !library) {
        complain(arena,
                 "`%s` cannot name a library's module: use ASCII words that are neither `main` nor a "
                 "standard module, as in `ring-buffer`",
                 basename(path));
        return STATUS_USAGE;
    }
    int error = make_project(arena, path, library, &request->options.board);
    if (error) {
        bool exists = error == ENOTEMPTY || error == EEXIST || file_exists(path);
        complain(arena, "cannot make `%s`: %s", path, exists ? "it exists already" : write_failure(error));
        return STATUS_ERRORS;
    }
    printf("made `%s`; in that folder, try `cinch %s` and `cinch test`\n", printable(arena, path),
           library ? "build" : "run");
    return STATUS_OK;
}
