// libFuzzer's entry to each reader of files, chosen by CINCH_READER. It runs in a scratch folder that
// tools/readers.py has prepared, and goes through the command line wherever a user would.
#include "base/digest.h"
#include "cli/cli.h"
#include "core/profile_file.h"
#include "driver/cache/cinchif.h"
#include "driver/project/packages.h"
#include "driver/project/project.h"
#include "driver/system/files.h"
#include "driver/world.h"
#include "format/format.h"
#include "report/diagnostics.h"
#include "report/interface.h"

#include <assert.h>
#include <fcntl.h>
#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define CINCH(...) cinch((const char *[]){"cinch", __VA_ARGS__, nullptr})

static int cinch(const char **words) {
    int count = 0;
    while (words[count])
        count++;
    return cli_run(count, (char **)words);
}

static void save(Context *context, const char *path, Text contents) {
    if (file_write(context->arena, path, contents, false) != 0) abort();
}

// What is accepted must also compile.
static void read_program(Context *context, Text input) {
    save(context, "Input.cinch", input);
    if (CINCH("check", "Input.cinch") == STATUS_OK)
        CINCH("build", "Input.cinch", "--emit", "llvm", "-o", "-");
}

// What has been formatted must stay as it is.
static void read_for_format(Context *context, Text input) {
    Text once, twice;
    if (format_source(context, source_add(context->sources, "once", input, true), &once))
        assert(format_source(context, source_add(context->sources, "twice", once, true), &twice)
               && text_equal(once, twice));
}

static void read_interface(Context *context, Text input) {
    Text current = text_of("module Main\ntarget x86-64\niface_hash 0\nvalue pick :: Bool -> Int\n");
    Buffer report = {.arena = context->arena};
    for (int json = 0; json < 2 && interface_find(input).len; json++)
        interface_compare(&report, interface_find(input), current, json);
}

// The input is a record's warnings.
static void read_cache(Context *context, Text input) {
    Arena *arena = context->arena;
    const Source *source =
        source_add(context->sources, "Main.cinch", text_of("area 0 = \"é\"\narea _ = 1\n"), false);
    const char *body = arena_format(arena, "[\"\",\"\",\"\",\"\",\"\",false,false,%s]\n", input.bytes);
    Record record;
    if (!cinchif_parse(arena, text_of(body), source, &record)) return;
    VEC_EACH (warning, record.warnings)
        VEC_PUSH(arena, &context->diags->items, *warning);
    Buffer report = {.arena = arena};
    diagnostics_tidy(context);
    diagnostics_text(&report, context, false);
    diagnostics_json(&report, context);
}

// Its size and checksum are put right, or it would never be read.
static void read_profile(Context *context, Text input) {
    ProfileHeader *header = (ProfileHeader *)input.bytes;
    if (input.len >= sizeof *header && input.len % 8 == 0) {
        header->size = input.len;
        header->checksum = profile_checksum(header);
    }
    save(context, "Main" PROFILE_SUFFIX, input);
    CINCH("profile", "clear");
    if (CINCH("profile", "merge", "Main" PROFILE_SUFFIX, "Main" PROFILE_SUFFIX) != STATUS_OK) return;
    CINCH("profile", "show");
    CINCH("profile", "show", "--json");
    CINCH("build", "Main.cinch", "--pgo", "--emit", "llvm", "-o", "-");
}

static void read_artifact(Context *context, Text input) {
    save(context, "input", input);
    if (CINCH("manifest", "input") != STATUS_OK) return;
    CINCH("admit", "input");
    CINCH("admit", "input", "--target", "wasm32", "--json");
}

static void read_certificate(Context *context, Text input) {
    save(context, "input", input);
    CINCH("recheck", "input");
}

// False if a command would fetch a URL that the input names.
static bool save_project(Context *context, Text input) {
    save(context, "cinch.toml", input);
    return !packages_resolve(context, "", (FetchRequest){}).uses_git;
}

static void read_project(Context *context, Text input) {
    if (save_project(context, input)) CINCH("layout", "Main.cinch");
}

