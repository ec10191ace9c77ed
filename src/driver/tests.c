#include "driver/tests.h"

#include "core/trap.h"
#include "driver/artifact.h"
#include "driver/link/toolchain.h"
#include "driver/system/process.h"
#include "syntax/parse.h"

#include <string.h>
#include <sys/wait.h>

#define CHOICE_VARIABLE "CINCH_TEST"

int tests_gather(Loader *loader, const char *path, StringList *modules, TestList *tests) {
    Arena *arena = loader->context->arena;
    const AstModule *module;
    Symbol name;
    int error = loader_add(loader, path, &module, &name);
    if (error) return error;
    VEC_PUSH(arena, modules, name->text);
    VEC_EACH (it, module->bindings) {
        AstBinding *binding = *it;
        if (!binding->attributes.test.present) continue;
        binding->is_public = true;
        VEC_PUSH(
            arena, tests,
            (Test){arena_format(arena, "%s.%s", name->text, binding->name.symbol->text), binding->name.span});
    }
    return 0;
}

// It stands apart from the root, whose imports may hide the library's `Test` and `Env`.
// A board has no environment, so there the test is named by an argument.
static Text write_judge(Arena *arena, const Target *target) {
    return text_of(arena_format(arena,
                                "module Cinch.Judge where\n"
                                "pub choice :: IO (Maybe String)\n"
                                "choice = %s\n"
                                "pub status :: Test.Outcome a => a -> IO Int\n"
                                "status outcome = Test.status outcome\n",
                                target->is_bare ? "List.first getArgs" : "Env.get \"" CHOICE_VARIABLE "\""));
}

static const char *write_root(Arena *arena, StringList modules, TestList tests) {
    Buffer root = {.arena = arena};
    buffer_string(&root, "module Cinch.Tests where\nimport Cinch.Judge\n");
    VEC_EACH (module, modules)
        buffer_format(&root, "import qualified %s\n", *module);
    buffer_string(&root, "main :: IO Int\nmain = case choice of\n");
    VEC_EACH (test, tests) {
        test->start = (uint32_t)root.len;
        buffer_format(&root, "  Just \"%s\" -> status %s\n", test->name, test->name);
        test->end = (uint32_t)root.len;
    }
    buffer_string(&root, "  _ -> 1\n");
    return root.bytes;
}

// The user never sees the root, so an error in it is moved to the test that caused it.
static void blame_tests(Diags *diags, SourceId root, TestList tests) {
    VEC_EACH (diag, diags->items) {
        Span span = (*diag)->primary.span;
        VEC_EACH (test, tests) {
            if (span.source != root || span.start < test->start || span.start >= test->end) continue;
            **diag = (Diag){
                diags->arena, (*diag)->severity, "bad-test", "this cannot be run as a test", {test->span}};
            diag_help(*diag,
                      "a test takes no arguments, and gives `()`, a `Bool` or a `Result` of those, in `IO` "
                      "or not");
        }
    }
}

bool tests_build(Compilation *compilation, StringList modules, TestList tests, Text *image) {
    Context *context = compilation->context;
    const Source *root =
        source_add(context->sources, "<tests>", text_of(write_root(context->arena, modules, tests)), false);
    compilation->loader.root = parse_module(context, root);
    const AstModule *judge =
        parse_module(context, source_add(context->sources, "<judge>",
                                         write_judge(context->arena, compilation->options->target), false));
    map_put(context->arena, &compilation->loader.parsed, judge->name.symbol->id, judge);
    Product product = {};
    bool is_built = toolchain_can_launch(context->diags, compilation->options->target)
                    && artifact_make_cached(compilation, &product);
    blame_tests(context->diags, root->id, tests);
    *image = product.bytes;
    return is_built;
}

// Takes the ledger's line off the end. True if it shows nothing wrong.
static bool take_ledger(Text *output) {
    static const char CLEAN[] = " released, 0 leaked, 0 violations\n";
    size_t size = strlen(CLEAN);
    if (output->len < size || memcmp(output->bytes + output->len - size, CLEAN, size) != 0) return false;
    const char *newline = memrchr(output->bytes, '\n', output->len - 1);
    const char *line = newline ? newline + 1 : output->bytes, *ledger = strstr(line, " allocated, ");
    while (ledger && ledger > line && strchr("0123456789", ledger[-1]))
        ledger--;
    if (ledger) output->len = (size_t)(ledger - output->bytes);
    return true;
}

TestResult test_run(Arena *arena, const Target *target, Text image, const Test *test, const char *folder,
                    uint32_t seconds) {
    StringList arguments = {};
    VEC_PUSH(arena, &arguments, test->name);
    Isolation isolation = {folder, arena_format(arena, CHOICE_VARIABLE "=%s", test->name), seconds,
                           toolchain_launcher(arena, target, &arguments)};
    ChildEnd end = process_isolate(arena, image, isolation);
    TestResult result = {.output = end.output};
    int error = end.error, status = end.status;
    bool is_clean = !error && (target->is_bare || take_ledger(&result.output));
    if (error)
        result.failure = arena_format(arena, "cannot start it: %s", strerror(error));
    else if (end.is_late)
        result.failure = arena_format(arena, "it ran past %u s; `--timeout` sets the limit", seconds);
    else if (WIFSIGNALED(status))
        result.failure = arena_format(arena, "it was killed: %s", strsignal(WTERMSIG(status)));
    else if (WEXITSTATUS(status) == TRAP_STATUS)
        result.failure = "it trapped";
    else if (WEXITSTATUS(status) != 0)
        result.failure = arena_format(arena, "it ended with status %d", WEXITSTATUS(status));
    else if (!is_clean)
        result.failure = "not all of its memory is accounted for";
    return result;
}
