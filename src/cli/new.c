// `cinch new`.
#include "cli/cli.h"

#include "driver/files.h"
#include "driver/process.h"
#include "report/json.h"
#include "report/printable.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const struct {
    const char *path, *text;
} FILES[] = {
    {".gitignore", "/" BUILD_FOLDER "/\n"},
    {"src/Main.cinch", "import Greeting\n"
                       "\n"
                       "main :: IO ()\n"
                       "main = putStrLn (Greeting.greet \"world\")\n"},
    {"src/Greeting.cinch", "-- A greeting for whoever is named.\n"
                           "pub greet :: String -> String\n"
                           "greet name = \"Hello, \\{name}!\"\n"},
    {"tests/GreetingTest.cinch", "import Greeting\n"
                                 "\n"
                                 "#[test]\n"
                                 "greetsByName :: ()\n"
                                 "greetsByName = Test.equal \"Hello, Ada!\" (Greeting.greet \"Ada\")\n"},
};

static int add_file(Arena *arena, const char *folder, const char *name, const char *text) {
    const char *path = arena_format(arena, "%s/%s", folder, name);
    int error = folder_make(arena, arena_format(arena, "%.*s", (int)(basename(path) - path - 1), path));
    return error ? error : file_write(arena, path, text_of(text), false);
}

// A string of JSON is one of TOML too.
static const char *project_text(Arena *arena, const char *name) {
    Buffer text = {.arena = arena};
    buffer_string(&text, "format = 1\n\n[package]\nname = ");
    json_write(&text, json_text(name), JSON_ENCODE_ANY);
    buffer_string(&text, "version = \"0.1.0\"\n\n[dependencies]\n");
    return text.bytes;
}

// It is made beside its place and then renamed, so it appears whole, and replaces only an empty folder.
static int make_project(Arena *arena, const char *path) {
    Scratch scratch;
    int error =
        scratch_open_in(arena, arena_format(arena, "%.*s.", (int)(basename(path) - path), path), &scratch);
    if (error) return error;
    const char *draft = arena_format(arena, "%s/project", scratch.path);
    error = add_file(arena, draft, PROJECT_FILE, project_text(arena, basename(path)));
    for (size_t i = 0; !error && i < sizeof FILES / sizeof FILES[0]; i++)
        error = add_file(arena, draft, FILES[i].path, FILES[i].text);
    if (!error && rename(draft, path) != 0) error = errno;
    scratch_close(&scratch);
    return error;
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
    int error = make_project(arena, path);
    if (error) {
        bool exists = error == ENOTEMPTY || error == EEXIST || file_exists(path);
        complain(arena, "cannot make `%s`: %s", path, exists ? "it exists already" : strerror(error));
        return STATUS_ERRORS;
    }
    printf("made `%s`; in that folder, try `cinch run` and `cinch test`\n", printable(arena, path));
    return STATUS_OK;
}
