// Saving a profile: as a recording program ends, it adds its counts to those of earlier runs.
//
// A lock on the folder puts runs that end together in a queue, and a file is replaced only when it is whole.
// A failure is reported, and changes nothing else about how the program ends.
#include "runtime.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

static const RecordingPlan *plan;

static void complain(const char *folder, const char *name, const char *reason) {
    fprintf(stderr, "cinch: cannot record the profile in %s/%s: %s\n", folder, name, reason);
}

static int open_folder(const char *folder) {
    char *path = strdup(folder);
    if (!path) return -1;
    for (char *slash = path; (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = 0;
        mkdir(path, 0777);
    }
    mkdir(path, 0777);
    free(path);
    return open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
}

static FILE *open_in(int folder, const char *name, int flags, const char *mode) {
    int descriptor = openat(folder, name, flags | O_CLOEXEC | O_NONBLOCK, 0666);
    return descriptor < 0 ? nullptr : fdopen(descriptor, mode);
}

// Leaves `earlier` null if there is no such file. Returns what went wrong, or null.
static const char *read_earlier(int folder, const char *name, ProfileHeader **earlier) {
    FILE *file = open_in(folder, name, O_RDONLY, "rb");
    if (!file) return errno == ENOENT ? nullptr : strerror(errno);
    struct stat status = {};
    fstat(fileno(file), &status);
    size_t size = status.st_size < PROFILE_MAX_BYTES ? (size_t)status.st_size : PROFILE_MAX_BYTES;
    *earlier = malloc(size + 1);
    size = *earlier ? fread(*earlier, 1, size, file) : 0;
    fclose(file);
    return *earlier ? profile_fault(*earlier, size) : strerror(ENOMEM);
}

static const char *replace(int folder, const char *name, const ProfileHeader *contents) {
    static const char PARTIAL[] = ".partial";
    FILE *file = open_in(folder, PARTIAL, O_WRONLY | O_CREAT | O_TRUNC, "wb");
    if (!file) return strerror(errno);
    bool written = fwrite(contents, 1, contents->size, file) == contents->size;
    if (fclose(file) == 0 && written && renameat(folder, PARTIAL, folder, name) == 0) return nullptr;
    const char *reason = strerror(errno);
    unlinkat(folder, PARTIAL, 0);
    return reason;
}

static const char *add_to_file(int folder, const char *name, const ProfileHeader *counted) {
    ProfileHeader *earlier = nullptr;
    const char *fault = read_earlier(folder, name, &earlier);
    const ProfileHeader *older =
        earlier && !fault ? earlier : &(ProfileHeader){.size = sizeof(ProfileHeader)};
    ProfileHeader *sum = malloc(older->size + counted->size);
    if (!sum) fault = strerror(ENOMEM);
    if (sum && !fault) {
        profile_merge(sum, older, counted);
        fault = replace(folder, name, sum);
    }
    free(sum);
    free(earlier);
    return fault;
}

static void transfer_counts(const RecordingPlan *ended) {
    for (const ProfileTransfer *step = ended->transfers; step < ended->transfers + ended->transfer_count;
         step++) {
        uint64_t *to = &ended->cells[step->to];
        uint64_t amount = ended->cells[step->from];
        *to = !step->subtracts ? *to + amount : *to > amount ? *to - amount : 0;
    }
}

static void save(void) {
    const RecordingPlan *ended = plan;
    if (!ended) return;
    plan = nullptr;
    transfer_counts(ended);
    const char *path = getenv(PROFILE_FOLDER_VARIABLE);
    if (!path || !*path) path = ended->folder;
    int folder = open_folder(path);
    if (folder < 0 || flock(folder, LOCK_EX) != 0) {
        complain(path, "", strerror(errno));
        return;
    }
    const ProfileHeader *counted = (const ProfileHeader *)(ended->cells + ended->first_file);
    for (const char *name = ended->file_names; *name; name += strlen(name) + 1) {
        const char *fault = add_to_file(folder, name, counted);
        if (fault) complain(path, name, fault);
        counted = (const ProfileHeader *)profile_end(counted);
    }
    close(folder);
}

void cinch_record(const RecordingPlan *recording) {
    plan = recording;
    cinch_before_trap = save;
    atexit(save);
}
