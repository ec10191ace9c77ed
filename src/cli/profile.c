// `cinch profile`: the one command that works on no program.
#include "cli/cli.h"

#include "driver/profiles.h"
#include "report/profile.h"

#include <stdio.h>
#include <sys/stat.h>

static int show(Context *context, const Request *request) {
    StringList paths = profiles_list(context, profiles_folder(context->arena), SEVERITY_ERROR);
    ProfileView view = {profiles_folder(context->arena), profiles_read(context, paths, SEVERITY_ERROR),
                        request->options.hot_threshold, request->top};
    if (context->diags->errors) return STATUS_ERRORS;
    profile_rank(&view.profile, view.threshold);
    Buffer report = {.arena = context->arena};
    (request->json ? profile_report_json : profile_report)(&report, view);
    fputs(buffer_text(&report).bytes, stdout);
    return STATUS_OK;
}

static int merge(Context *context, StringList sources) {
    StringList paths = {};
    VEC_EACH (source, sources) {
        struct stat status;
        bool is_folder = stat(*source, &status) == 0 && S_ISDIR(status.st_mode);
        StringList found =
            is_folder ? profiles_list(context, *source, SEVERITY_ERROR) : (StringList){source, 1};
        if (found.len == 0)
            diag_error(context->diags, "no-profile", (Span){}, "there is no profile in `%s`", *source);
        VEC_EACH (path, found)
            VEC_PUSH(context->arena, &paths, *path);
    }
    return !context->diags->errors && profiles_merge(context, paths) ? STATUS_OK : STATUS_ERRORS;
}

int run_profile(Compilation *compilation, const Request *request) {
    Context *context = compilation->context;
    StringList words = request->words;
    const char *action = words.len > 0 ? words.items[0] : "";
    if (words.len == 1 && strcmp(action, "show") == 0) return show(context, request);
    if (words.len == 1 && strcmp(action, "clear") == 0)
        return profiles_clear(context) ? STATUS_OK : STATUS_ERRORS;
    if (words.len > 1 && strcmp(action, "merge") == 0)
        return merge(context, (StringList){words.items + 1, words.len - 1});
    complain(
        context->arena,
        "usage: cinch profile show [--top N], cinch profile merge FILE-OR-FOLDER..., or cinch profile clear");
    return STATUS_USAGE;
}