// A process compiles for one architecture.
static void read_board(Context *context, Text input) {
    if (save_project(context, text_of(arena_format(context->arena, "[board]\ntarget = \"cortex-m3\"\n%s",
                                                   input.bytes))))
        CINCH("build", "Main.cinch", "-O0", "-o", "image");
}

// The first byte chooses an entry of the cache, and the second how much of it is left. The rest flip its
// bits.
static void read_objects(Context *context, Text input) {
    glob_t entries;
    if (input.len >= 2 && glob(BUILD_FOLDER "/cinch/code/*", 0, nullptr, &entries) == 0) {
        const char *path = entries.gl_pathv[(uint8_t)input.bytes[0] % entries.gl_pathc];
        Text entry;
        if (file_read(context->arena, path, SIZE_MAX / 2, &entry) != 0) abort();
        for (size_t i = 2; i < input.len && i - 2 < entry.len; i++)
            ((uint8_t *)entry.bytes)[i - 2] ^= (uint8_t)input.bytes[i];
        save(context, path, (Text){entry.bytes, entry.len - entry.len * (uint8_t)input.bytes[1] / UINT8_MAX});
        globfree(&entries);
    }
    static char first[DIGEST_DIGITS + 1];
    Text object;
    if (CINCH("build", "Main.cinch", "-o", "output") != STATUS_OK
        || file_read(context->arena, "output", SIZE_MAX / 2, &object) != 0)
        abort();
    if (!*first) memcpy(first, digest_of(context->arena, object), DIGEST_DIGITS);
    if (strcmp(first, digest_of(context->arena, object)) != 0) abort();
}

// Nothing is fetched: the lock is read, and must be read again as the same from what is written for it.
static void read_lock(Context *context, Text input) {
    save(context, LOCK_FILE, input);
    Lock lock, again;
    if (!lock_read(context, LOCK_FILE, &lock)) {
        diagnostics_text(&(Buffer){.arena = context->arena}, context, false);
        return;
    }
    Text text = lock_text(context->arena, lock);
    save(context, LOCK_FILE, text);
    if (!lock_read(context, LOCK_FILE, &again) || !text_equal(text, lock_text(context->arena, again)))
        abort();
}

static void read_world(Context *context, Text input) {
    save(context, "input.wit", input);
    if (world_read(context, "input.wit"))
        CINCH("build", "Main.cinch", "--target", "wasm32", "--world", "input.wit", "--emit", "llvm", "-o",
              "-");
}

// Each line that starts an object is a message, and gets its header. The others are sent as they are.
static void read_messages(Context *context, Text input) {
    Buffer session = {.arena = context->arena};
    for (const char *line = input.bytes; line < input.bytes + input.len;) {
        Text message = {line, strcspn(line, "\n") + 1};
        if (*line == '{') buffer_format(&session, "Content-Length: %zu\r\n\r\n", message.len);
        buffer_append(&session, message);
        line += message.len;
    }
    save(context, "input", buffer_text(&session));
    close(STDIN_FILENO);
    if (open("input", O_RDONLY) != STDIN_FILENO) abort();
    CINCH("lsp");
}

static const struct {
    const char *name;
    void (*read)(Context *context, Text input);
} READERS[] = {
    {"program", read_program},     {"format", read_for_format},
    {"interface", read_interface}, {"cache", read_cache},
    {"profile", read_profile},     {"manifest", read_artifact},
    {"project", read_project},     {"certificate", read_certificate},
    {"messages", read_messages},   {"world", read_world},
    {"lock", read_lock},           {"board", read_board},
    {"objects", read_objects},
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const char *name = getenv("CINCH_READER");
    Context *context = context_create();
    Text input = {memcpy(arena_alloc(context->arena, size + 1), data, size), size};
    for (size_t i = 0; name && i < sizeof READERS / sizeof *READERS; i++)
        if (strcmp(READERS[i].name, name) == 0) READERS[i].read(context, input);
    context_destroy(context);
    return 0;
}
