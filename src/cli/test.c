// `cinch test`.
#include "cli/cli.h"

#include "driver/system/files.h"
#include "driver/tests.h"
#include "report/json.h"
#include "report/printable.h"
#include "report/table.h"

#include <stdio.h>
#include <string.h>

static bool is_chosen(const Test *test, StringList filters) {
    VEC_EACH (filter, filters)
        if (strstr(test->name, *filter)) return true;
    return !filters.len;
}

// Returns the exit status.
static int find_tests(Compilation *compilation, StringList files, StringList *modules, TestList *tests) {
    Context *context = compilation->context;
    Arena *arena = context->arena;
    const char *first = files.len ? files.items[0] : "";
    Project project =
        project_read(context, arena_format(arena, "%.*s", (int)(basename(first) - first), first));
    if (project.is_broken) return STATUS_ERRORS;
    if (!project.path && !files.len) {
        complain(arena,
                 "there is no " PROJECT_FILE " here or above; name a file, or start with `cinch new NAME`");
        return STATUS_USAGE;
    }
    loader_open_project(&compilation->loader, context, project);
    if (!files.len) files = project_modules(arena, &project);
    VEC_EACH (path, files) {
        int error = tests_gather(&compilation->loader, *path, modules, tests);
        if (error) return refuse_unreadable(arena, *path, error);
    }
    return context->diags->errors ? STATUS_ERRORS : STATUS_OK;
}

static void describe_failure(Buffer *out, const Sources *sources, const Test *test, TestResult result) {
    const char *place = printable(out->arena, place_text(out->arena, sources, test->span));
    buffer_format(out, "FAIL %s (%s): %s\n", test->name, place, result.failure);
    const char *end = result.output.bytes + result.output.len;
    for (const char *line = result.output.bytes, *stop; line < end; line = stop + 1) {
        stop = memchr(line, '\n', (size_t)(end - line));
        if (!stop) stop = end;
        buffer_string(out, "    ");
        printable_append(out, (Text){line, (size_t)(stop - line)});
        buffer_byte(out, '\n');
    }
}

static void report_result(Arena *arena, const Sources *sources, const Test *test, TestResult result,
                          bool json) {
    Buffer out = {.arena = arena};
    if (json) {
        const char *output = arena_format(arena, "%.*s", (int)result.output.len, result.output.bytes);
        json_t *row = json_pack("{so sb so so}", "test", json_text(test->name), "passed", !result.failure,
                                "failure", json_text(result.failure), "output", json_text(output));
        json_set_place(row, sources, test->span);
        json_write(&out, row, JSON_COMPACT);
    } else if (result.failure) {
        describe_failure(&out, sources, test, result);
    } else {
        buffer_format(&out, "ok   %s\n", test->name);
    }
    fputs(out.bytes, stdout);
    fflush(stdout);
}

static int run_all(const Compilation *compilation, const Request *request, TestList tests, Text image) {
    const char *folder = compilation->loader.project.folder;
    uint32_t failed = 0;
    VEC_EACH (test, tests) {
        Arena *arena = arena_create();
        TestResult result = test_run(arena, compilation->options->target, image, test,
                                     folder && *folder ? folder : ".", request->timeout);
        report_result(arena, compilation->context->sources, test, result, request->json);
        failed += result.failure != nullptr;
        arena_destroy(arena);
    }
    if (!request->json) printf("%u passed, %u failed\n", tests.len - failed, failed);
    return failed ? STATUS_ERRORS : STATUS_OK;
}

int run_test(Compilation *compilation, const Request *request) {
    Arena *arena = compilation->context->arena;
    StringList files = {}, filters = {}, modules = {};
    VEC_EACH (word, request->words)
        VEC_PUSH(arena, path_ends_with(*word, ".cinch") ? &files : &filters, *word);
    TestList all = {}, chosen = {};
    int status = find_tests(compilation, files, &modules, &all);
    if (status != STATUS_OK) return status;
    VEC_EACH (test, all)
        if (is_chosen(test, filters)) VEC_PUSH(arena, &chosen, *test);
    if (filters.len && !chosen.len) {
        complain(arena, "no test's name contains `%s`", filters.items[0]);
        return STATUS_USAGE;
    }

    Options *options = arena_copy(arena, &request->options, sizeof *options);
    options->path = "tests";
    options->artifact = ARTIFACT_EXECUTABLE;
    if (!choose_board(arena, &compilation->loader.project, USE_TEST, options)) return STATUS_USAGE;
    options->verify = !options->target->is_bare;
    project_apply(arena, &compilation->loader.project, options);
    compilation->options = options;
    Text image;
    if (!tests_build(compilation, modules, chosen, &image)) return STATUS_ERRORS;
    show_diagnostics(compilation->context, request);
    return run_all(compilation, request, chosen, image);
}
