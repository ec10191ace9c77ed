#include "driver/profiles.h"

#include "driver/project/project.h"
#include "driver/system/files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/file.h>
#include <unistd.h>

const char *profiles_folder(Arena *arena) {
    const char *chosen = getenv(PROFILE_FOLDER_VARIABLE);
    return chosen && *chosen ? chosen : arena_format(arena, "%s/pgo", cache_folder(arena));
}

const char *profiles_folder_absolute(Arena *arena) {
    char *here = profiles_folder(arena)[0] == '/' ? nullptr : getcwd(nullptr, 0);
    const char *path =
        here ? arena_format(arena, "%s/%s", here, profiles_folder(arena)) : profiles_folder(arena);
    free(here);
    return path;
}

static Diag *report_unusable(Context *context, Severity severity, const char *path, const char *reason) {
    return (severity == SEVERITY_ERROR ? diag_error : diag_warning)(context->diags, "bad-profile", (Span){},
                                                                    "cannot use `%s`: %s", path, reason);
}

static int is_profile(const struct dirent *entry) {
    return path_ends_with(entry->d_name, PROFILE_SUFFIX);
}

StringList profiles_list(Context *context, const char *folder, Severity severity) {
    struct dirent **entries = nullptr;
    int count = scandir(folder, &entries, is_profile, alphasort);
    if (count < 0 && errno != ENOENT) report_unusable(context, severity, folder, strerror(errno));
    StringList paths = {};
    for (int i = 0; i < count; i++) {
        VEC_PUSH(context->arena, &paths, arena_format(context->arena, "%s/%s", folder, entries[i]->d_name));
        free(entries[i]);
    }
    free((void *)entries);
    return paths;
}

// Null if it reported that the file is no sound profile.
static const ProfileHeader *profiles_read_one(Context *context, const char *path, Severity severity) {
    Text bytes = {};
    int error = file_read(context->arena, path, PROFILE_MAX_BYTES, &bytes);
    const ProfileHeader *file = error ? nullptr : (const ProfileHeader *)bytes.bytes;
    const char *fault = error ? strerror(error) : profile_fault(file, bytes.len);
    if (!fault) return file;
    diag_help(report_unusable(context, severity, path, fault),
              "remove it, or run `cinch profile clear`, and record again");
    return nullptr;
}

Profile profiles_read(Context *context, StringList paths, Severity severity) {
    if (paths.len == 0) {
        Diag *diag = (severity == SEVERITY_ERROR ? diag_error : diag_warning)(
            context->diags, "no-profile", (Span){}, "there is no profile in `%s`",
            profiles_folder(context->arena));
        diag_help(diag, "record one with `cinch run FILE --record-profile`");
    }
    Profile profile = {};
    VEC_EACH (path, paths) {
        const ProfileHeader *file = profiles_read_one(context, *path, severity);
        if (!file) continue;
        for (const ProfileRecord *record = profile_first(file); record < profile_end(file);
             record = profile_next(record))
            profile_include(context->arena, &profile, record);
    }
    return profile;
}

static bool report_unwritable(Context *context, const char *path, int error) {
    diag_error(context->diags, "cannot-write", (Span){}, "cannot write `%s`: %s", path, write_failure(error));
    return false;
}

// What a file of the folder is to become.
typedef struct {
    const char *path;
    const ProfileHeader *contents;
} Sum;

typedef Vec(Sum) SumList;

static Sum *sum_for(Context *context, SumList *sums, const char *input) {
    static const ProfileHeader EMPTY = {.size = sizeof EMPTY};
    const char *path =
        arena_format(context->arena, "%s/%s", profiles_folder(context->arena), basename(input));
    VEC_EACH (sum, *sums)
        if (strcmp(sum->path, path) == 0) return sum;
    const ProfileHeader *held =
        access(path, F_OK) == 0 ? profiles_read_one(context, path, SEVERITY_ERROR) : nullptr;
    VEC_PUSH(context->arena, sums, (Sum){path, held ? held : &EMPTY});
    return &VEC_LAST(*sums);
}

static bool merge_locked(Context *context, StringList paths) {
    SumList sums = {};
    VEC_EACH (path, paths) {
        const ProfileHeader *added = profiles_read_one(context, *path, SEVERITY_ERROR);
        if (!added) continue;
        Sum *sum = sum_for(context, &sums, *path);
        if (file_same(*path, sum->path))
            report_unusable(context, SEVERITY_ERROR, *path, "it would be added to itself");
        if (!path_ends_with(*path, PROFILE_SUFFIX))
            report_unusable(context, SEVERITY_ERROR, *path,
                            "its name must be its module's, with `" PROFILE_SUFFIX "`");
        ProfileHeader *both = arena_alloc(context->arena, sum->contents->size + added->size);
        profile_merge(both, sum->contents, added);
        sum->contents = both;
    }
    if (context->diags->errors) return false;
    VEC_EACH (sum, sums) {
        int error = file_write(context->arena, sum->path,
                               (Text){(const char *)sum->contents, sum->contents->size}, false);
        if (error) return report_unwritable(context, sum->path, error);
    }
    return true;
}

// A program that ends meanwhile waits for the same lock.
bool profiles_merge(Context *context, StringList paths) {
    int error = folder_make(context->arena, profiles_folder(context->arena));
    int folder = error ? -1 : open(profiles_folder(context->arena), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0) return report_unwritable(context, profiles_folder(context->arena), error ? error : errno);
    bool merged = flock(folder, LOCK_EX) == 0
                      ? merge_locked(context, paths)
                      : report_unwritable(context, profiles_folder(context->arena), errno);
    close(folder);
    return merged;
}

bool profiles_clear(Context *context) {
    StringList paths = profiles_list(context, profiles_folder(context->arena), SEVERITY_ERROR);
    VEC_EACH (path, paths)
        if (unlink(*path) != 0 && errno != ENOENT) report_unwritable(context, *path, errno);
    return !context->diags->errors;
}
